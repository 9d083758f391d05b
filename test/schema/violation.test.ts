import { expect, test } from "vitest";
import { findViolation } from "../../src/schema/violation.ts";

const check = (schema, value, strict, more) =>
  findViolation(JSON.stringify({ x: value }), { type: "object", properties: { x: schema }, ...more }, strict);

test.each([
  [{ type: "string" }, 1],
  [{ enum: ["a"] }, "b"],
  [{ required: ["a"] }, {}],
  [{ additionalProperties: false }, { a: 1 }],
  [{ items: { type: "integer" } }, [1.5]],
  [{ oneOf: [{ type: "string" }, { type: "null" }] }, 1],
])("%j refuses %j, strict or not", (schema, value) => {
  expect(check(schema, value, false)).toContain("#/x");
  expect(check(schema, value, true)).toContain("#/x");
});

test.each([
  [{ minimum: 1 }, 0],
  [{ multipleOf: 5 }, 7],
  [{ uniqueItems: true }, [1, 1]],
  [{ format: "date" }, "soon"],
  [{ pattern: "^[a-z]+$" }, "A"],
])("%j refuses %j only if strict", (schema, value) => {
  expect(check(schema, value, false)).toBeUndefined();
  expect(check(schema, value, true)).toContain("#/x");
});

test.each([
  [{ type: "string", enum: ["a"], nullable: true }, null],
  [{ type: "str" }, 1],
  [{ required: true }, {}],
  [{ $ref: "#/nowhere" }, 1],
  [{ pattern: "^(?=a)" }, "b"],
  [{ patternProperties: { "^a": {} }, additionalProperties: false }, { ab: 1 }],
])("%j lets %j pass", (schema, value) => {
  expect(check(schema, value, true)).toBeUndefined();
});

test("a recursive schema is followed to any depth", () => {
  const $defs = { node: { type: "object", properties: { next: { $ref: "#/$defs/node" } } } };
  expect(check({ $ref: "#/$defs/node" }, { next: { next: { next: 1 } } }, false, { $defs })).toContain(
    "#/x/next/next/next",
  );
});

test("a property that is named like a keyword is still checked", () => {
  expect(findViolation('{"pattern":1}', { properties: { pattern: { type: "string" } } }, false)).toContain("#/pattern");
});

test.each([
  [{ not: { format: "email" } }, "bob"],
  [{ not: { pattern: "^(?=a)" } }, "bob"],
  [{ not: { oneOf: [{ type: "string" }, { minLength: 1 }] } }, "bob"],
  [{ not: { $ref: "#/$defs/email" } }, "bob"],
  [JSON.parse('{ "if": { "format": "email" }, "then": { "minLength": 9 } }'), "bob"],
  [{ contains: { format: "email" }, minContains: 1, maxContains: 1 }, ["a@b.c", "bob"]],
  [{ patternProperties: { "^a": {} }, unevaluatedProperties: false }, { ab: 1 }],
])("a keyword that is not checked does not make %j refuse %j", (schema, value) => {
  expect(check(schema, value, true, { $defs: { email: { format: "email" } } })).toBeUndefined();
});

test("not is checked where nothing is left out, and other keywords where something is", () => {
  expect(check({ not: { const: "root" } }, "root", true, { $defs: { any: {} } })).toContain("#/x");
  expect(check({ not: { format: "email" }, minLength: 9 }, "bob", true)).toContain("too short");
});
