import { describe, expect, test } from "vitest";
import { answer } from "../support/harmony.ts";
import { messagesTurnOf, playTurn } from "../support/in-process.ts";
import { seenIn } from "../support/job.ts";

const GEMMA = "google/gemma-4-31B-it";
const DEEPSEEK = "deepseek-ai/DeepSeek-V3.2";
const HY3 = "tencent/Hy3";
const QWEN = "Qwen/Qwen3-8B";
const [GLM52, GLM53] = ["zai-org/GLM-5.2", "zai-org/GLM-5.3"];
const ADAPTIVE = { type: "adaptive" };
const YES = { content: "Yes.", text: answer("Yes.") };

/** The options that a model's template is given, among which vLLM puts the effort. */
async function optionsFor(model, request, { entry = {}, read } = {}) {
  const setup = { origin: { models: [{ id: model }] }, settings: { MODELS: { [model]: entry } }, read };
  const [{ body }] = (await playTurn({ model, ...request }, [YES], setup)).asks;
  return { ...(body.reasoning_effort && { reasoning_effort: body.reasoning_effort }), ...body.chat_template_kwargs };
}

const onMessages = (model, request, entry) =>
  optionsFor(model, { max_tokens: 4096, ...request }, { entry, read: messagesTurnOf });

describe("on Messages", () => {
  describe.each([
    [GEMMA, { enable_thinking: true }],
    [DEEPSEEK, { thinking: true }],
    [HY3, { reasoning_effort: "high" }],
    ["house", { enable_thinking: true, thinking: true }],
  ])("%s, which may not think unasked,", (model, on) => {
    test.each([{ type: "enabled", budget_tokens: 2000 }, ADAPTIVE])("is turned on by %j", async (thinking) => {
      expect(await onMessages(model, { thinking })).toMatchObject(on);
    });

    test("is left to its default by a request that says nothing", async () => {
      expect(await onMessages(model, {})).toEqual({});
    });

    test.each([{ thinking: false }, { effort: "none" }])("is turned on though MODELS has %j", async (entry) => {
      expect(await onMessages(model, { thinking: ADAPTIVE }, entry)).toMatchObject(on);
    });
  });

  test("Hy3 thinks at the effort that is asked for", async () => {
    const request = { thinking: ADAPTIVE, output_config: { effort: "low" } };
    expect(await onMessages(HY3, request)).toEqual({ reasoning_effort: "low" });
  });

  test.each([
    [{ max_tokens: 64 }, false],
    [{ max_tokens: 1023 }, false],
    [{ max_tokens: 1024 }, undefined],
    [{ max_tokens: 64, output_config: { effort: "high" } }, false],
    [{ max_tokens: 64, thinking: ADAPTIVE }, true],
    [{ max_tokens: 64, chat_template_kwargs: { enable_thinking: true } }, true],
    [{ thinking: { type: "disabled" } }, false],
    [{ thinking: ADAPTIVE, chat_template_kwargs: { enable_thinking: false } }, false],
  ])("%j sets the switch to %s", async (request, expected) => {
    expect((await onMessages(QWEN, request)).enable_thinking).toBe(expected);
  });

  test.each([{ thinking: true }, { effort: "high" }])(
    "a small limit turns thinking off though MODELS has %j",
    async (entry) => {
      expect((await onMessages(QWEN, { max_tokens: 64 }, entry)).enable_thinking).toBe(false);
    },
  );

  test.each([
    [64, "Reasoning: low"],
    [1024, "Reasoning: medium"],
  ])("gpt-oss with a limit of %i is told %j", async (max_tokens, line) => {
    expect((await playTurn({ max_tokens }, [YES], { read: messagesTurnOf })).asks[0].prompt).toContain(line);
  });

  test.each([
    [64, "<|start|>assistant<|channel|>final<|message|>"],
    [1024, "<|end|><|start|>assistant"],
  ])("gpt-oss with a limit of %i begins after %j", async (max_tokens, ending) => {
    const { asks } = await playTurn({ max_tokens }, [{ text: "Yes.<|return|>" }, YES], { read: messagesTurnOf });
    expect(asks[0].prompt.slice(-ending.length)).toBe(ending);
  });

  test("a template that always opens a thought has it closed, in one generation", async () => {
    const origin = { ownedBy: "vllm", models: [{ id: GLM53, template: () => "<|user|>Hello<|assistant|><think>" }] };
    const request = { model: GLM53, max_tokens: 64 };
    const { asks, content, repairs } = await playTurn(request, [{ text: "Yes." }], { origin, read: messagesTurnOf });
    expect(asks.map(seenIn)).toEqual(["<|user|>Hello<|assistant|><think></think>"]);
    expect({ content, repairs }).toEqual({ content: "Yes.", repairs: [] });
  });
});

test("on Chat a small limit leaves thinking to the template", async () => {
  expect(await optionsFor(QWEN, { max_tokens: 64 })).toEqual({});
});

test("an effort alone sends no guessed switch to an unknown model", async () => {
  expect(await optionsFor("house", { reasoning_effort: "high" })).toEqual({ reasoning_effort: "high" });
});

describe.each([QWEN, DEEPSEEK, HY3, GLM52, GLM53, "house"])("to %s", (model) => {
  test.each(["off", "OFF", "disabled"])("an effort of %j is none", async (reasoning_effort) => {
    expect(await optionsFor(model, { reasoning_effort })).toEqual(
      await optionsFor(model, { reasoning_effort: "none" }),
    );
  });
});

test.each([
  [{ reasoning_effort: "off" }, {}],
  [{}, { effort: "off" }],
])("thinking is turned off by the request %j with the entry %j", async (request, entry) => {
  expect((await optionsFor(QWEN, request, { entry })).enable_thinking).toBe(false);
});

test.each([
  [GLM52, "low", "high"],
  [GLM52, "medium", "high"],
  [GLM52, "high", "high"],
  [GLM52, "max", "max"],
  [GLM53, "none", "low"],
  [GLM53, "minimal", "low"],
  [GLM53, "low", "low"],
  [GLM53, "medium", "high"],
  [GLM53, "high", "high"],
  [GLM53, "max", "max"],
])("%s is sent an effort of %s as %s", async (model, reasoning_effort, level) => {
  expect((await optionsFor(model, { reasoning_effort })).reasoning_effort).toBe(level);
});

test("GLM-5.2 can be told not to think, and GLM-5.3 has no such switch", async () => {
  expect((await optionsFor(GLM52, { reasoning_effort: "none" })).enable_thinking).toBe(false);
  expect(await optionsFor(GLM53, { reasoning_effort: "none" })).toEqual({ reasoning_effort: "low" });
});
