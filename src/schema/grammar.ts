// A grammar that fails to compile can end a vLLM server, and one that is stricter than its schema forbids good
// answers. So only what is known to be harmless is sent, and the proxy checks the rest on the result.

import { isObject, type JsonObject } from "../turn/turn.ts";
import { typesNamed } from "./json-type.ts";
import { mapSchema } from "./map-schema.ts";
import { normalize, targetOf } from "./normalize.ts";
import { compilePattern } from "./pattern.ts";

const ALWAYS_SAFE = new Set([
  ...["title", "description", "default", "examples", "$schema", "$defs", "definitions"],
  ...["const", "anyOf", "oneOf", "allOf", "minItems", "maxItems"],
]);
const BOUNDS = new Set(["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"]);
const LENGTHS = new Set(["minLength", "maxLength"]);
const MAX_PATTERN = 100;
/** Each pattern is compiled, to be sure that it can be. Those past this count are not sent. */
const MAX_PATTERNS = 256;
const MAX_BOUND = 2 ** 31;

const PLAIN_REF = /^#(?:\/(?:\$defs|definitions)\/\w+)?$/;
/** Anchored, since a grammar always matches the whole string, and made of literals, simple classes and repeats. */
const PLAIN_PATTERN =
  /^\^(?:[\w @:/|+*)-]|\((?!\?)|\?|\\[dw.]|\{\d\d?(?:,\d{0,2})?\}|\[(?:a-[fz]|A-[FZ]|0-9|[\w .@])+-?\])*\$$/;

/**
 * A schema that is safe to send to an engine as a grammar.
 *
 * @param keepsLengths A string's length forbids escapes in it, so it is kept only where the model cannot see the whole schema.
 */
export function grammarFor(schema: JsonObject = {}, keepsLengths = false): JsonObject {
  const patterns = new Map<string, boolean>();
  const safe = mapSchema(normalize(schema), (node) => {
    const isKept = ([keyword, value]: [string, unknown]): boolean =>
      LENGTHS.has(keyword) ? keepsLengths && isSmallInteger(value) : isSafe(keyword, node, patterns);
    return withOpenEnd(Object.fromEntries(Object.entries(node).filter(isKept)), node);
  });
  return isObject(safe) && Object.keys(safe).length ? safe : { type: "object" };
}

function isSmallInteger(value: unknown): boolean {
  return Number.isInteger(value) && Math.abs(Number(value)) <= MAX_BOUND;
}

function isSafe(keyword: string, node: JsonObject, patterns: Map<string, boolean>): boolean {
  const value = node[keyword];
  if (BOUNDS.has(keyword)) return isSmallInteger(value);
  switch (keyword) {
    case "type":
      return typesNamed(value) !== undefined;
    case "enum":
      return Array.isArray(value) && value.length > 0;
    case "prefixItems":
      return isSafeTuple(node);
    case "items":
      // After a tuple that is not sent, it would hold for the tuple's elements too.
      return isObject(value) && (!node.prefixItems || isSafeTuple(node));
    case "$ref":
      return PLAIN_REF.test(String(value)) && targetOf(node) !== undefined;
    case "pattern":
      return isSafePattern(value, patterns);
    case "properties":
      return hasSafeProperties(node);
    case "required":
      return Array.isArray(value) && hasSafeProperties(node);
    case "additionalProperties":
      // Extra properties may have been allowed by a pattern, which is not sent.
      return !node.patternProperties && (value !== false || hasSafeProperties(node));
    default:
      return ALWAYS_SAFE.has(keyword);
  }
}

function isSafeTuple({ prefixItems, maxItems }: JsonObject): boolean {
  return Array.isArray(prefixItems) && prefixItems.length > 0 && !(Number(maxItems) < prefixItems.length);
}

/** A grammar allows no element that it has no schema for, and fails to compile if it must have one. */
function withOpenEnd(safe: JsonObject, { items }: JsonObject): JsonObject {
  const listed = Array.isArray(safe.prefixItems) ? safe.prefixItems.length : 0;
  const mayGoOn =
    (listed > 0 || "maxItems" in safe || "minItems" in safe) && items !== false && safe.maxItems !== listed;
  return mayGoOn || Number(safe.minItems) > listed ? { items: {}, ...safe } : safe;
}

export function isPlainPattern(source: unknown): source is string {
  return typeof source === "string" && source.length <= MAX_PATTERN && PLAIN_PATTERN.test(source);
}

function isSafePattern(source: unknown, known: Map<string, boolean>): boolean {
  if (!isPlainPattern(source)) return false;
  if (!known.has(source) && known.size < MAX_PATTERNS) known.set(source, compilePattern(source) !== undefined);
  return known.get(source) ?? false;
}

/** A grammar allows only the properties that are listed, so an empty list would allow only `{}`. */
function hasSafeProperties({ properties, additionalProperties }: JsonObject): boolean {
  if (!isObject(properties)) return false;
  const names = Object.keys(properties);
  return names.length ? names.every((name) => JSON.stringify(name) === `"${name}"`) : additionalProperties === false;
}
