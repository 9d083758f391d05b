// What the proxy assumes of llama.cpp, tried on the real server with a real model. Each check throws if it fails.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { askChat, eventsOf } from "../vllm/ask-chat.mjs";
import { asksForSample } from "../vllm/samples.mjs";
import { call, object } from "../vllm/turns.mjs";
import { CONTEXT } from "./start-llama.mjs";

const PATIENCE_MS = 900_000;
/** Longer than the proxy waits for a sample. */
const SAMPLE_MS = 25_000;
const MAX_SAMPLINGS = 5;
const NO_THINKING = { chat_template_kwargs: { enable_thinking: false } };

/** SmolLM3's template leaves out its own long instructions if it is given any, which spares a CPU most of each prompt. */
const asking = (content) => [
  { role: "system", content: "Reason inside <think> tags first." },
  { role: "user", content },
];

async function ask({ proxy, relay, model }, request, fault) {
  relay.play(fault);
  const body = { model, temperature: 0, max_tokens: 80, stream: true, ...request };
  const reply = await askChat(proxy.url, body, AbortSignal.timeout(PATIENCE_MS));
  const requests = relay.exchanges
    .filter((exchange) => exchange.path.endsWith("/completions") && !asksForSample(exchange))
    .map(({ path, sent, reply: stream }) => ({ path, sent: JSON.parse(sent), received: eventsOf(stream) }));
  return { ...reply, turn: reply.turns?.[0], requests };
}

/**
 * Sends short turns until the proxy has all its samples. On a CPU they outlast a turn's wait for them, and on a server
 * with one slot they would then delay the checks' requests and take their place in the cache.
 */
export async function finishSampling(rig) {
  const isAnswered = ({ status, reply }) => status >= 400 || reply.includes("[DONE]");
  const areAnswered = () => rig.relay.exchanges.filter(asksForSample).every(isAnswered);
  for (let tries = 0; tries < MAX_SAMPLINGS; tries++) {
    await ask(rig, { messages: asking("Hello."), max_tokens: 2, ...NO_THINKING });
    const deadline = Date.now() + SAMPLE_MS;
    do await sleep(1000);
    while (!areAnswered() && Date.now() < deadline);
    if (areAnswered()) return;
  }
  throw new Error("The server is too slow to answer the proxy's samples.");
}

/** The last request was raw, and the server found the first request's prompt in its cache. */
function expectCachedFollowUp({ error, requests, usage, turn }) {
  assert.ifError(error);
  const { path, received } = requests.at(-1);
  assert.equal(path, "/v1/completions", `request ${requests.length} was not raw, and gave ${JSON.stringify(turn)}`);
  const { cache_n: cached } = received.at(-1).timings;
  assert.ok(cached >= usage.prompt_tokens, `${cached} tokens were cached, of a prompt of ${usage.prompt_tokens}`);
}

const COUNTING = { messages: asking("Write the Norwegian words for 1 to 7, then a rain emoji."), ...NO_THINKING };

const PDF = { type: "file", file: { file_data: "data:application/pdf;base64,JVBERi0xLjQK" } };
const EMPTY = { role: "assistant", content: "" };
const LONG_TEXT = object({ text: { type: "string", minLength: 5000 } });
/** Requests that the server alone refuses. */
const REFUSED = {
  "a PDF": { messages: asking([{ type: "text", text: "Say hello." }, PDF]) },
  "empty turns at the end": { messages: [...asking("Say hello."), EMPTY, EMPTY] },
  "a bound too large for its grammar": {
    messages: asking("Say hello."),
    response_format: { type: "json_schema", json_schema: { name: "form", schema: LONG_TEXT } },
  },
};

export const ENGINE_CHECKS = {
  async "what the server alone refuses is served"(rig) {
    for (const [name, fields] of Object.entries(REFUSED)) {
      const request = { ...fields, ...NO_THINKING, max_tokens: 12 };
      const alone = await ask({ ...rig, proxy: { url: rig.url } }, request);
      assert.equal(alone.error?.status, 400, `the server alone took ${name}`);
      const { error, turn } = await ask(rig, request);
      assert.ifError(error);
      assert.ok(turn.content.trim(), `there is no answer after ${name}`);
    }
  },

  async "the context's length is listed"({ proxy }) {
    const { data } = await (await fetch(`${proxy.url}/v1/models`)).json();
    assert.equal(data[0].max_model_len, CONTEXT);
  },

  async "an overflow is named"(rig) {
    const { error } = await ask(rig, { messages: asking("7".repeat(4 * CONTEXT)) });
    assert.equal(error?.status, 400);
    assert.match(error.text, /context_length_exceeded/);
  },

  async "a good turn takes the chat route once, and a broken one comes out the same"(rig) {
    const whole = await ask(rig, COUNTING);
    assert.ifError(whole.error);
    assert.deepEqual(
      whole.requests.map(({ path }) => path),
      ["/v1/chat/completions"],
    );
    assert.ok(whole.requests[0].sent.timings_per_token, "the server was not taken for llama.cpp");
    const afterTokens = Math.floor(whole.usage.completion_tokens / 2);
    const broken = await ask(rig, COUNTING, { kind: "end", afterTokens });
    expectCachedFollowUp(broken);
    assert.deepEqual(broken.report.repairs, ["failover"]);
    assert.deepEqual(broken.turn, whole.turn);
    assert.equal(broken.usage.completion_tokens, whole.usage.completion_tokens);
  },

  async "a budget ends the thinking, and the answer follows from it"(rig) {
    const reply = await ask(rig, { messages: asking("What is 17 + 25?"), thinking_token_budget: 16, max_tokens: 48 });
    expectCachedFollowUp(reply);
    assert.ok(reply.report.repairs.includes("reasoning_budget"));
    assert.ok(reply.turn.reasoning.trim(), "there is no reasoning");
    assert.match(reply.turn.content, /42/);
    assert.doesNotMatch(reply.turn.content, /think>/);
  },

  // The template shows no schema for an answer, so only a grammar can lead the model to this one.
  async "a JSON answer is held to its grammar"(rig) {
    const schema = object({ zq: { type: "string", enum: ["kx"] } });
    const response_format = { type: "json_schema", json_schema: { name: "form", schema } };
    const reply = await ask(rig, { messages: asking("Say hello."), response_format, thinking_token_budget: 8 });
    expectCachedFollowUp(reply);
    assert.deepEqual(JSON.parse(reply.turn.content), { zq: "kx" });
  },

  async "a named tool is called"(rig) {
    const tools = [{ type: "function", function: { name: "pick", parameters: object({ zq: { enum: ["kx"] } }) } }];
    const tool_choice = { type: "function", function: { name: "pick" } };
    const reply = await ask(rig, { messages: asking("Say hello."), tools, tool_choice, thinking_token_budget: 8 });
    expectCachedFollowUp(reply);
    const calls = reply.turn.tool_calls.map((made) => call(made.name, JSON.parse(made.arguments)));
    assert.deepEqual(calls, [call("pick", { zq: "kx" })]);
  },
};
