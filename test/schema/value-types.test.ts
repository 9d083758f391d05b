import { expect, test } from "vitest";
import { declaresMember, memberTypes, typedValue } from "../../src/schema/value-types.ts";

const $defs = { version: { type: "string" }, count: { type: "integer" }, loop: { $ref: "#/$defs/loop" } };
const holding = (x) => ({ type: "object", properties: { x }, $defs });

test.each([
  [{ $ref: "#/$defs/version" }, "3.10", '"3.10"'],
  [{ $ref: "#/$defs/count" }, " 12\n", "12"],
  [{ $ref: "#/$defs/loop" }, "12", '"12"'],
  [{ allOf: [{ type: ["string", "number"] }, { $ref: "#/$defs/version" }] }, "3.10", '"3.10"'],
  [{ type: "number" }, "3.10", "3.10"],
  [{ type: "integer" }, "007", '"007"'],
  [{ type: "INT" }, "4", "4"],
  [{ type: ["string", "integer"] }, "41", "41"],
  [{ type: ["string", "integer"] }, "4.5", '"4.5"'],
  [{ type: ["string", "integer"] }, '"41"', '"\\"41\\""'],
  [{ type: "string", nullable: true }, "None", "null"],
  [{ type: "boolean" }, "False", "false"],
  [{ enum: ["1", 2] }, "1", '"1"'],
  [{ enum: ["1", 2] }, "2", "2"],
  [{ const: "true" }, "true", '"true"'],
  [{ type: "array" }, "[1, 2.50]", "[1,2.50]"],
  [{ type: "array" }, "['a', None]", '["a",null]'],
  [{ type: "array" }, String.raw`['caf\xe9', "it's caf\xe9", r'\d', 1_000,]`, `["café","it's café","\\\\d",1000]`],
  [{ type: "array" }, "('a', 'b')", '["a","b"]'],
  [{ type: "array" }, String.raw`['C:\Users\tom']`, JSON.stringify(String.raw`['C:\Users\tom']`)],
  [{ type: "array" }, String.raw`["\alpha", '(a)\1']`, String.raw`["\\alpha","(a)\\1"]`],
  [{ type: "array" }, "[1 2]", '"[1 2]"'],
  [{ not: { type: "string" } }, "1.10", "1.10"],
  [{ not: { type: "string" } }, "True", "true"],
  [{ type: ["string", "integer"], not: { type: "integer" } }, "41", '"41"'],
  [{ not: { type: ["array", "object"] } }, "[1]", '"[1]"'],
  [{ not: { type: "string", maxLength: 2 } }, "1.10", '"1.10"'],
  [{ description: "Anything." }, "[1]", "[1]"],
  [{ description: "Anything." }, "1.10", '"1.10"'],
])("under %j, %j is %s", (schema, text, json) => {
  expect(typedValue(text, holding(schema), ["x"])).toBe(json);
});

test("a member that is not declared is text", () => {
  expect(typedValue("[1]", holding({}), ["y"])).toBe('"[1]"');
  expect(typedValue("1", undefined, ["y"])).toBe('"1"');
  expect(memberTypes(holding({}), ["constructor"])).toBeUndefined();
});

test("a union at the root is followed, and text wins where its branches disagree", () => {
  const schema = { oneOf: [holding({ type: "string" }), { properties: { x: $defs.count, y: $defs.count } }] };
  expect(typedValue("5", schema, ["x"])).toBe('"5"');
  expect(typedValue("5", schema, ["y"])).toBe("5");
  expect(memberTypes(schema, ["x"])).toEqual(new Set(["string", "integer"]));
  expect(["x", "y", "toString"].map((key) => declaresMember(schema, key))).toEqual([true, true, false]);
});

test("a path leads through arrays, tuples and maps", () => {
  const schema = holding({ prefixItems: [{ type: "boolean" }], items: { additionalProperties: $defs.count } });
  expect(memberTypes(schema, ["x", 0])).toEqual(new Set(["boolean"]));
  expect(memberTypes(schema, ["x", 3, "any"])).toEqual(new Set(["integer"]));
});

test("a thousand values under a union of a thousand fall back to text rather than take quadratic time", () => {
  const schema = { anyOf: Array.from({ length: 1000 }, () => holding({ type: "integer" })) };
  const values = Array.from({ length: 1000 }, () => typedValue("1", schema, ["x"]));
  expect([values[0], values.at(-1)]).toEqual(["1", '"1"']);
});
