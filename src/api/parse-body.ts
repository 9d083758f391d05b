import * as z from "zod";
// Not as `z.core.toDotPath`, which would bring all of zod's locales into the bundle.
import { toDotPath } from "zod/v4/core";
import { TurnError } from "../turn/error.ts";
import { isObject, isSet, type JsonObject } from "../turn/turn.ts";
import { checkFieldCount } from "./field-types.ts";

/** Only the first issue is reported, and `"messages": [0, 0, …]` would otherwise make millions. */
const FIRST_ISSUE: z.core.ParseContextInternal<z.core.$ZodIssue> = { abortEarly: true };

/**
 * The schema of a whole request, compiled to one function, which is quicker to run. Call this at a module's top
 * level: a Worker may compile code only while it starts. Where it may not, zod goes on interpreting the schema.
 */
export function requestSchema<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$loose> {
  return z.compile(z.looseObject(shape));
}

/** Parses a request body, in which null means absent. A failure names the field and what is wrong with it. */
export function parseBody<Schema extends z.ZodType>(schema: Schema, body: unknown): z.output<Schema> {
  if (!isObject(body)) throw new TurnError("invalid_request", "The request body must be a JSON object.");
  checkFieldCount(Object.keys(body).length);
  const fields = Object.fromEntries(Object.entries(body).filter(([, value]) => value !== null));
  const result = schema.safeParse(fields, FIRST_ISSUE);
  if (result.success) return result.data;
  const { path, message } = deepestIssue(result.error.issues, []);
  const param = toDotPath(path);
  throw new TurnError("invalid_request", `${param}: ${message}`, param);
}

/** Refuses, by name and with its reason, the first of some fields that a body sets. An empty list sets nothing. */
export function refuseUnsupported(body: JsonObject, reasons: ReadonlyMap<string, string>): void {
  for (const [field, reason] of reasons) {
    if (isSet(body[field]))
      throw new TurnError("unsupported_parameter", `${field} is not supported: ${reason}.`, field);
  }
}

/** A union fails in every branch. The branch that got furthest is the one the client meant. */
function deepestIssue(issues: z.core.$ZodIssue[], base: PropertyKey[]): { path: PropertyKey[]; message: string } {
  const [issue] = issues;
  const path = [...base, ...(issue?.path ?? [])];
  if (issue?.code !== "invalid_union" || !issue.errors.length) return { path, message: issue?.message ?? "invalid" };
  const branches = issue.errors.map((branch) => deepestIssue(branch, path));
  return branches.reduce((best, branch) => (branch.path.length > best.path.length ? branch : best));
}
