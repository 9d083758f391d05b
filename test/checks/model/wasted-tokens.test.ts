import { expect, test } from "vitest";
import { wastedTokens } from "../../../checks/model/wasted-tokens.mjs";

const THOUGHT = "<think>¦\n¦Look¦ it¦ up¦.¦</think>";
const call = (city) => `<tool_call>¦\n¦{"¦name¦":¦ "¦weather¦",¦ "¦arguments¦":¦ {"¦city¦":¦ ${city}¦}}¦</tool_call>`;
const CALLED = { reasoning: "Look it up.", calls: [{ name: "weather", arguments: '{"city":"Oslo"}' }] };

test.each([
  ["a turn written once", `${THOUGHT}¦${call('"Oslo"')}¦<|im_end|>`, CALLED, 0],
  ["tags left in the content", `${THOUGHT}¦Hi¦<|im_end|>`, { content: "<think>\nLook it up.</think>Hi" }, 0],
  ["reasoning begun twice", `<think>¦\n¦Look¦${THOUGHT}¦${call('"Oslo"')}¦<|im_end|>`, CALLED, 3],
  ["a call written twice", `${THOUGHT}¦${call(7)}¦<|im_end|>¦${call('"Oslo"')}¦<|im_end|>`, CALLED, 18],
  ["a call mended from its bad value on", `${THOUGHT}¦${call(7).replace("¦}}", '¦ "Oslo"¦}}')}`, CALLED, 1],
  ["filler", "Hi¦ ¦ ¦ ¦ ¦ there", { content: "Hi there" }, 3],
  ["a turn that ends in an error", THOUGHT, { ...CALLED, error: "HTTP 502" }, 7],
])("%s", (_, sampled, fields, expected) => {
  const tokens = sampled.split("¦").map((token) => Buffer.from(token));
  expect(wastedTokens(tokens, { reasoning: "", content: "", calls: [], finish: "stop", ...fields })).toBe(expected);
});
