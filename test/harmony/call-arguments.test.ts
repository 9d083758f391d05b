import { expect, test } from "vitest";
import { HarmonyParser } from "../../src/harmony/parser.ts";

function callIn(deltas) {
  const pieces = new HarmonyParser({ tools: ["purge"] }).push([...deltas, { text: "", finish: "stop" }]);
  return pieces.find(({ type }) => type === "call").call;
}

const call = (recipient, body) => [{ text: `<|channel|>commentary to=${recipient}<|message|>${body}<|call|>` }];

test.each([
  ["functions.purge<arg_key>prefix</arg_key><arg_value>old/</arg_value>", "{}"],
  ["functions.purge<arg_key>prefix</arg_key><arg_value>old/</arg_value>", '{"days":3}'],
  ['functions.purge(prefix="old/")', "{}"],
  ["functions.purge prefix=old", ""],
])("arguments in the header %j are not thrown away, leaving %j", (recipient, body) => {
  expect(callIn(call(recipient, body))).toEqual({ name: "purge", declared: true, arguments: undefined });
});

test.each(["functions.purge <|constrain|>json", "functions.purge()", '"functions.purge"'])(
  "the header %j holds no arguments",
  (recipient) => {
    expect(callIn(call(recipient, "{}")).arguments).toBe("{}");
  },
);

// Anything quadratic would take minutes over this, and so fail by the time limit.
test("a value may hold 100,000 control tokens, spelled or as ids", () => {
  const text = "<|constrain|>".repeat(100_000);
  const head = { text: '<|channel|>commentary to=functions.purge<|message|>{"prefix":"' };
  for (const middle of [{ text }, { text, ids: Array(100_000).fill(200003) }]) {
    expect(callIn([head, middle, { text: '"}' }]).arguments === `{"prefix":"${text}"}`).toBe(true);
  }
});
