import { expect, test } from "vitest";
import { readSetting } from "../../src/config/settings.ts";
import { findModel } from "../../src/origin/find-model.ts";
import { readModelList } from "../../src/origin/model-list.ts";

const LISTED = [
  { id: "openai/gpt-oss-20b", contextLength: 9000 },
  { id: "openai/gpt-oss-20b", contextLength: 4000 },
  { id: "a/twin" },
  { id: "b/twin" },
];
const find = (name, MODELS) => findModel(name, LISTED, readSetting({ MODELS }, "MODELS"));

test("a model has the shortest context that any origin gives it", () => {
  expect(find("GPT-OSS-20B")).toMatchObject({
    id: "openai/gpt-oss-20b",
    format: { name: "harmony" },
    contextLength: 4000,
  });
});

test("a short name that fits two models is not guessed", () => {
  expect(find("twin")).toBeUndefined();
});

test("settings hold for a model under any of its names, over the defaults under *", () => {
  const MODELS = {
    "gpt-oss-20b": { route: "chat" },
    "*": { route: "raw", reasoningBudget: 9 },
    fast: "gpt-oss-20b",
  };
  for (const name of ["gpt-oss-20b", "openai/gpt-oss-20b", "fast"]) {
    expect(find(name, MODELS)).toMatchObject({ setting: { route: "chat", reasoningBudget: 9 } });
  }
});

test("of the patterns that fit a name the most specific wins, and none takes a served model's place", () => {
  const MODELS = { "*": "a/twin", "claude-*": "b/twin", "Claude-Haiku-*": "gpt-oss-20b", "*oss*": "a/twin" };
  const names = ["claude-haiku-4-5", "anthropic/claude-haiku-5", "claude-opus-5", "other", "gpt-oss-20b"];
  const gptOss = "openai/gpt-oss-20b";
  expect(names.map((name) => find(name, MODELS).id)).toEqual([gptOss, gptOss, "b/twin", "a/twin", gptOss]);
});

test("an alias adds its defaults to those of its model, and leaves the model's own name alone", () => {
  const MODELS = {
    "gpt-oss-*": { effort: "low", temperature: 1, top_p: 0.9 },
    careful: { model: "gpt-oss-20b", effort: "high", temperature: 0.2 },
  };
  expect(find("careful", MODELS).setting).toMatchObject({ effort: "high", sampling: { temperature: 0.2, top_p: 0.9 } });
  expect(find("gpt-oss-20b", MODELS).setting).toMatchObject({ effort: "low", sampling: { temperature: 1 } });
});

test("a model's format sets aside the one under *", () => {
  const MODELS = { "*": { format: "harmony" }, "a/twin": { format: "hermes" } };
  expect(find("a/twin", MODELS)).toMatchObject({ format: { name: "hermes" } });
  expect(find("b/twin", MODELS)).toMatchObject({ format: { name: "harmony" } });
});

test("a LoRA has its base's family and context, whatever its own name says", () => {
  const data = [
    { id: "house", root: "openai/gpt-oss-20b", parent: null, max_model_len: 9000 },
    { id: "legal", root: "/adapters/qwen-style", parent: "house" },
  ];
  const lora = findModel("legal", readModelList({ data }).models, new Map());
  expect(lora).toMatchObject({ format: { name: "harmony" }, contextLength: 9000 });
});
