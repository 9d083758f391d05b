import { expect, test } from "vitest";
import { readJsonCalls } from "../../src/calls/json-calls.ts";
import { repairArguments } from "../../src/json/arguments.ts";

test.each([
  ['{ "a" : "x  y" , "n": 1.50 }', '{"a":"x  y","n":1.50}', false],
  ["", "{}", true],
  ["{'a': 'it\\'s', 'b': None}", '{"a":"it\'s","b":null}', true],
  ["{a: 1, b_c: [true, False,],}", '{"a":1,"b_c":[true,false]}', true],
  ['{"a":1 "b":"x" "c":2}', '{"a":1,"b":"x","c":2}', true],
  ['{\\"a\\":\\"x\\"}', '{"a":"x"}', true],
  ['{"a":\\"x\\"}', '{"a":"x"}', true],
  ['"\\"{\\\\\\"a\\\\\\":1}\\""', '{"a":1}', true],
  ["{“a”: “x”}", '{"a":"x"}', true],
  ['{"a":"say "hi" now"}', '{"a":"say \\"hi\\" now"}', true],
  ['{"a":"x"]}', '{"a":"x"}', true],
  ['{"a":"C:\\Users\\d"}', '{"a":"C:\\\\Users\\\\d"}', true],
  ['{"a":"x\ty\n"}', '{"a":"x\\ty\\n"}', true],
  ['{"a":1, // why\n"b":"http://x"}', '{"a":1,"b":"http://x"}', true],
  ['```json\n{"id": 12345678901234567890,}\n```', '{"id":12345678901234567890}', true],
])("%j becomes %s", (raw, json, wasRepaired) => {
  expect(repairArguments(raw, false)).toEqual({ json, wasRepaired });
});

test.each([
  ['{"a":{"b":[1', '{"a":{"b":[1]}}'],
  ['{"a":[1,2}', '{"a":[1,2]}'],
])("%j is closed only if the model ended the call", (raw, json) => {
  expect(repairArguments(raw, true).json).toBe(json);
  expect(repairArguments(raw, false)).toBeUndefined();
});

test.each([
  ["a string that never ends", '{"command":"rm -r build'],
  ["a missing value", '{"a":}'],
  ["a key alone", '{"a":1,"b"'],
  ["a hole in a list", '{"a":[1,,2]}'],
  ["a bare word", '{"a":yes}'],
  ["an ellipsis", '{"a":[1,2,...]}'],
  ["half a number", '{"a":1.}'],
  ["NaN", '{"a":NaN}'],
  ["a second object", '{"a":1}{"a":2}'],
  ["values after the end", '{"a":{"b":1}},"c":2}'],
  ["a missing closing quote", '{"path":"a.txt, "text":"hi"}'],
  ["an expression", '{"a":"x" + "y"}'],
  ["a Windows path", '{"path":"C:\\Users\\tom"}'],
  ["a lone opener", "{"],
  ["a list", "[1]"],
  ["prose", "the weather in Oslo"],
])("%s is not guessed at", (_, raw) => {
  expect(repairArguments(raw, true)).toBeUndefined();
});

test("a number of any length stays one number", () => {
  const digits = "7".repeat(5000);
  expect(repairArguments(`{"a":[${digits}],}`, true).json).toBe(`{"a":[${digits}]}`);
});

test.each([" ", ", ", ";"])("two lists of calls with %j between them are both read", (between) => {
  const lists = ["f", "g"].map((name) => JSON.stringify([{ name, parameters: { a: 1 } }]));
  expect(readJsonCalls(lists.join(between), true).map(({ name }) => name)).toEqual(["f", "g"]);
});

test("a pattern that begins as a relative path does is no path", () => {
  expect(JSON.parse(repairArguments("{'p':'.\\d+\\n'}", true).json)).toEqual({ p: ".\\d+\n" });
  expect(repairArguments("{'p':'.\\docs\\new'}", true)).toBeUndefined();
});
