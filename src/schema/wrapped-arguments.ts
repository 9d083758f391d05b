import { members, parseJson } from "../json/json-text.ts";
import { isObject, type JsonObject } from "../turn/turn.ts";
import { WRAPPER_KEYS } from "./argument-stream.ts";
import { declaresMember } from "./value-types.ts";

const FIRST_KEY = /^\s*\{\s*"(\w+)"/;

/**
 * Takes arguments out of a wrapper, as in `{"arguments": {"prefix": "thumb/"}}`. That is certain only if the schema
 * does not declare the wrapper and declares every key inside it. Gives undefined for any other arguments.
 */
export function unwrapArguments(json: string, schema: JsonObject | undefined): string | undefined {
  const wrapper = FIRST_KEY.exec(json)?.[1] ?? "";
  if (!WRAPPER_KEYS.has(wrapper) || declaresMember(schema, wrapper)) return undefined;
  const [wrapped = "", ...others] = members(json).values();
  const value = parseJson(wrapped);
  const inner = typeof value === "string" ? value : wrapped;
  const object = parseJson(inner);
  const fits = !others.length && isObject(object) && Object.keys(object).every((key) => declaresMember(schema, key));
  return fits ? inner : undefined;
}
