// The types of a request's fields, each as lenient as vLLM's own.

import * as z from "zod";
import { overLimit } from "../turn/error.ts";
import { type ExactInteger, isExactInteger, parseExactly, rounded } from "../turn/exact-integer.ts";
import { LIMITS } from "../turn/limits.ts";
import { isObject, type JsonObject } from "../turn/turn.ts";

const DECIMAL = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i;
const FLAGS = new Map([
  ["true", true],
  ["false", false],
]);

/** Any JSON object, taken as it is: a schema is neither copied nor walked. */
export const jsonObject = z.custom<JsonObject>(isObject, "expected an object");

/** A model's name. It may be a path, but every chunk of a stream repeats it. */
export const modelName = z.string().trim().min(1).max(512);

/** Text that may be null or absent. */
export const optionalText = z.string().nullish();

/** A boolean, or one sent as text. */
export const flag = z.preprocess(
  (value) => (typeof value === "string" ? (FLAGS.get(value.trim().toLowerCase()) ?? value) : value),
  z.boolean(),
);

/** A number, or one sent as text, such as `"max_tokens": "500"`. Zod's own coercion would also take "", true and []. */
export function numeric(schema: z.ZodNumber = z.number()): z.ZodType<number> {
  return z.preprocess(
    (value) => (typeof value === "string" && DECIMAL.test(value.trim()) ? Number(value) : rounded(value)),
    schema,
  );
}

/** An integer that a double would round, whether it is sent as a number or as text. */
export const longInteger = z.preprocess(
  (value) => (typeof value === "string" && /^\s*-?[1-9]\d{15,30}\s*$/.test(value) ? parseExactly(value, true) : value),
  z.custom<ExactInteger>(isExactInteger),
);

/** One of some words, in any letter case and with any spaces around it. */
export function word<const Words extends readonly [string, ...string[]]>(words: Words): z.ZodType<Words[number]> {
  return z.string().trim().toLowerCase().pipe(z.enum(words));
}

/** An object whose every field is visited, and which is therefore refused at once if it has too many. */
export function withFewFields<Schema extends z.ZodType>(schema: Schema, limit?: number): z.ZodType<z.output<Schema>> {
  return z.preprocess((value) => {
    if (isObject(value)) checkFieldCount(Object.keys(value).length, limit);
    return value;
  }, schema);
}

/** Refuses an object that has too many fields to copy. */
export function checkFieldCount(count: number, limit: number = LIMITS.fields): void {
  if (count <= limit) return;
  throw overLimit("fields", `An object in the request has ${count} fields; the limit is ${limit}.`);
}
