import { expect, test } from "vitest";
import { readModels } from "../../src/config/models.ts";
import { RESCUES } from "../../src/turn/repairs.ts";

const read = (entry) => readModels({ MODELS: { " Name ": entry } }).get("name");

test.each([
  ["qwen", { model: "qwen" }],
  [
    { Format: "Qwen_XML", route: " RAW" },
    { format: "qwen-xml", route: "raw" },
  ],
  [
    { opens_think: "yes", textOnly: 1, repairs: "Off" },
    { opensThink: true, textOnly: true, repairs: false },
  ],
  [{ reasoningBudget: "75 %" }, { reasoningBudget: { share: 0.75 } }],
  [
    { reasoning_budget: "500", max_tokens: "900" },
    { reasoningBudget: 500, maxTokens: 900 },
  ],
  [
    { reasoning_effort: "X-High", toolStream: "Eager" },
    { effort: "xhigh", toolStream: "eager" },
  ],
  [
    { effort: 40, tool_stream: true, thinking: null },
    { effort: 40, toolStream: true },
  ],
  [{ temperature: "0.6", sampling: { topP: 0.9 } }, { sampling: { temperature: 0.6, top_p: 0.9 } }],
  [
    { effort: "Off", keep_thoughts: "no" },
    { effort: "none", keepThoughts: false },
  ],
  [{ preserve_thinking: true }, { keepThoughts: true }],
  [{ rescuesOff: "Filler, empty-turn" }, { rescuesOff: ["empty_turn", "filler"] }],
  [{ rescuesOff: ["all"] }, { rescuesOff: [...RESCUES] }],
])("%j is read as %j", (typed, setting) => {
  expect(read(typed)).toEqual(setting);
});

test.each([
  [{ format: "klingon" }, /hermes.*format/],
  [{ effort: "lots" }, /xhigh.*effort/],
  [{ reasoningBudget: "150%" }, /reasoningBudget/],
  [{ maxTokens: 0 }, /maxTokens/],
  [{ colour: "red" }, /colour/],
  [{ top_p: 5 }, /top_p/],
  [{ dialect: "harmony" }, /dialect/],
])("%j is refused, with the field named", (typed, message) => {
  expect(() => read(typed)).toThrow(message);
});

test.each(["", true, []])("%j is no number", (temperature) => {
  expect(() => read({ temperature })).toThrow("temperature");
});
