// Has the proxy give every kind of reply, event and error, and names the SDK type that each must fit.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { importSource } from "../../scripts/import-source.mjs";
import { answer, call, GPT_OSS, preamble, think } from "../clients/rig.mjs";

const { HARMONY_TOKENS, withLogprobs } = await importSource("test/api/logprobs-play.ts");

const HELLO = [{ role: "user", content: "Hello" }];
const SCHEMA = { type: "object", properties: { text: { type: "string" } } };
const LONG = JSON.stringify({ text: Array.from({ length: 300 }, (_, word) => `word${word}`).join(" ") });
/** Longer than the time between heartbeats. */
const SILENCE_MS = 6000;

const ANSWERING = { text: think("Hm.") + answer("One two three.") };
const CALLING = { text: think("Hm.") + preamble("Looking.") + call("look", '{"text":"a"}') };
const CUSTOM = { text: call("run", '{"input":"ls"}') };
const JSON_ANSWER = ({ prompt }) => ({ text: prompt.endsWith("<|message|>") ? "{}<|return|>" : answer("{}") });

/** What the model does, whatever the API. */
const TURNS = [
  [ANSWERING],
  [CALLING],
  [{ text: call("look", LONG) }, { tool_stream: true }],
  [{ text: call("look", LONG), fault: { after: "word290", kind: "error" } }, { tool_stream: true }],
  [{ ...ANSWERING, fault: { after: "One", kind: "error" } }],
  [{ text: `${think("Hm.")}<|channel|>final<|message|>One`, finish: "length" }],
  [{ text: `${think("Hm.")}<|channel|>final<|message|>One`, finish: "content_filter" }],
  [() => ({ ...CALLING, hold: { after: '"a', until: sleep(SILENCE_MS) } }), { stream: true }],
  [() => sleep(SILENCE_MS, ANSWERING), { stream: true }],
  [{ status: 429, body: { error: { message: "Busy." } } }],
  [ANSWERING, { model: "no-such-model" }],
  [ANSWERING, { temperature: "warm" }],
];

const APIS = {
  "/v1/chat/completions": {
    types: { whole: "completion", event: "chunk", error: "openai error" },
    body: {
      messages: HELLO,
      tools: [{ type: "function", function: { name: "look", parameters: SCHEMA } }],
      stream_options: { include_usage: true },
    },
    turns: [
      [withLogprobs(HARMONY_TOKENS), { n: 2, logprobs: true, top_logprobs: 2 }],
      // OpenAI's type for a chunk has no custom call.
      [CUSTOM, { tools: [{ type: "custom", custom: { name: "run" } }], stream: false }],
    ],
  },
  "/v1/responses": {
    types: { whole: "response", event: "response event", error: "openai error" },
    body: { input: HELLO, tools: [{ type: "function", name: "look", parameters: SCHEMA }] },
    turns: [
      [
        withLogprobs(HARMONY_TOKENS),
        { top_logprobs: 2, reasoning: { effort: "high" }, metadata: { a: "b" }, temperature: 0.5 },
      ],
      [ANSWERING, { tools: [{ type: "web_search" }], reasoning: { effort: 7 } }],
      [
        CUSTOM,
        {
          tools: [{ type: "custom", name: "run" }],
          tool_choice: { type: "allowed_tools", tools: [{ type: "custom", name: "run" }] },
        },
      ],
      [
        { text: call("os__look", "{}") },
        { tools: [{ type: "namespace", name: "os", tools: [{ type: "function", name: "look" }] }] },
      ],
      [JSON_ANSWER, { tools: [], text: { format: { type: "json_schema", schema: SCHEMA } } }],
    ],
  },
  "/v1/messages": {
    types: { whole: "message", event: "message event", error: "anthropic error" },
    body: {
      messages: HELLO,
      max_tokens: 9000,
      thinking: { type: "adaptive" },
      tools: [{ name: "look", input_schema: SCHEMA }],
    },
    turns: [
      [CALLING, { thinking: null, store: false }],
      [ANSWERING, { stop_sequences: ["two"] }],
    ],
  },
};

const INPUT_ITEMS = [
  { role: "developer", content: "Be brief." },
  {
    role: "user",
    content: [
      { type: "input_text", text: "Look." },
      { type: "input_image", image_url: "data:," },
    ],
  },
  { type: "additional_tools", role: "developer", tools: [{ type: "function", name: "look" }] },
  { type: "reasoning", summary: [{ type: "summary_text", text: "Hm." }] },
  { role: "assistant", phase: "commentary", content: "Looking." },
  { type: "function_call", call_id: "a", name: "look" },
  { type: "custom_tool_call", call_id: "b", name: "run", input: "ls" },
  { type: "function_call_output", call_id: "a", output: "Nothing." },
  { type: "custom_tool_call_output", call_id: "b", output: [{ type: "input_text", text: "a.txt" }] },
];

/** Numbers keep their spelling in all but OpenAI's errors, whose type is that of the inner object. */
function sample(type, text) {
  return [type, type === "openai error" ? JSON.stringify(JSON.parse(text).error) : text];
}

async function samplesOf(response, types) {
  const text = await response.text();
  if (!response.ok) return [sample(types.error, text)];
  if (text.startsWith("{")) return [sample(types.whole, text)];
  return [...text.matchAll(/^data: (\{.*)$/gm)].flatMap(([, data]) => {
    const { type, error } = JSON.parse(data);
    // Anthropic's SDK has no type for a ping, which it drops unread.
    if (type === "ping") return [];
    const isEvent = !error || types.event === "response event";
    return [...(isEvent ? [sample(types.event, data)] : []), ...(error ? [sample(types.error, data)] : [])];
  });
}

async function otherRoutes(edge) {
  const read = async (sending) => {
    const response = await sending;
    assert.equal(response.status, 200);
    return response.text();
  };
  edge.origin.play(ANSWERING);
  const { id } = JSON.parse(await read(edge.post("/v1/responses", { model: GPT_OSS, input: INPUT_ITEMS })));
  const anthropic = { headers: { "anthropic-version": "2023-06-01" } };
  const wrongKey = { headers: { authorization: "Bearer wrong" } };
  return [
    ["response", await read(edge.request(`/v1/responses/${id}`))],
    ["item list", await read(edge.request(`/v1/responses/${id}/input_items`))],
    ["input tokens", await read(edge.post("/v1/responses/input_tokens", { model: GPT_OSS, input: HELLO }))],
    ["token count", await read(edge.post("/v1/messages/count_tokens", { model: GPT_OSS, messages: HELLO }))],
    ["openai model", await read(edge.request(`/v1/models/${GPT_OSS}`))],
    ["anthropic model", await read(edge.request(`/v1/models/${GPT_OSS}`, anthropic))],
    sample("openai error", await (await edge.post("/v1/responses", {}, wrongKey)).text()),
    sample("anthropic error", await (await edge.post("/v1/messages", {}, wrongKey)).text()),
  ];
}

/** Every sample, as `[type, JSON text]`. */
export async function gatherSamples(edge) {
  const samples = [];
  for (const [path, { types, body, turns }] of Object.entries(APIS)) {
    for (const [play, fields] of [...TURNS, ...turns]) {
      for (const stream of fields && "stream" in fields ? [fields.stream] : [false, true]) {
        edge.origin.play(play);
        samples.push(
          ...(await samplesOf(await edge.post(path, { model: GPT_OSS, ...body, ...fields, stream }), types)),
        );
      }
    }
  }
  return [...samples, ...(await otherRoutes(edge))];
}
