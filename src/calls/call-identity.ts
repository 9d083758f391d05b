import { compact, members, parseJson } from "../json/json-text.ts";
import { isObject } from "../turn/turn.ts";

/** What two calls share if they are the same, though their members may be in another order or layout. */
export function identityOf({ name, arguments: json }: { name: string; arguments: string }): string {
  if (!isObject(parseJson(json))) return JSON.stringify([name, json]);
  return JSON.stringify([name, [...members(compact(json))].sort()]);
}
