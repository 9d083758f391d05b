// The three encoders, given a turn's events directly, so that each test says exactly how they fall into batches.
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { createChatCompletion } from "../../src/api/chat/index.ts";
import { createMessage } from "../../src/api/messages/index.ts";
import { createResponse } from "../../src/api/responses/index.ts";
import { Outbox } from "../../src/generate/outbox.ts";
import { TurnError } from "../../src/turn/error.ts";
import { eventsOf, HELLO } from "../support/chat.ts";

beforeAll(() => vi.stubGlobal("IdentityTransformStream", TransformStream));
afterAll(() => vi.unstubAllGlobals());

const finish = (reason, more) => ({
  type: "finish",
  reason,
  usage: { input: 1, cached: 0, output: 1, reasoning: 0 },
  report: { repairs: [], generations: 1 },
  ...more,
});
const open =
  (id, name = "write") =>
  (outbox) =>
    outbox.openCall(id, name);
const delta = (text) => (outbox) => outbox.writeCall(text);
const close =
  (id, text, name = "write") =>
  (outbox) =>
    outbox.closeCall({ id, name, arguments: text });
const token = (text) => ({ token: text, logprob: -1, bytes: [...Buffer.from(text)], top_logprobs: [] });

/** Runs a handler on these batches, of which an error is thrown. Gives the reply, the turn and what was stored. */
async function play(handler, body, batches, ...rest) {
  const seen = { stored: [] };
  const services = {
    run: (turn) => async (sink) => {
      seen.turn = turn;
      const outbox = new Outbox(sink);
      for (const batch of [[{ type: "start" }], ...batches]) {
        if (batch instanceof Error) throw batch;
        for (const event of batch) typeof event === "function" ? event(outbox) : outbox.add(event);
        await outbox.send();
      }
    },
    store: { write: async (records) => void seen.stored.push(...records) },
    holds() {},
    stop() {},
    waitUntil() {},
  };
  const text = await (await handler({ model: "m", ...body }, services, ...rest)).text();
  return { ...seen, reply: body.stream ? eventsOf(text) : JSON.parse(text) };
}

const chat = (body, batches) => play(createChatCompletion, { messages: HELLO, ...body }, batches);
const responses = (body, batches) => play(createResponse, { input: HELLO, ...body }, batches);
const messages = (body, batches, betas) => play(createMessage, { messages: HELLO, ...body }, batches, betas);
const STREAM = { stream: true };
const callsIn = (chunks) => chunks.flatMap((chunk) => chunk.choices?.[0].delta.tool_calls ?? []);

describe("a streamed call, and then a whole one", () => {
  const batches = [
    [open("a"), delta('{"text":'), delta('"One')],
    [delta(' two"')],
    [delta("}"), close("a", '{"text":"One two"}')],
    [open("b"), delta("{}"), close("b", "{}"), finish("tool_calls")],
  ];

  test("on Chat", async () => {
    expect(callsIn((await chat(STREAM, batches)).reply)).toEqual([
      { index: 0, id: "a", type: "function", function: { name: "write", arguments: '{"text":"One' } },
      { index: 0, function: { arguments: ' two"' } },
      { index: 0, function: { arguments: "}" } },
      { index: 1, id: "b", type: "function", function: { name: "write", arguments: "{}" } },
    ]);
  });

  test("on Responses", async () => {
    const { reply } = await responses(STREAM, batches);
    const shown = reply.slice(2, -1).map((event) => [event.output_index, event.item?.status ?? event.delta ?? "done"]);
    expect(shown.join(" ")).toBe(
      '0,in_progress 0,{"text":"One 0, two" 0,} 0,done 0,completed 1,in_progress 1,{} 1,done 1,completed',
    );
    expect(reply.at(-1).response.output).toMatchObject([{ arguments: '{"text":"One two"}' }, { call_id: "b" }]);
  });

  test("on Messages", async () => {
    const { reply } = await messages(STREAM, batches);
    const shown = reply.slice(1, -2).map((event) => event.content_block?.id ?? event.delta?.partial_json ?? "stop");
    expect(shown).toEqual(["a", '{"text":"One', ' two"', "}", "stop", "b", "{}", "stop"]);
  });
});

describe("a turn that fails with a call open", () => {
  const batches = [[open("a"), delta('{"text":"One')], new TurnError("broken_turn", "Cut.")];

  test("has no finish_reason on Chat", async () => {
    const { reply } = await chat(STREAM, batches);
    expect(reply.map((chunk) => chunk.error?.code ?? chunk.choices[0].finish_reason)).toEqual([
      null,
      null,
      "broken_turn",
    ]);
  });

  test("has no done event, no output and no record on Responses", async () => {
    const { reply, stored } = await responses(STREAM, batches);
    expect(reply.slice(3).map(({ type }) => type)).toEqual([
      "response.function_call_arguments.delta",
      "error",
      "response.failed",
    ]);
    expect(reply.at(-1).response).toMatchObject({ output: [], store: false });
    expect(stored).toEqual([]);
  });

  test("never stops its block on Messages", async () => {
    const { reply } = await messages(STREAM, batches);
    expect(reply.slice(1).map(({ type }) => type)).toEqual(["content_block_start", "content_block_delta", "error"]);
  });
});

test("a custom call streams as its bare text, wherever its arguments are split", async () => {
  const input = 'a "b"\n\\é';
  const text = JSON.stringify({ input });
  const batches = [[open("a")], ...[...text].map((char) => [delta(char)]), [close("a", text), finish("tool_calls")]];
  const parts = callsIn(
    (await chat({ ...STREAM, tools: [{ type: "custom", custom: { name: "write" } }] }, batches)).reply,
  );
  expect(parts[0]).toMatchObject({ id: "a", type: "custom", custom: { name: "write" } });
  expect(parts.slice(1).map(({ custom }) => custom.input)).toEqual([...input]);
  const { reply } = await responses({ ...STREAM, tools: [{ type: "custom", name: "write" }] }, batches);
  expect(reply.flatMap((event) => event.delta ?? [])).toEqual([...input]);
});

describe("log probabilities", () => {
  const tokens = ["Yes", ",", " so"].map(token);
  const batches = [
    [{ type: "text", text: "Yes,", tokens: tokens.slice(0, 2) }],
    [{ type: "text", text: " s" }],
    [{ type: "text", text: "o", tokens: tokens.slice(2) }, finish("stop")],
  ];

  test.each([
    [{ logprobs: true }, 0],
    [{ logprobs: true, top_logprobs: "3" }, 3],
    [{ top_logprobs: 2 }, 2],
  ])("on Chat, with %j", async (fields, count) => {
    const { turn, reply } = await chat(fields, batches);
    expect([turn.logprobs, turn.extra, reply.choices[0].logprobs.content]).toEqual([count, {}, tokens]);
    const choices = (await chat({ ...fields, ...STREAM }, batches)).reply.flatMap((chunk) => chunk.choices ?? []);
    expect(choices[1]).toMatchObject({ delta: { content: "Yes," }, logprobs: { content: tokens.slice(0, 2) } });
    expect(choices.flatMap(({ logprobs }) => logprobs?.content ?? [])).toEqual(tokens);
  });

  test.each([
    [{ include: ["message.output_text.logprobs"] }, 0],
    [{ top_logprobs: 2 }, 2],
  ])("on Responses, with %j", async (fields, count) => {
    const { turn, reply } = await responses(fields, batches);
    expect([turn.logprobs, reply.output[0].content[0].logprobs]).toEqual([count, tokens]);
    const events = (await responses({ ...fields, ...STREAM }, batches)).reply;
    expect(events.flatMap((event) => ("delta" in event ? event.logprobs : []))).toEqual(tokens);
    expect(events.at(-1).response.output[0].content).toEqual(reply.output[0].content);
  });

  test("are not asked for unless the request does", async () => {
    for (const api of [chat, responses]) {
      expect((await api({ top_logprobs: 0, include: [] }, [[finish("stop")]])).turn.logprobs).toBeUndefined();
    }
  });
});

test("content_filter is passed on in each API's words", async () => {
  const batches = [[{ type: "text", text: "So" }, finish("content_filter")]];
  expect((await chat({}, batches)).reply.choices[0].finish_reason).toBe("content_filter");
  expect((await messages({}, batches)).reply.stop_reason).toBe("refusal");
  const cut = { incomplete_details: { reason: "content_filter" }, output: [{ status: "incomplete" }] };
  expect((await responses({}, batches)).reply).toMatchObject({ status: "incomplete", ...cut });
  expect((await responses(STREAM, batches)).reply.at(-1)).toMatchObject({ type: "response.incomplete", response: cut });
});

test("a call that the context cut is a prompt that is too long, on Messages alone", async () => {
  const batches = [[finish("length", { isCallCutByContext: true })]];
  await expect(messages({}, batches)).rejects.toMatchObject({ status: 400, code: "context_length_exceeded" });
  expect((await messages(STREAM, batches)).reply.at(-1).error.message).toContain("prompt is too long");
  expect((await messages({}, [[finish("length")]])).reply.stop_reason).toBe("max_tokens");
  expect((await chat({}, batches)).reply.choices[0].finish_reason).toBe("length");
  expect((await responses({}, batches)).reply.status).toBe("incomplete");
});

test.each([chat, responses, messages])("tool_stream and vLLM's fields reach the turn (%#)", async (api) => {
  const extra = { cache_salt: "s", priority: -2, chat_template_kwargs: { reasoning_effort: "high" } };
  const { turn } = await api({ ...extra, priority: "-2", tool_stream: "True", ...STREAM }, [[finish("stop")]]);
  expect(turn).toMatchObject({ isStreamed: true, streamsCalls: true, effort: "high" });
  expect(turn.extra).toEqual(extra);
  const plain = (await api({}, [[finish("stop")]])).turn;
  expect([plain.isStreamed, plain.streamsCalls, plain.extra]).toEqual([false, undefined, {}]);
});

test.each([
  [undefined, [false, true, false]],
  ["a-beta, fine-grained-tool-streaming-2025-05-14", [true, true, false]],
])("with the betas %s, a tool's own eager_input_streaming still decides", async (betas, expected) => {
  const tools = [undefined, true, false].map((flag, at) => ({ name: `t${at}`, eager_input_streaming: flag }));
  const { turn } = await messages({ tools }, [[finish("stop")]], betas);
  expect(turn.tools.map(({ isEager }) => isEager)).toEqual(expected);
});
