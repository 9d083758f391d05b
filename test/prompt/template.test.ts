import { describe, expect, test, vi } from "vitest";
import { refusal } from "../../src/cli/scripted/vllm.ts";
import { chat } from "../support/chat.ts";
import { GPT_OSS, useEdge } from "../support/edge.ts";
import { answer, WEATHER } from "../support/harmony.ts";

const user = (content) => ({ role: "user", content });
const system = (content) => ({ role: "system", content });
const assistant = (content) => ({ role: "assistant", content });
const called = (id, text = '{"city":"Oslo"}') => ({
  role: "assistant",
  tool_calls: [{ id, type: "function", function: { name: "get_weather", arguments: text } }],
});
const result = (id) => ({ role: "tool", tool_call_id: id, content: "Mild." });
const IMAGE = user([{ type: "image_url", image_url: { url: "data:image/png;base64,AA" } }]);

const [KIMI, MISTRAL, QWEN38, SMOL] = [
  "moonshotai/Kimi-K2.5",
  "mistralai/Mistral-Small-4",
  "Qwen/Qwen3.8-27B",
  "HuggingFaceTB/SmolLM3-3B",
];
const R1 = "deepseek-ai/DeepSeek-R1";
const LATE_SYSTEM = "System message must be at the beginning.";
const hasLateSystem = ({ messages }) => messages.some(({ role }, at) => at > 0 && role === "system");
const printed = ({ messages, tools }) =>
  `${JSON.stringify(tools)} ${messages.map(({ content }) => content).join(" ")} assistant\n`;

const MODELS = [
  ...[KIMI, MISTRAL, QWEN38, SMOL, "house", "strict-house", "hanging", GPT_OSS].map((id) => ({ id })),
  { id: "blind-r1", root: R1 },
  { id: "blind-house" },
  { id: "forgetful", template: printed },
  {
    id: "secretly-kimi",
    template: () => "<|tool_calls_section_begin|><|tool_call_begin|>functions.f:0<|tool_call_argument_begin|>{}",
  },
  { id: "tuned", root: "/adapters/tuned", parent: GPT_OSS },
  { id: "gpt-oss-120b-Distill-Qwen3-4B", lacksHarmony: true },
  { id: "gpt-oss-distilled", lacksHarmony: true },
];

/** `/tokenize`, which refuses, fails or hangs for some of the models. */
function tokenize({ body, tokens }) {
  if (body.model === "hanging") return new Promise(() => {});
  if (body.model.startsWith("blind")) return refusal(500, "No.");
  if (["strict-house", MISTRAL].includes(body.model) && hasLateSystem(body)) return refusal(400, LATE_SYSTEM);
  return { status: 200, body: { tokens: tokens.map(({ id }) => id), token_strs: tokens.map(({ text }) => text) } };
}

const edge = useEdge({
  origin: { models: MODELS, routes: { "/tokenize": tokenize } },
  settings: {
    MODELS: JSON.stringify({
      "told-open": { model: "blind-house", opensThink: true },
      "text-house": { model: "house", textOnly: true },
      "gpt-oss-high": { model: GPT_OSS, effort: "high", sampling: { temperature: 0.2, top_p: 0.9 }, maxTokens: 100 },
      "qwen-no-think": { model: QWEN38, thinking: false },
      untouched: { model: QWEN38, repairs: false },
    }),
  },
});

/** The body that the origin gets for a request. */
async function sent(model, messages, request = {}) {
  edge.origin.play({ content: "Yes.", text: answer("Yes.") });
  expect((await chat(edge, { model, messages, ...request })).error).toBeUndefined();
  return edge.origin.asks.at(-1).body;
}

describe("a known family is sent, up front,", () => {
  test("Kimi its own call ids, however the client's repeat", async () => {
    const { messages } = await sent(KIMI, [user("Hi"), called("a"), result("a"), called("a"), result("a")]);
    const ids = messages.slice(1).map((message) => message.tool_call_id ?? message.tool_calls[0].id);
    expect(ids).toEqual([0, 0, 1, 1].map((index) => `functions.get_weather:${index}`));
  });

  test("Mistral turns that alternate, with nothing lost", async () => {
    const history = [
      system("Be brief."),
      user("One."),
      assistant(null),
      user("Two."),
      called("call_long_id"),
      system("Late."),
      result("call_long_id"),
      user("Three."),
    ];
    const body = await sent(MISTRAL, history, { chat_template_kwargs: { enable_thinking: false } });
    expect(body.messages.map(({ role, content }) => `${role}: ${content}`)).toEqual([
      "system: Be brief.",
      "user: One.\n\nTwo.",
      "assistant: ",
      "tool: Mild.\n\n<system-reminder>\nLate.\n</system-reminder>",
      "assistant: Noted.",
      "user: Three.",
    ]);
    expect(body.messages[3].tool_call_id).toMatch(/^[a-z\d]{9}$/i);
    expect(body.messages[2].tool_calls[0].id).toBe(body.messages[3].tool_call_id);
    expect(body.chat_template_kwargs).toBeUndefined();
  });

  test("SmolLM3 its past calls as text", async () => {
    const { messages } = await sent(SMOL, [user("Hi"), called("a"), result("a")]);
    expect(messages[1]).toEqual(
      assistant('<tool_call>\n{"name": "get_weather", "arguments": {"city":"Oslo"}}\n</tool_call>'),
    );
  });

  test.each([
    [QWEN38, "high", "xhigh"],
    [QWEN38, "minimal", "low"],
    [MISTRAL, "low", "high"],
    [MISTRAL, "none", "none"],
    ["house", "max", "max"],
  ])("%s an effort of %s as %s", async (model, reasoning_effort, level) => {
    expect((await sent(model, [user("Hi")], { reasoning_effort })).reasoning_effort).toBe(level);
  });
});

describe("every model is sent", () => {
  test.each([
    [{ reasoning_effort: 40 }, 40],
    [{ chat_template_kwargs: { reasoning_effort: "no_think" } }, "no_think"],
  ])("an effort that is no level, as in %j, among the template's options alone", async (request, effort) => {
    const body = await sent("house", [user("Hi")], request);
    expect([body.reasoning_effort, body.chat_template_kwargs.reasoning_effort]).toEqual([undefined, effort]);
  });

  test.each([
    ['{"city": "Os', '{"unparsed_arguments":"{\\"city\\": \\"Os"}'],
    ["{'city': 'Oslo'}", '{"city":"Oslo"}'],
    ['"{\\"city\\":\\"Oslo\\"}"', '{"city":"Oslo"}'],
    ["[1]", '{"unparsed_arguments":"[1]"}'],
  ])("past arguments %s as an object", async (written, json) => {
    const { messages } = await sent("house", [user("Hi"), called("a", written), result("a")]);
    expect(messages[1].tool_calls[0].function.arguments).toBe(json);
  });

  test("a past think block as reasoning", async () => {
    const { messages } = await sent("house", [user("Hi"), assistant("<think>\nHm.\n</think>\n\nYes."), user("Sure?")]);
    expect(messages[1]).toMatchObject({ content: "Yes.", reasoning: "Hm." });
  });
});

describe("a refusal that names its cause", () => {
  const LATE = [user("Hi"), system("Late.")];

  test.each([
    [LATE_SYSTEM, LATE, {}, hasLateSystem],
    ["house is not a multimodal model", [IMAGE], {}, ({ messages }) => Array.isArray(messages[0].content)],
    [
      "Conversation roles must alternate user/assistant/...",
      [user("Hi"), called("a"), result("a")],
      {},
      ({ messages }) => messages.some(({ role }) => role === "tool"),
    ],
    [
      "Input should be 'low', 'medium' or 'high': reasoning_effort",
      [user("Hi")],
      { reasoning_effort: "max" },
      (body) => body.reasoning_effort !== "high",
    ],
    [
      "Tool call id was abc but must be a-z, A-Z, 0-9, with a length of 9.",
      [user("Hi"), called("abc"), result("abc")],
      {},
      ({ messages }) => messages[2].tool_call_id.length !== 9,
    ],
  ])("is answered with the adapted request: %s", async (words, messages, request, isRefused) => {
    edge.origin.play(({ body }) => (isRefused(body) ? refusal(400, words) : { content: "Yes." }));
    expect(await chat(edge, { model: "house", messages, ...request })).toMatchObject({
      content: "Yes.",
      generations: 2,
    });
  });

  test("has a step of two calls sent as two steps, each with its own result", async () => {
    const both = {
      role: "assistant",
      content: "Both.",
      tool_calls: [...called("a").tool_calls, ...called("b").tool_calls],
    };
    edge.origin.play(refusal(400, "This model only supports single tool-calls at once!"), { content: "Yes." });
    await chat(edge, { model: "house", messages: [user("Hi"), both, result("b"), result("a")] });
    const steps = edge.origin.asks[1].body.messages.slice(1);
    expect(steps.map((message) => message.tool_call_id ?? message.tool_calls.map(({ id }) => id))).toEqual([
      ["a"],
      "a",
      ["b"],
      "b",
    ]);
  });

  test("is answered even if it comes as a 500", async () => {
    edge.origin.play(refusal(500, `Jinja Exception: ${LATE_SYSTEM}`), { content: "Yes." });
    expect(await chat(edge, { model: "house", messages: LATE })).toMatchObject({ content: "Yes.", repairs: [] });
    expect(hasLateSystem(edge.origin.asks[1].body)).toBe(false);
  });

  test("has a server that cannot keep special tokens asked without that", async () => {
    edge.origin.play(refusal(400, "skip_special_tokens=False is not supported for Mistral tokenizers."), {
      content: "Yes.",
    });
    expect((await chat(edge, { model: MISTRAL })).content).toBe("Yes.");
    expect(edge.origin.asks.map(({ body }) => body.skip_special_tokens)).toEqual([false, undefined]);
  });

  test("of audio leaves the images in", async () => {
    edge.origin.play(refusal(400, "At most 0 audio(s) may be provided in one prompt."), { content: "Yes." });
    await chat(edge, {
      model: "house",
      messages: [user([...IMAGE.content, { type: "input_audio", input_audio: {} }])],
    });
    expect(edge.origin.asks[1].body.messages[0].content.map(({ type }) => type)).toEqual(["image_url", "text"]);
  });

  test("is not remembered if the sample only fails in some other way", async () => {
    edge.origin.play(refusal(400, "At most 0 image(s) may be provided in one prompt."), { content: "Yes." });
    await chat(edge, { model: "blind-house", messages: [IMAGE] });
    await sent("house", [user("Hi")]);
    expect((await sent("blind-house", [IMAGE])).messages).toEqual([IMAGE]);
  });

  test("reaches the client if nothing in the request answers to it", async () => {
    edge.origin.play(refusal(400, LATE_SYSTEM));
    expect((await chat(edge, { model: "house" })).status).toBe(400);
    expect(edge.origin.asks).toHaveLength(1);
  });

  test("changes other requests only if a sample is refused too", async () => {
    for (const model of ["house", "strict-house"]) {
      edge.origin.play(refusal(400, LATE_SYSTEM), { content: "Yes." });
      await chat(edge, { model, messages: LATE });
    }
    await vi.waitFor(async () => expect(hasLateSystem(await sent("strict-house", LATE))).toBe(false));
    expect(hasLateSystem(await sent("house", LATE))).toBe(true);
  });
});

describe("the probe", () => {
  const STEP = [user("Hi"), called("a"), result("a")];

  test("finds a family that no name gives away", async () => {
    expect((await sent("secretly-kimi", STEP)).messages[2].tool_call_id).toBe("functions.get_weather:0");
  });

  test("finds a template that never prints past calls", async () => {
    expect((await sent("forgetful", STEP, { tools: [WEATHER] })).messages[1].content).toContain('"city":"Oslo"');
  });

  test.each([
    ["tuned", "/v1/completions"],
    ["gpt-oss-120b-Distill-Qwen3-4B", "/v1/chat/completions"],
    ["gpt-oss-distilled", "/v1/chat/completions"],
  ])("sends %s to %s", async (model, path) => {
    await sent(model, [user("Hi")]);
    expect(edge.origin.asks.map((ask) => ask.path)).toEqual([path]);
  });

  test.each([
    ["told-open", { reasoning: "Hm.", content: "Yes." }],
    ["blind-r1", { reasoning: "Hm.", content: "Yes." }],
    ["blind-house", { reasoning: "", content: "Hm.</think>Yes." }],
    ["hanging", { reasoning: "", content: "Hm.</think>Yes." }],
  ])("is not needed to read %s", async (model, turn) => {
    edge.origin.play({ content: "Hm.</think>Yes." });
    expect(await chat(edge, { model })).toMatchObject(turn);
  });
});

describe("a name in MODELS", () => {
  test("gives defaults and a cap, and the request's own values win", async () => {
    const body = await sent("gpt-oss-high", [user("Hi")], { top_p: 0.5, max_tokens: 500 });
    expect(body).toMatchObject({
      temperature: 0.2,
      top_p: 0.5,
      max_tokens: 100,
      prompt: expect.stringContaining("Reasoning: high"),
    });
    expect((await sent("gpt-oss-high", [user("Hi")], { reasoning_effort: "low" })).prompt).toContain("Reasoning: low");
  });

  test("turns thinking off, unless the request turns it on", async () => {
    expect((await sent("qwen-no-think", [user("Hi")])).chat_template_kwargs).toEqual({ enable_thinking: false });
    const chat_template_kwargs = { enable_thinking: true };
    expect((await sent("qwen-no-think", [user("Hi")], { chat_template_kwargs })).chat_template_kwargs).toEqual(
      chat_template_kwargs,
    );
  });

  test("says that a model reads only text", async () => {
    expect((await sent("text-house", [IMAGE])).messages[0].content).toContain("image left out");
  });

  test("turns repairs off", async () => {
    const content = `<think>Hm.</think>Yes.${" ".repeat(3000)}`;
    edge.origin.play({ content });
    expect(await chat(edge, { model: "untouched" })).toMatchObject({ content, repairs: [] });
  });
});
