import { beforeEach, describe, expect, test, vi } from "vitest";
import { ANSWER, ANSWERING, CALLING, QUESTION, RESULT, SECOND_STEP, THOUGHT } from "../clients/loop.ts";
import { anthropic, openAi } from "../clients/sdks.ts";
import { forThisTest, GPT_OSS, QWEN, startEdge, useEdge } from "../support/edge.ts";
import { call, think, WEATHER } from "../support/harmony.ts";
import { chatStep, probe, probeBundle } from "./probe.ts";

const bundle = probeBundle();
const edge = useEdge({ bundle });
const storage = probe(edge);
const question = { role: "user", content: QUESTION };
const responsesBody = { model: GPT_OSS, input: QUESTION, tools: [{ type: "function", ...WEATHER.function }] };

beforeEach(async () => {
  await storage.setFault(null);
  edge.origin.play(CALLING, ANSWERING);
});

test("a loop of 120 steps gets all its reasoning back in one read", async () => {
  edge.origin.play(() => ({
    text: think(`Step ${edge.origin.asks.length}.`) + call("get_weather", '{"city":"Oslo"}'),
  }));
  const ids = [];
  while (ids.length < 120) ids.push((await chatStep(edge, [])).id);
  await storage.calls();

  const { prompt } = await chatStep(edge, ids);
  expect(prompt.match(/Step \d+\./g)).toEqual(ids.map((_, index) => `Step ${index + 1}.`));
  expect(await storage.calls()).toEqual(["read", "write"]);
});

test("storage is not asked about a first step, another server's ids, or steps before the last answer", async () => {
  const { id } = await chatStep(edge, []);
  expect(await storage.calls()).toEqual(["write"]);
  await chatStep(edge, ["call_1"]);
  const { prompt } = await chatStep(edge, [id], { after: [{ role: "assistant", content: ANSWER }, question] });
  expect(prompt).not.toContain(THOUGHT);
  expect(await storage.calls()).toEqual([]);
});

test("stored reasoning replaces the client's shorter copy", async () => {
  const { id } = await chatStep(edge, []);
  const tool_calls = [{ id, function: { name: "get_weather", arguments: '{"city":"Oslo"}' } }];
  const after = [
    { role: "assistant", reasoning: " tool.", tool_calls },
    { role: "tool", tool_call_id: id, content: RESULT },
  ];
  expect((await chatStep(edge, [], { after })).prompt).toContain(SECOND_STEP);
});

test("the record is written before a streaming client sees the call", async () => {
  const body = { model: GPT_OSS, messages: [question], tools: [WEATHER], stream: true };
  let calls = [];
  await storage.setFault("slow");
  for await (const chunk of await openAi(edge).chat.completions.create(body)) {
    if (chunk.choices[0].delta.tool_calls) calls = await storage.calls();
  }
  expect(calls).toEqual(["write"]);
});

test("the chat route gets reasoning back too, from whichever of a step's calls comes first", async () => {
  const calls = ["Oslo", "Rome"].map((city) => ({ name: "get_weather", arguments: JSON.stringify({ city }) }));
  edge.origin.play({ reasoning: THOUGHT, calls }, { content: ANSWER });
  const first = await openAi(edge).chat.completions.create({ model: QWEN, messages: [question], tools: [WEATHER] });
  const tool_calls = first.choices[0].message.tool_calls.toReversed();
  const results = tool_calls.map(({ id }) => ({ role: "tool", tool_call_id: id, content: RESULT }));
  const { body } = await chatStep(edge, [], { model: QWEN, after: [{ role: "assistant", tool_calls }, ...results] });
  expect(body.messages[1]).toMatchObject({ reasoning: THOUGHT, tool_calls: [{}, {}] });
});

test("a call made through Chat has its reasoning in Responses and Messages", async () => {
  const { id } = await chatStep(edge, []);
  await openAi(edge).responses.create({
    model: GPT_OSS,
    input: [
      question,
      { type: "function_call", call_id: id, name: "get_weather", arguments: '{"city":"Oslo"}' },
      { type: "function_call_output", call_id: id, output: RESULT },
    ],
  });
  await anthropic(edge).messages.create({
    model: GPT_OSS,
    max_tokens: 2048,
    messages: [
      question,
      { role: "assistant", content: [{ type: "tool_use", id, name: "get_weather", input: { city: "Oslo" } }] },
      { role: "user", content: [{ type: "tool_result", tool_use_id: id, content: RESULT }] },
    ],
  });
  expect(edge.origin.asks.map(({ prompt }) => prompt.endsWith(SECOND_STEP))).toEqual([false, true, true]);
});

test("store: false keeps nothing, and encrypted_content alone carries the reasoning", async () => {
  const { responses } = openAi(edge);
  const first = await responses.create({ ...responsesBody, store: false });
  const [{ encrypted_content }, called] = first.output;
  const result = { type: "function_call_output", call_id: called.call_id, output: RESULT };
  const input = [question, { type: "reasoning", summary: [], encrypted_content }, called, result];
  await responses.create({ ...responsesBody, input, store: false });
  expect(edge.origin.asks[1].prompt).toContain(SECOND_STEP);

  edge.origin.play(CALLING);
  await chatStep(edge, [], { store: false });
  expect(await storage.calls()).toEqual([]);
  expect(first.store).toBe(false);
});

test("Messages leaves reasoning with the client only when storage will not keep it", async () => {
  edge.origin.play(CALLING);
  const body = { model: GPT_OSS, max_tokens: 100, messages: [question], tools: [{ name: "get_weather" }] };
  const blocks = async (store) =>
    (await anthropic(edge).messages.create({ ...body, store })).content.map(({ type }) => type);
  expect(await blocks(true)).toEqual(["tool_use"]);
  expect(await blocks(false)).toEqual(["redacted_thinking", "tool_use"]);
});

describe.each(["fail", "hang"])("when storage calls %s", (fault) => {
  test("a turn still succeeds, and the log says so", async () => {
    edge.origin.play(CALLING);
    const { id } = await chatStep(edge, []);
    const failures = () => edge.logs.filter((line) => line.includes("storage_failure")).length;
    const before = failures();
    await storage.setFault(fault);
    const next = await chatStep(edge, [id]);
    expect(next.id).toMatch(/^call_/);
    expect(next.prompt).not.toContain(THOUGHT);
    await vi.waitFor(() => expect(failures()).toBe(before + 2), 10_000);
  });

  test("a response says that it was not stored, and a reference is a 503", async () => {
    const { responses } = openAi(edge, { maxRetries: 0 });
    await storage.setFault(fault);
    const events = [];
    for await (const event of await responses.create({ ...responsesBody, stream: true })) events.push(event);
    expect(events.map((event) => event.sequence_number)).toEqual([...events.keys()]);
    const { id, status, store } = events.at(-1).response;
    expect({ status, store }).toEqual({ status: "completed", store: false });
    const next = responses.create({ ...responsesBody, previous_response_id: id });
    await expect(next).rejects.toMatchObject({ status: 503, code: "storage_unavailable" });
  });
});

describe("storage is off", () => {
  async function expectNothingKept(offEdge) {
    offEdge.origin.play(CALLING);
    const { responses } = openAi(offEdge);
    const first = await responses.create(responsesBody);
    expect(first.store).toBe(false);
    expect((await chatStep(offEdge, [first.output[1].call_id])).prompt).not.toContain(THOUGHT);
    await expect(responses.create({ ...responsesBody, previous_response_id: first.id })).rejects.toThrow(
      "Storage is off",
    );
    expect(await probe(offEdge).calls()).toEqual([]);
  }

  test("with STORAGE=off", async () => {
    await expectNothingKept(await forThisTest(startEdge({ bundle, settings: { STORAGE: "off" } })));
  });

  test("with no MEMORY binding", async () => {
    await storage.setFault("unbound");
    await expectNothingKept(edge);
  });
});
