import { expect, test } from "vitest";
import { readConfig } from "../../src/config/index.ts";
import { findModel } from "../../src/origin/find-model.ts";

const LISTED = [
  { id: "openai/gpt-oss-20b", contextLength: 9000 },
  { id: "openai/gpt-oss-20b", contextLength: 4000 },
  { id: "a/twin" },
  { id: "b/twin" },
];
const find = (name, MODELS) => findModel(name, LISTED, readConfig({ MODELS }).models);

test("a model has the shortest context that any origin gives it", () => {
  expect(find("GPT-OSS-20B")).toMatchObject({ id: "openai/gpt-oss-20b", dialect: "harmony", contextLength: 4000 });
});

test("a short name that fits two models is not guessed", () => {
  expect(find("twin")).toBeUndefined();
});

test("settings hold for a model under any of its names, over the defaults under *", () => {
  const MODELS = {
    "gpt-oss-20b": { dialect: "chat" },
    "*": { dialect: "harmony", reasoningBudget: 9 },
    fast: "gpt-oss-20b",
  };
  for (const name of ["gpt-oss-20b", "openai/gpt-oss-20b", "fast"]) {
    expect(find(name, MODELS)).toMatchObject({ dialect: "chat", reasoningBudget: 9 });
  }
});
