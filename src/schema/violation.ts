import type { JsonObject } from "../turn/turn.ts";
import { checkSchema } from "./check.ts";

/** Says how some JSON breaks a schema, or gives undefined. */
export function findViolation(json: string, schema: JsonObject | undefined, strict: boolean): string | undefined {
  const result = checkSchema(json, schema, strict);
  return result.status === "invalid" ? result.problem : undefined;
}
