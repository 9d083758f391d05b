// The types of a setting, each as people really type it. A problem is worded to follow "The setting NAME".

import * as z from "zod";
import { parseJson } from "../json/json-text.ts";

/** Yes or no, as a setting or inside one: `true`, `1`, `yes`, `on` and their opposites, in any letter case. */
export const flag = z.preprocess((value) => String(value).trim(), z.stringbool({ error: "Expected true or false" }));

/** Clients see the problem, so it never repeats a value that might be a secret. */
export function refuse(context: z.RefinementCtx, problem: string): never {
  context.addIssue(problem);
  return z.NEVER;
}

/** Removes the spaces and the pair of quotes that a shell or a dashboard may have left around a value. */
function unwrap(value: string): string {
  const trimmed = value.trim();
  return /^(["'])((?:(?!\1).)*)\1$/s.exec(trimmed)?.[2]?.trim() ?? trimmed;
}

/** Text, or the JSON value of a `[vars]` entry as text. It is "" if the setting is not set. */
export const text = z.unknown().transform((given): string => {
  const value = given ?? "";
  return typeof value === "string" ? unwrap(value).replace(/^"([[{].*[\]}])"$/s, "$1") : JSON.stringify(value);
});

/** The entries of a JSON array, or of a list with commas or white space between them. */
export function entriesOf(list: string, separator = /[\s,]+/): string[] {
  const entries = list.replace(/^\[(.*)\]$/s, "$1");
  return entries.split(separator).map(unwrap).filter(Boolean);
}

export const optionalFlag = text.transform((value, context) =>
  value ? (flag.safeParse(value).data ?? refuse(context, "must be true or false.")) : undefined,
);

export function between(min: number, max: number): z.ZodType<number | undefined> {
  const error = `must be a plain number from ${min} to ${max}.`;
  const number = z.number(error).min(min, error).max(max, error);
  return text.transform((value) => (value ? Number(value) : undefined)).pipe(number.optional());
}

/** JSON in which null means absent. */
export function fromJson<Value>(json: string, schema: z.ZodType<Value>, context: z.RefinementCtx): Value {
  const value = parseJson(json || "{}", (all) => JSON.parse(all, (_, member: unknown) => member ?? undefined) ?? {});
  if (value === undefined) return refuse(context, "is not valid JSON. Check its quotes and commas.");
  const { data, error } = schema.safeParse(value);
  const issues = error && z.prettifyError(error).replace(/[✖→\s]+/g, " ");
  return issues ? refuse(context, `is wrong: ${issues.trim()}`) : (data as Value);
}
