import { expect, test } from "vitest";
import { readSetting } from "../../src/config/settings.ts";
import { RESCUES } from "../../src/turn/repairs.ts";

const read = (entry) => readSetting({ MODELS: { " Name ": entry } }, "MODELS").get("name");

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

const SHAPE = {
  syntax: "envelope",
  wrapper: { open: "<act>", close: "</act>" },
  keys: { name: "verb", arguments: "with" },
};

test("a format may be described in place, and white space that is left out is none", () => {
  const format = { think: { open: "<hm>", close: "</hm>" }, calls: [SHAPE], stopTokens: ["<over>"] };
  expect(read({ format }).format).toEqual({ ...format, think: { ...format.think, afterOpen: "", afterClose: "" } });
});

test("a description may extend a built-in format, however its name is typed", () => {
  const format = { extends: "Qwen_XML", stopTokens: ["<over>"] };
  expect(read({ format }).format).toEqual({ ...format, extends: "qwen-xml" });
});

test.each([
  [{ extends: "klingon" }, /hermes.*format\.extends/s],
  [{ extends: "harmony" }, /hermes.*format\.extends/s],
  [{ calls: [{ ...SHAPE, keys: { name: "verb" } }] }, /both name and arguments/],
  [{ template: { callId: "nine-chars" } }, /nine-characters.*callId/s],
  [{ stopToken: ["<over>"] }, /stopToken\b/],
  [{ stopTokens: "<over>" }, /format\.stopTokens/],
  [{ stopTokens: [" "] }, /white space.*format\.stopTokens\W0/s],
  [{ think: { open: "<hm>" } }, /format\.think\.close/],
  [{ template: { efforts: ["lots"] } }, /format\.template\.efforts/],
  [{ template: { adaptations: ["shout"] } }, /system-first.*format\.template\.adaptations/s],
  [{ messages: { start: "<a>", end: "<b>", callHeader: "to" } }, /\{name\}.*format\.messages\.callHeader/s],
  [{ calls: [{ syntax: "yaml" }] }, /format\.calls\W0\W+syntax/],
  [{ calls: [{ ...SHAPE, wrapper: { open: "", close: "" } }] }, /format\.calls\W0\W+wrapper\.open/],
  [
    { calls: [{ syntax: "named", open: "<a>", end: "", close: "", arguments: { syntax: "quoted" } }] },
    /arguments\.quote/,
  ],
])("the description %j is refused, with the field named", (format, message) => {
  expect(() => read({ format })).toThrow(message);
});
