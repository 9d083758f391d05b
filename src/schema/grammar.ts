import type { JsonObject } from "../turn/turn.ts";
import { mapSchema, withNullable, without } from "./map-schema.ts";
import { compilePattern } from "./pattern.ts";

/** xgrammar lacks these, and a grammar that fails to compile has crashed vLLM engines. The proxy checks them instead. */
const UNSAFE = new Set([
  "multipleOf",
  "uniqueItems",
  "contains",
  "minContains",
  "maxContains",
  "patternProperties",
  "propertyNames",
  "format",
  "minProperties",
  "maxProperties",
]);

/**
 * The only patterns that are sent: anchored, since a grammar always matches the whole string, and plain. `\p{L}`
 * alone ends a vLLM 0.10.2 server.
 */
const PLAIN_PATTERN = /^\^(?:[\w +*?.|(){},@:/[\]-]|\\[dw.+-])*\$$/;

function isSafePattern(pattern: unknown): boolean {
  const source = String(pattern);
  return PLAIN_PATTERN.test(source) && !source.includes("(?") && compilePattern(source) !== undefined;
}

/** A schema that is safe to send to an engine as a grammar. */
export function grammarFor(schema: JsonObject | undefined): JsonObject {
  const safe = mapSchema(schema ?? {}, (node) =>
    withNullable(
      without(node, (keyword) => UNSAFE.has(keyword) || (keyword === "pattern" && !isSafePattern(node.pattern))),
    ),
  ) as JsonObject;
  return Object.keys(safe).length ? safe : { type: "object" };
}
