import fc from "fast-check";
import { expect, test } from "vitest";
import { repairArguments } from "../../src/json/arguments.ts";
import { ArgumentStream, mendArguments } from "../../src/schema/argument-stream.ts";
import { checkSchema } from "../../src/schema/check.ts";
import { runs } from "../support/arbitraries.ts";
import { schemasWithValues } from "./arbitraries.ts";

const MENDS = { strict: true, convertsTypes: true, dropsNulls: true };
const INTEGER = { type: "integer" };
const STRING = { type: "string" };
const object = (properties, required = []) => ({ type: "object", properties, required, additionalProperties: false });

function stream(text, schema, options = MENDS, size = text.length) {
  const checker = new ArgumentStream(schema, options);
  const parts = [];
  for (let at = 0; at < text.length; at += size) parts.push(checker.push(text.slice(at, at + size)));
  const { fault, isUnreadable } = checker;
  return { parts, end: { given: parts.join(""), problem: fault?.problem, isUnreadable, rest: checker.remainder() } };
}

/** How a stream ends, which must be the same whole and a character at a time. */
function play(text, schema, options = MENDS) {
  const { end } = stream(text, schema, options);
  expect(stream(text, schema, options, 1).end).toEqual(end);
  return end;
}

test.each([
  [INTEGER, '"100"', "100"],
  [INTEGER, '"12345678901234567890"', "12345678901234567890"],
  [{ type: "number" }, '"1.50"', "1.50"],
  [{ type: "boolean" }, '"true"', "true"],
  [{ enum: ["auto", 2] }, '"2"', "2"],
  [{ type: "array", items: STRING }, String.raw`"[ \"\\u00e9 b\" ]"`, String.raw`["\u00e9 b"]`],
  [{ type: "array", items: INTEGER }, '["1", 2]', "[1,2]"],
])("under %j, %s becomes %s", (x, written, mended) => {
  const text = `{"x": ${written}}`;
  expect(mendArguments(text, object({ x }), MENDS)).toEqual({ json: `{"x":${mended}}`, repairs: ["argument_type"] });
  expect(play(text, object({ x })).given).toBe(`{"x":${mended}`);
  expect(play(text, object({ x }), { ...MENDS, convertsTypes: false }).problem).toContain("#/x");
});

test.each([
  [INTEGER, '"007"'],
  [INTEGER, '" 7"'],
  [INTEGER, '"7.5"'],
  [INTEGER, '""'],
  [{ ...INTEGER, maximum: 5 }, '"7"'],
  [{ type: "boolean" }, '"True"'],
  [STRING, "7"],
  [{ ...STRING, pattern: "^a" }, '"b"'],
  [{ type: "array", items: INTEGER }, String.raw`"[\"a\"]"`],
])("under %j, %s is a fault and stays as it is", (x, written) => {
  const text = `{"x":${written}}`;
  expect(mendArguments(text, object({ x }), MENDS)).toEqual({ json: text, repairs: [] });
  expect(play(text, object({ x }))).toMatchObject({ given: "{", problem: expect.stringContaining("#/x") });
});

test("a null is left out only where its member is optional and takes none", () => {
  const schema = object({ a: STRING, b: { type: ["string", "null"] }, c: STRING }, ["c"]);
  const text = '{"a":null,"b":null,"c":null}';
  expect(mendArguments(text, schema, MENDS)).toEqual({ json: '{"b":null,"c":null}', repairs: ["null_argument"] });
  expect(play(text, schema)).toMatchObject({ given: '{"b":null', problem: "#/c: Expected string, not null." });
  expect(play(text, schema, { ...MENDS, dropsNulls: false }).problem).toContain("#/a");
});

test.each([
  ['{"n":1,"pth":', '{"n":1', "#/pth"],
  ['{"n":"many', "{", "#/n"],
  ['{"n":[', "{", "#/n"],
  ['{"list":[1,2,{', '{"list":[1,2', "#/list/2"],
  ['{"list":[]', '{"list":[', "#/list"],
])("%s is a fault already", (text, given, place) => {
  const schema = object({ n: INTEGER, list: { type: "array", minItems: 1, maxItems: 2 } });
  expect(play(text, schema)).toMatchObject({ given, problem: expect.stringContaining(`${place}:`) });
});

test("a missing member is a fault at the closing brace, and the remainder asks for it", () => {
  const schema = object({ to: object({ city: STRING, zip: INTEGER }, ["city", "zip"]) });
  expect(play('{"to": {"city": "Oslo"}', schema)).toEqual({
    given: '{"to":{"city":"Oslo"',
    problem: '#/to: The required property "zip" is missing.',
    isUnreadable: false,
    rest: { needsComma: true, schema: object({ zip: INTEGER }, ["zip"]) },
  });
});

test("an earlier member chooses the branch of a union", () => {
  const schema = {
    oneOf: [object({ kind: { const: "name" }, id: STRING }), object({ kind: { const: "row" }, id: INTEGER })],
  };
  expect(play('{"kind":"name","id":"7"}', schema).given).toBe('{"kind":"name","id":"7"');
  expect(play('{"kind":"row","id":"7"}', schema).given).toBe('{"kind":"row","id":7');
  expect(play('{"kind":"row","id":"x"}', schema).rest.schema).toEqual(object({ id: INTEGER }));
});

test("a remainder's references lead where they did", () => {
  const schema = object({ name: { $ref: "#/$defs/name" }, children: { items: { $ref: "#" } } }, ["name"]);
  const { rest } = play('{"name":"a","child":', { ...schema, $defs: { name: STRING } });
  expect(checkSchema('{"children":[{"name":"b"}]}', rest.schema, true).status).toBe("valid");
  expect(checkSchema('{"children":[{"name":1}]}', rest.schema, true).status).toBe("invalid");
});

test("a long string passes as it comes, in whole characters, and has no remainder", () => {
  const text = `{"x":"${String.raw`a\n\\ud83d😀\ud83d\ude00\u00E9`.repeat(20)}`;
  const { parts, end } = stream(text, object({ x: { ...STRING, maxLength: 9 } }), MENDS, 1);
  expect(end).toEqual({ given: text, isUnreadable: false });
  for (const part of parts.filter(Boolean).slice(2)) expect([...JSON.parse(`"${part}"`)]).toHaveLength(1);
  expect(parts).toContain(String.raw`\ud83d\ude00`);
  expect(parts).toContain("😀");
});

test.each([
  ["```json\n{}", ""],
  ["{'n': 1}", "{"],
  ['{"arguments": {"n": 1}}', "{"],
  ['{"n": 1, "s": "say "hi""}', '{"n":1'],
  ['{"n": 1, "s": "a\nb"}', '{"n":1'],
  ['{"n": 1,}', '{"n":1'],
  ['{"n": 1, "n": "x"}', '{"n":1'],
])("%j is unreadable, which is no fault", (text, given) => {
  const end = play(text, object({ n: INTEGER, s: { enum: ['say "hi"', "a\nb"] } }));
  expect(end).toMatchObject({ given, isUnreadable: true, problem: undefined });
});

test("a million escapes, a deep value and references that double are all read", () => {
  const $defs = { d60: INTEGER };
  for (let at = 0; at < 60; at++) $defs[`d${at}`] = { anyOf: Array(2).fill({ $ref: `#/$defs/d${at + 1}` }) };
  const start = `{"s":"${"\\n".repeat(1e6)}","deep":${"[".repeat(20_000)}${"]".repeat(20_000)},"n":`;
  const { json } = mendArguments(`${start}"1"}`, { properties: { n: { $ref: "#/$defs/d0" } }, $defs }, MENDS);
  expect(json === `${start}1}`).toBe(true);
});

test("for any schema, value and split, the stream agrees with mendArguments and checkSchema", () => {
  const settings = fc.record({ strict: fc.boolean(), convertsTypes: fc.boolean(), dropsNulls: fc.boolean() });
  const seen = { valid: 0, fault: 0, mended: 0 };
  const property = fc.property(schemasWithValues, settings, fc.integer({ min: 1, max: 9 }), (sample, options, size) => {
    const { schema, value } = sample;
    const text = JSON.stringify(value, null, size % 3);
    const { end } = stream(text, schema, options);
    const mended = mendArguments(text, schema, options);
    expect(stream(text, schema, options, size).end).toEqual(end);
    expect(end.isUnreadable).toBe(false);
    expect(mended.json.slice(0, end.problem ? end.given.length : -1)).toBe(end.given);
    if (end.problem) expect(checkSchema(mended.json, schema, options.strict).status).toBe("invalid");
    const isValid = checkSchema(text, schema, options.strict).status !== "invalid";
    if (isValid) expect(end.problem).toBeUndefined();
    if (isValid || !mended.repairs.length) expect(mended).toEqual({ json: JSON.stringify(value), repairs: [] });
    seen.valid += Number(isValid);
    seen.fault += Number(Boolean(end.problem));
    seen.mended += Number(mended.repairs.length > 0);
  });
  fc.assert(property, runs(1000));
  expect(Math.min(...Object.values(seen))).toBeGreaterThan(10);
});

test("damaged text reads the same at any split, and what was given survives syntax repair", () => {
  const damage = fc.constantFrom("", ",", '"', "\\", "\n", "}", "]", "\ud83d", "\\ud83d", "\\u00", "'", " ", "1");
  const property = fc.property(schemasWithValues, fc.nat(), damage, fc.nat(1), (sample, place, inserted, removed) => {
    const whole = JSON.stringify(sample.value);
    const at = place % whole.length;
    const text = whole.slice(0, at) + inserted + whole.slice(at + removed);
    const { given } = play(text, sample.schema);
    const repaired = repairArguments(text, true);
    if (repaired) expect(mendArguments(repaired.json, sample.schema, MENDS).json.slice(0, given.length)).toBe(given);
  });
  fc.assert(property, runs(500));
});
