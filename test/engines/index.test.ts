import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { refusal } from "../../src/cli/scripted/vllm.ts";
import { ENGINES, engineOf } from "../../src/engines/index.ts";
import { textOfTokens } from "../../src/engines/token-text.ts";
import { logprobsOf } from "../../src/engines/wire.ts";
import { readModelList } from "../../src/origin/model-list.ts";
import { TurnError } from "../../src/turn/error.ts";
import { chat } from "../support/chat.ts";
import { forThisTest, startEdge } from "../support/edge.ts";
import { answer, WEATHER } from "../support/harmony.ts";
import { HERMES, hermesCall, templateOrigin } from "../support/template-model.ts";

const engine = (owned_by) => engineOf([{ id: "m", owned_by }]);
const recorded = (path) => JSON.parse(readFileSync(new URL(`../recordings/${path}`, import.meta.url), "utf8"));

/** Answers a helper's posts from a table, and keeps their bodies. */
function helper(answers) {
  const bodies = [];
  const post = async (path, body) => {
    bodies.push(JSON.parse(JSON.stringify(body)));
    return answers[path]?.(body);
  };
  return { post, bodies };
}

test.each([
  ["vLLM", [{ id: "m", owned_by: "vllm" }]],
  ["vLLM", [{ id: "m", owned_by: "vllm-frontend-rs" }]],
  ["Dynamo", [{ id: "m", owned_by: "nvidia" }]],
  ["SGLang", [{ id: "m", owned_by: "sglang" }]],
  ["llama.cpp", [{ id: "m", owned_by: "llamacpp" }]],
  [
    "Ollama",
    [
      { id: "gpt-oss:20b", owned_by: "library" },
      { id: "hf.co/ann/tuned:Q4", owned_by: "ann" },
    ],
  ],
  ["OpenAI-compatible", [{ id: "openai/gpt-oss-20b", owned_by: "openai" }]],
  [
    "OpenAI-compatible",
    [
      { id: "a", owned_by: "vllm" },
      { id: "b", owned_by: "sglang" },
    ],
  ],
  ["unnamed", [{ id: "m" }]],
  ["unnamed", []],
])("%s is known by %j", (name, entries) => {
  expect(engineOf(entries).name).toBe(name);
});

test("gpt-oss works on Dynamo, which refuses vLLM's own fields", async () => {
  const edge = await forThisTest(startEdge({ origin: { ownedBy: "nvidia", tokenize: false } }));
  const unknown = ["add_special_tokens", "spaces_between_special_tokens", "return_token_ids", "stream_interval"];
  edge.origin.play(({ body }) =>
    unknown.some((field) => field in body) ? refusal(400, "Unsupported parameter(s)") : { text: answer("Yes.") },
  );
  expect(await chat(edge)).toMatchObject({ content: "Yes.", repairs: [] });
  expect(edge.origin.asks).toHaveLength(1);
});

test("on vLLM's Rust front end, the proxy parses calls itself if the server has no parser for them", async () => {
  const sample = ({ body }) =>
    body.tool_choice === "auto" ? refusal(400, "tool parsing is disabled") : { content: "Hi" };
  const origin = { ...templateOrigin({ house: HERMES }), ownedBy: "vllm-frontend-rs", sample };
  const edge = await forThisTest(startEdge({ origin }));
  edge.origin.play({ text: `${hermesCall("get_weather", '{"city": "Oslo"}')}<|im_end|>` });
  const reply = await chat(edge, { model: "house", tools: [WEATHER] });
  expect(reply).toMatchObject({ calls: [{ name: "get_weather" }], generations: 1 });
  expect(edge.origin.asks.map(({ path }) => path)).toEqual(["/v1/completions"]);
});

test("llama.cpp's recorded list gives its context", () => {
  expect(readModelList(recorded("llama/models.json")).models[0].contextLength).toBe(4096);
});

test("only Ollama takes no raw prompt, and only vLLM an interval", () => {
  expect(ENGINES.filter(({ rawRequest }) => !rawRequest).map(({ name }) => name)).toEqual(["Ollama"]);
  expect(ENGINES.filter(({ streamInterval }) => streamInterval).map(({ name }) => name)).toEqual(["vLLM", "vLLM"]);
});

describe("a raw request", () => {
  const grammar = { type: "object" };
  const completion = { prompt: "p", maxTokens: 9, stopIds: [1], specialTokens: ["<|call|>"], grammar };
  const bodyFor = (owner, fields = {}) => engine(owner).rawRequest({ ...completion, fields }).body;
  const vllmGrammar = { guided_json: grammar, structured_outputs: { json: grammar } };

  test.each([
    ["vllm", vllmGrammar],
    [undefined, vllmGrammar],
    ["nvidia", { guided_json: grammar }],
    ["sglang", { json_schema: '{"type":"object"}' }],
    ["llamacpp", { json_schema: grammar }],
    ["tensorrt_llm", { response_format: { type: "json_schema", json_schema: { name: "output", schema: grammar } } }],
  ])("to %s has that server's grammar fields and no other's", (owner, wanted) => {
    const { guided_json, structured_outputs, json_schema, response_format } = bodyFor(owner);
    expect({ guided_json, structured_outputs, json_schema, response_format }).toEqual(wanted);
  });

  test("keeps a client's stop ids beside the format's", () => {
    expect(bodyFor("vllm", { stop_token_ids: [2, 1] }).stop_token_ids).toEqual([1, 2]);
  });

  test("to llama.cpp names the tokens to show, and its own penalty", () => {
    const body = bodyFor("llamacpp", { repetition_penalty: 1.2 });
    expect(body).toMatchObject({ preserved_tokens: ["<|call|>"], repeat_penalty: 1.2 });
  });
});

test.each([
  ["vllm", recorded("vllm/0.35.0/prompt-too-long.json").error.message],
  ["llamacpp", recorded("llama/parsers-on-overflow.json").error.message],
  ["sglang", "The input (50 tokens) is longer than the model's context length (40 tokens)."],
])("the overflow of %s is known from it, through a gateway, and from a server with no name", (owner, said) => {
  for (const name of [owner, "gateway", undefined]) {
    expect(engine(name).isOverflow(said)).toBe(true);
    expect(engine(name).isOverflow("top_k must be at least 1")).toBe(false);
  }
});

test.each([
  [["<|im_start|>", "assistant", "Ċ", "<think>", "ĊĊ"], "<|im_start|>assistant\n<think>\n\n"],
  [["<｜end▁of▁sentence｜>", "ĠcafÃ©", "ĠðŁĮ", "§"], "<｜end▁of▁sentence｜> café 🌧"],
  [["[INST]", "▁café", "<0x0A>", "<｜end▁of▁sentence｜>"], "[INST] café\n<｜end▁of▁sentence｜>"],
])("the tokens %j are the text %j", (spellings, text) => {
  expect(textOfTokens(spellings)).toBe(text);
});

describe("rendering", () => {
  const request = { model: "m", messages: [] };
  const rendered = { ids: [5, 6], ending: "<think>\n" };

  test("on vLLM gives the effort among the template's options, unless they are refused", async () => {
    const refuse = () => Promise.reject(new TurnError("invalid_request", "No options are taken."));
    const { post, bodies } = helper({
      "/tokenize": (body) => (body.chat_template_kwargs ? refuse() : { tokens: [5, 6], token_strs: ["<think>", "Ċ"] }),
    });
    expect(await engine("vllm").render(post, { ...request, reasoning_effort: "high" })).toMatchObject(rendered);
    expect(bodies.map((body) => body.chat_template_kwargs)).toEqual([{ reasoning_effort: "high" }, undefined]);
  });

  test("on vLLM asks for the spellings of only the end of a huge prompt", async () => {
    const { post, bodies } = helper({
      "/tokenize": () => ({ tokens: [5, 6] }),
      "/detokenize": () => ({ prompt: "<think>\n" }),
    });
    const messages = [{ role: "user", content: "x".repeat(2_000_000) }];
    expect(await engine("vllm").render(post, { ...request, messages })).toEqual(rendered);
    expect(bodies[0].return_token_strs).toBe(false);
  });

  test("on vLLM has a huge prompt spelled after all, where a gateway passes no /detokenize", async () => {
    const { post } = helper({
      "/tokenize": (body) => ({ tokens: [5, 6], token_strs: body.return_token_strs ? ["<think>", "\n"] : null }),
      "/detokenize": () => Promise.reject(new Error("Not found.")),
    });
    const messages = [{ role: "user", content: "x".repeat(40_000) }];
    expect(await engine("vllm").render(post, { ...request, messages })).toMatchObject(rendered);
  });

  test("on SGLang turns the ids back into text, with special tokens", async () => {
    const { post } = helper({
      "/tokenize": () => ({ tokens: [5, 6] }),
      "/detokenize": (body) => ({ text: body.skip_special_tokens === false ? "<think>\n" : "\n" }),
    });
    expect(await engine("sglang").render(post, request)).toEqual(rendered);
  });

  test("on llama.cpp adds the start token that its text lacks", async () => {
    const { post } = helper({
      "/apply-template": () => ({ prompt: "<think>\n" }),
      "/tokenize": (body) => ({ tokens: body.add_special ? [5, 6] : [6] }),
    });
    expect(await engine("llamacpp").render(post, request)).toEqual(rendered);
  });

  test.each(["vllm", "sglang", "llamacpp"])("on %s gives nothing for an answer of the wrong shape", async (owner) => {
    expect(await engine(owner).render(async () => ({ tokens: ["a"], prompt: "p" }), request)).toBeUndefined();
  });
});

test("both shapes of log probabilities give the same tokens", () => {
  const entry = (token, logprob) => ({ token, logprob, bytes: [...Buffer.from(token)] });
  const wanted = [{ ...entry("é", -2), top_logprobs: [entry("a", -1), entry("é", -2)] }];
  const lists = { tokens: ["é"], token_logprobs: [-2], top_logprobs: [{ é: -2, a: -1 }] };
  expect(logprobsOf({ logprobs: lists })).toEqual(wanted);
  expect(logprobsOf({ logprobs: { content: wanted } })).toEqual(wanted);
  expect(logprobsOf({ logprobs: null })).toEqual([]);
});
