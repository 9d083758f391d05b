import { expect, test } from "vitest";
import { grammarFor } from "../../src/schema/grammar.ts";

test("keywords that can crash an engine go, at any depth, and properties of the same names stay", () => {
  const schema = {
    properties: { format: { type: "array", uniqueItems: true, items: { $ref: "#/$defs/n" } } },
    propertyNames: { type: "string" },
    $defs: {
      n: {
        anyOf: [
          { type: "number", multipleOf: 2 },
          { type: "string", format: "path" },
        ],
      },
    },
  };
  expect(grammarFor(schema)).toEqual({
    properties: { format: { type: "array", items: { $ref: "#/$defs/n" } } },
    $defs: { n: { anyOf: [{ type: "number" }, { type: "string" }] } },
  });
});

test.each([
  ["^[A-Z]{2}-\\d+$", true],
  ["^\\p{L}+$", false],
  ["^(?!x).*$", false],
  ["^[a-$", false],
  ["^[\\w-.]+$", false],
  ["unanchored", false],
])("the pattern %s is sent: %s", (pattern, isSent) => {
  expect("pattern" in grammarFor({ type: "string", pattern })).toBe(isSent);
});

test("nullable is said so that a grammar hears it", () => {
  expect(grammarFor({ type: "string", nullable: true })).toEqual({ anyOf: [{ type: "string" }, { type: "null" }] });
});

test("no schema means any object", () => {
  expect(grammarFor(undefined)).toEqual({ type: "object" });
});

test.each([
  [{ type: "string", minLength: 1, maxLength: 9 }, { type: "string" }],
  [{ type: "object", properties: {}, required: ["a"] }, { type: "object" }],
  [{ type: "object", properties: { 'a"b': {} }, additionalProperties: false }, { type: "object" }],
  [
    { type: "array", items: [{ type: "string" }] },
    { type: "array", prefixItems: [{ type: "string" }], items: {} },
  ],
  [{ type: "array", items: [] }, { type: "array" }],
  [
    { type: "array", items: [{ type: "string" }, { type: "integer" }], additionalItems: { const: 0 }, maxItems: 1 },
    { type: "array", maxItems: 1, items: {} },
  ],
  [
    { type: "array", items: [{ type: "string" }], minItems: 1, maxItems: 1 },
    { type: "array", prefixItems: [{ type: "string" }], minItems: 1, maxItems: 1 },
  ],
  [
    { type: "array", minItems: 2 },
    { type: "array", minItems: 2, items: {} },
  ],
  [
    { type: "integer", minimum: 1, maximum: 2 ** 63, exclusiveMinimum: true },
    { type: "integer", minimum: 1, exclusiveMinimum: 1 },
  ],
  [
    { type: "number", minimum: 0, maximum: 0.5 },
    { type: "number", minimum: 0 },
  ],
  [{ $ref: "#/properties/a/anyOf/0" }, {}],
  [{ $ref: "#/$defs/gone" }, {}],
  [{ type: "tuple", enum: [] }, {}],
  [{ type: "str" }, { type: "string" }],
])("%j, which an engine would die on or misread, becomes %j", (schema, safe) => {
  expect(grammarFor({ properties: { x: schema } }).properties.x).toEqual(safe);
});

test("a tool that takes nothing still takes nothing", () => {
  const schema = { type: "object", properties: {}, additionalProperties: false };
  expect(grammarFor(schema)).toEqual(schema);
});

test("only the first 256 different patterns are compiled and sent", () => {
  const anyOf = Array.from({ length: 600 }, (_, at) => ({ type: "string", pattern: `^a${at % 300}$` }));
  expect(grammarFor({ anyOf }).anyOf.filter(({ pattern }) => pattern)).toHaveLength(512);
});
