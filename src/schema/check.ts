import { parseJson } from "../json/json-text.ts";
import type { JsonObject } from "../turn/turn.ts";
import { Budget, withinBudget } from "./budget.ts";
import { Evaluator } from "./evaluator.ts";
import { normalize } from "./normalize.ts";
import { describe } from "./verdict.ts";

export type SchemaResult =
  { status: "valid" } | { status: "invalid"; problem: string } | { status: "unchecked"; reason: string };

/**
 * Checks JSON text against a schema, in time proportional to the text. The result is `unchecked` when nothing was
 * found wrong, but something that decides the matter could not be checked.
 */
export function checkSchema(json: string, schema: JsonObject | undefined, strict: boolean): SchemaResult {
  if (!schema) return { status: "valid" };
  const value = parseJson(json);
  if (value === undefined) return { status: "invalid", problem: "#: The text is not JSON." };
  const budget = new Budget();
  budget.allow(json.length);
  const result = withinBudget((): SchemaResult => {
    const finding = new Evaluator(strict, budget).check(value, normalize(schema));
    if (!finding) return { status: "valid" };
    const text = describe(finding);
    return finding.status === "invalid" ? { status: "invalid", problem: text } : { status: "unchecked", reason: text };
  });
  return result ?? { status: "unchecked", reason: "#: The schema takes too long to check, or the value is too deep." };
}
