import { expect, test } from "vitest";
import { checkSchema } from "../../src/schema/check.ts";

const check = (schema, value, strict, more) =>
  checkSchema(JSON.stringify({ x: value }), { type: "object", properties: { x: schema }, ...more }, strict);
const INVALID = { status: "invalid", problem: expect.stringContaining("#/x") };
const VALID = { status: "valid" };

test.each([
  [{ type: "string" }, 1],
  [{ enum: ["a"] }, "b"],
  [{ const: "a" }, "b"],
  [{ required: ["a"] }, {}],
  [{ additionalProperties: false }, { a: 1 }],
  [{ items: { type: "integer" } }, [1.5]],
  [{ oneOf: [{ type: "string" }, { type: "null" }] }, 1],
])("%j refuses %j, strict or not", (schema, value) => {
  expect(check(schema, value, false)).toEqual(INVALID);
  expect(check(schema, value, true)).toEqual(INVALID);
});

test.each([
  [{ minimum: 1 }, 0],
  [{ minimum: 1, exclusiveMinimum: true }, 1],
  [{ multipleOf: 5 }, 7],
  [{ uniqueItems: true }, [1, 1]],
  [{ format: "date" }, "soon"],
  [{ pattern: "^[a-z]+$" }, "A"],
  [{ not: { const: "root" } }, "root"],
  [{ not: { format: "email" }, minLength: 9 }, "bob"],
  [{ oneOf: [{ type: "string" }, { minLength: 1 }] }, "bob"],
  [{ patternProperties: { "^a": {} }, additionalProperties: false }, { b: 1 }],
  [{ allOf: [{ properties: { a: {} } }], unevaluatedProperties: false }, { b: 1 }],
])("%j refuses %j only if strict", (schema, value) => {
  expect(check(schema, value, false)).toEqual(VALID);
  expect(check(schema, value, true)).toEqual(INVALID);
});

test.each([
  [{ type: "string", enum: ["a"], nullable: true }, null],
  [{ required: true }, {}],
  [{ format: "binary" }, "a"],
  [{ format: "email", pattern: "^(?=a)" }, 1],
  [{ properties: { absent: { $ref: "#/nowhere" } } }, {}],
  [{ anyOf: [{ format: "email" }, { type: "string" }] }, "bob"],
  [{ patternProperties: { "^a": {} }, additionalProperties: false }, { ab: 1 }],
  [{ patternProperties: { "^a": {} }, unevaluatedProperties: false }, { ab: 1 }],
])("%j accepts %j", (schema, value) => {
  expect(check(schema, value, true)).toEqual(VALID);
});

test.each([
  [{ type: "tuple" }, 1],
  [{ $ref: "#/nowhere" }, 1],
  [{ $ref: "#/properties/x" }, 1],
  [{ maximum: "9" }, 10],
  [{ pattern: "^(?=a)" }, "b"],
  [{ not: { format: "email" } }, "bob"],
  [{ oneOf: [{ format: "email" }, { type: "string" }] }, "bob"],
  [JSON.parse('{ "if": { "format": "email" }, "then": { "minLength": 9 } }'), "bob"],
  [{ contains: { format: "email" }, maxContains: 1 }, ["a@b.c", "bob"]],
  [{ patternProperties: { "^(?=a)": {} }, additionalProperties: false }, { b: 1 }],
  [{ anyOf: [{}, { properties: { a: { format: "email" } } }], unevaluatedProperties: false }, { a: "bob" }],
])("%j cannot tell of %j, and says so", (schema, value) => {
  expect(check(schema, value, true)).toEqual({ status: "unchecked", reason: expect.stringContaining("#/x") });
});

test("a recursive schema is followed, and a value too deep to follow is unchecked", () => {
  const schema = { type: "object", properties: { next: { $ref: "#" } } };
  const nested = (depth) => `${'{"next":'.repeat(depth)}1${"}".repeat(depth)}`;
  expect(checkSchema(nested(3), schema, false).problem).toBe("#/next/next/next: Expected object, not integer.");
  expect(checkSchema(nested(50_000), schema, true).status).toBe("unchecked");
});

test("a property that is named like a keyword is still checked", () => {
  const schema = { properties: { pattern: { type: "string" } } };
  expect(checkSchema('{"pattern":1}', schema, false).problem).toContain("#/pattern");
});

test("a wrong item is found in an array of 110,000, under a large nullable enum", () => {
  const options = Array.from({ length: 20_000 }, (_, at) => `o${at}`);
  const items = Array.from({ length: 110_000 }, (_, at) => (at % 2 ? null : "o19999"));
  const schema = { items: { anyOf: [{ enum: options }, { type: "null" }] } };
  expect(check(schema, items, true)).toEqual(VALID);
  expect(check(schema, [...items, "other"], true).problem).toContain("#/x/110000");
});

test("a duplicate is found in a long array, whatever the order of its keys", () => {
  const items = Array.from({ length: 20_000 }, (_, at) => ({ a: at, b: 0 }));
  expect(check({ uniqueItems: true }, items, true)).toEqual(VALID);
  expect(check({ uniqueItems: true }, [...items, { b: 0, a: 7 }], true)).toEqual(INVALID);
});

test.each(["allOf", "anyOf"])("references that double under %s are checked", (keyword) => {
  const $defs = { d60: { type: "string" } };
  for (let at = 0; at < 60; at++) $defs[`d${at}`] = { [keyword]: Array(2).fill({ $ref: `#/$defs/d${at + 1}` }) };
  expect(check({ $ref: "#/$defs/d0" }, "a", true, { $defs })).toEqual(VALID);
  expect(check({ $ref: "#/$defs/d0" }, 1, true, { $defs })).toEqual(INVALID);
});

test("work out of all proportion to the value is not done", () => {
  const items = { allOf: Array.from({ length: 2000 }, () => ({ type: "integer" })) };
  expect(check({ items }, Array(2000).fill(1), true).status).toBe("unchecked");
});

test.each([
  [{ type: "OBJECT", properties: { x: { type: "int" } } }, '{"x":1}', '{"x":"one"}'],
  [
    { properties: { x: { $ref: "#/x-types/n" } }, "x-types": { n: { type: "STRING", nullable: true } } },
    '{"x":null}',
    '{"x":1}',
  ],
  [{ nullable: true, properties: { x: { type: "integer" }, y: { $ref: "#/properties/x" } } }, '{"y":1}', '{"y":[]}'],
])("every dialect of %j is checked", (schema, good, bad) => {
  expect(checkSchema(good, schema, true).status).toBe("valid");
  expect(checkSchema(bad, schema, true).status).toBe("invalid");
});
