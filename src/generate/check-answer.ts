import { parseJson } from "../json/json-text.ts";
import { checkSchema } from "../schema/check.ts";
import type { RepairName } from "../turn/repairs.ts";
import { type AnswerFormat, isObject } from "../turn/turn.ts";

/** Checks an answer that must be JSON. A `problem` ends the turn in an error, and a `repair` is only named. */
export function checkAnswer(json: string, { schema, strict }: AnswerFormat): { problem?: string; repair?: RepairName } {
  const value = parseJson(json);
  if (value === undefined) return { problem: "The model's answer is not valid JSON." };
  if (!schema && !isObject(value)) return { problem: "The model's answer is not a JSON object." };
  const result = checkSchema(json, schema, strict);
  if (result.status === "unchecked" && strict) return { repair: "schema_unchecked" };
  if (result.status !== "invalid") return {};
  return strict
    ? { problem: `The model's answer breaks its schema at ${result.problem}` }
    : { repair: "schema_mismatch" };
}
