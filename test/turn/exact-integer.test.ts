import { describe, expect, test } from "vitest";
import { GPT_OSS, QWEN, useEdge } from "../support/edge.ts";
import { answer, call } from "../support/harmony.ts";

// A double would round each of these.
const PAST = "1234567890123456789";
const CHOICE = "-2234567890123456789";
const SEED = "3234567890123456789";

const rendered = [];
function tokenize({ raw, tokens }) {
  rendered.push(raw);
  return { status: 200, body: { tokens: tokens.map(({ id }) => id), token_strs: tokens.map(({ text }) => text) } };
}

const edge = useEdge({
  settings: { MODELS: JSON.stringify({ raw: { model: QWEN, route: "raw" } }) },
  origin: { ownedBy: "vllm", routes: { "/tokenize": tokenize } },
});

/** Sends each string of 19 digits as a number. */
async function post(path, request) {
  const body = JSON.stringify(request).replace(/"(-?\d{19})"/g, "$1");
  const response = await edge.request(path, { method: "POST", body });
  const text = await response.text();
  expect(response.status, text).toBe(200);
  return text;
}

const seedOf = ({ raw }) => /"seed":(\d+)/.exec(raw)?.[1];

const question = { role: "user", content: "Close it." };
// Harmony prints an integer's default, but not its enum, which only the grammar has.
const parameters = { type: "object", properties: { id: { type: "integer", enum: [CHOICE], default: CHOICE } } };
const past = { name: "close", arguments: `{"id":${PAST}}` };

const CHAT = {
  seed: SEED,
  tools: [{ type: "function", function: { name: "close", parameters, strict: true } }],
  messages: [
    question,
    { role: "assistant", tool_calls: [{ id: "c", type: "function", function: past }] },
    { role: "tool", tool_call_id: "c", content: "Done." },
  ],
};

const RESPONSES = {
  seed: SEED,
  tools: [{ type: "function", name: "close", parameters, strict: true }],
  input: [
    question,
    { type: "function_call", call_id: "c", ...past },
    { type: "function_call_output", call_id: "c", output: "Done." },
  ],
};

/** This API has no seed. */
const MESSAGES = {
  tools: [{ name: "close", input_schema: parameters, strict: true }],
  messages: [
    question,
    { role: "assistant", content: [{ type: "tool_use", id: "c", name: "close", input: { id: PAST } }] },
    { role: "user", content: [{ type: "tool_result", tool_use_id: "c", content: "Done." }] },
  ],
};

describe.each([
  ["/v1/chat/completions", CHAT],
  ["/v1/responses", RESPONSES],
  ["/v1/messages", MESSAGES],
])("through %s", (path, request) => {
  test.each([
    ["the proxy's own prompt", GPT_OSS, ({ prompt }) => prompt],
    ["the chat route", QWEN, ({ raw }) => raw],
    ["the origin's template", "raw", () => rendered.findLast((raw) => raw.includes(question.content))],
  ])("a past call, a schema and the seed reach %s with every digit", async (_, model, shownIn) => {
    rendered.length = 0;
    edge.origin.play({ text: model === GPT_OSS ? answer("Ok.") : "Ok.<|im_end|>", content: "Ok." });
    await post(path, { ...request, model });
    const [ask] = edge.origin.asks;
    expect(shownIn(ask)).toContain(PAST);
    expect(shownIn(ask)).toContain(model === GPT_OSS ? `default: ${CHOICE}` : `"enum":[${CHOICE}]`);
    expect(seedOf(ask)).toBe(request.seed);
  });

  test("the grammar for a second try at a call has the enum with every digit", async () => {
    edge.origin.play({ text: call("close", '{"id":1}') }, { text: `{"id":${CHOICE}}` });
    await post(path, { ...request, model: GPT_OSS });
    expect(edge.origin.asks[1].raw.split('"structured_outputs"')[1]).toContain(`[${CHOICE}]`);
  });

  test("a call that takes the enum's value is valid", async () => {
    edge.origin.play({ text: call("close", `{"id":${CHOICE}}`) });
    expect(await post(path, { ...request, model: GPT_OSS })).toContain(CHOICE);
    expect(edge.origin.asks).toHaveLength(1);
  });
});

test("each choice has the next seed", async () => {
  edge.origin.play({ content: "Ok." });
  await post("/v1/chat/completions", { model: QWEN, messages: [question], n: 2, seed: SEED });
  expect(edge.origin.asks.map(seedOf).sort()).toEqual([SEED, String(BigInt(SEED) + 1n)]);
});

test("a request that passes through keeps its seed", async () => {
  edge.origin.play({ text: "Ok." });
  await post("/v1/completions", { model: QWEN, prompt: "Hi", seed: SEED });
  expect(seedOf(edge.origin.asks[0])).toBe(SEED);
});
