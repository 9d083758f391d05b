// Each limit, from either side.
import { describe, expect, test } from "vitest";
import { LIMITS } from "../src/turn/limits.ts";
import { chat, HELLO } from "./support/chat.ts";
import { forThisTest, GPT_OSS, KEY, QWEN, startProxy, useEdge } from "./support/edge.ts";
import { answer, call, callHeader } from "./support/harmony.ts";
import { sendEvents, startRawServer } from "./support/raw-server.ts";

const edge = useEdge({ origin: { models: [GPT_OSS, QWEN].map((id) => ({ id, max_model_len: 1e8 })) } });
const times = (count, make) => Array.from({ length: count }, (_, n) => make(n));
const nested = (depth) => (depth === 1 ? {} : { not: nested(depth - 1) });
const fields = (count) => Object.fromEntries(times(count, (n) => [`f${n}`, 0]));
const tool = (parameters, more) => ({ function: { name: "f", parameters, ...more } });

test.each([
  ["messages", (count) => ({ messages: times(count, () => HELLO[0]) })],
  ["tools", (count) => ({ tools: times(count, (n) => ({ function: { name: `f${n}` } })) })],
  ["toolNameLength", (count) => ({ tools: [{ function: { name: "f".repeat(count) } }] })],
  ["choices", (n) => ({ n })],
  ["stopStrings", (count) => ({ stop: times(count, (n) => `s${n}`) })],
  ["stopStringLength", (count) => ({ stop: "s".repeat(count) })],
  ["schemaDepth", (depth) => ({ tools: [tool(nested(depth))] })],
  ["bodyDepth", (depth) => ({ unknown: nested(depth - 1) })],
  // The body has three more: its model, its messages and stream_options.
  ["fields", (count) => fields(count - 3)],
  ["mapEntries", (count) => ({ unknown: fields(count) })],
  // The rest of the body has five: itself, its messages, the one message, stream_options and this list.
  ["bodyContainers", (count) => ({ unknown: times(count - 5, () => []), user: "{[".repeat(1000) })],
])("%s", async (name, requestWith) => {
  edge.origin.play({ text: answer("Ok.") });
  const refused = await chat(edge, requestWith(LIMITS[name] + 1));
  expect(refused).toMatchObject({ status: 400, error: { message: expect.stringContaining(String(LIMITS[name])) } });
  expect(edge.origin.asks).toEqual([]);
  expect((await chat(edge, requestWith(LIMITS[name]))).content).toBe("Ok.");
});

// Each body lacks its end, so a parser would find fault with that first.
test.each([
  ["fields", () => fields(LIMITS.fields + 1)],
  ["mapEntries", () => ({ unknown: fields(LIMITS.mapEntries + 1) })],
  ["bodyFields", () => ({ unknown: Array(LIMITS.bodyFields / 1000).fill(fields(1000)) })],
])("a body past %s is refused before it is parsed", async (name, make) => {
  const body = JSON.stringify(make()).slice(0, -1);
  const { error } = await (await edge.request("/v1/chat/completions", { method: "POST", body })).json();
  expect(error).toMatchObject({ code: "limit_exceeded", message: expect.stringContaining(String(LIMITS[name])) });
});

describe.each(["with a length", "chunked"])("bodyBytes, %s", (how) => {
  function send(bytes) {
    const text = JSON.stringify({ model: GPT_OSS, messages: HELLO }).padEnd(bytes);
    const body = how === "chunked" ? new Blob([text]).stream() : text;
    return fetch(`${edge.url}/v1/chat/completions`, {
      method: "POST",
      headers: { "x-api-key": KEY },
      body,
      duplex: "half",
    });
  }

  test("at the limit", async () => {
    edge.origin.play({ text: answer("Ok.") });
    expect((await send(LIMITS.bodyBytes)).status).toBe(200);
  });

  test.each([1, LIMITS.bodyBytes])("%i bytes past it", async (excess) => {
    const response = await send(LIMITS.bodyBytes + excess);
    expect([response.status, (await response.json()).error.code]).toEqual([413, "request_too_large"]);
  });
});

test("schemaExpansion", async () => {
  const $defs = { long: { type: "object", description: "abcdefgh".repeat(12_500) } };
  const withRefs = (count) => ({
    tools: [tool({ properties: Object.fromEntries(times(count, (n) => [n, { $ref: "#/$defs/long" }])), $defs })],
  });
  const fitting = LIMITS.schemaExpansion / 100_000;
  edge.origin.play({ text: answer("Ok.") });
  expect((await chat(edge, withRefs(fitting + 1))).error).toMatchObject({ code: "limit_exceeded", param: "tools" });
  expect((await chat(edge, withRefs(fitting - 5))).content).toBe("Ok.");
});

describe("what an origin sends", () => {
  async function replyTo(events, request) {
    const server = await forThisTest(startRawServer());
    server.handle = (_, response) => sendEvents(response, events);
    return chat(await forThisTest(startProxy({ ORIGINS: server.url })), { tools: [tool()], ...request });
  }

  test("originLine, beside room for an echo of the prompt's ids", async () => {
    const withEcho = (length) => [
      { choices: [{ text: answer("Ok."), finish_reason: "stop" }], echo: "1".repeat(length) },
    ];
    expect((await replyTo(withEcho(LIMITS.originLine - 200))).content).toBe("Ok.");
    const { message } = (await replyTo(withEcho(LIMITS.originLine + 40_000))).error;
    const room = /an event of more than (\d+)/.exec(message)[1] - LIMITS.originLine;
    // The prompt has fewer than 1,000 characters, and an id takes 8 at most.
    expect(room).toBeGreaterThanOrEqual(0);
    expect(room).toBeLessThan(8000);
  });

  test("the echoed ids of a prompt of 700,000 tokens pass originLine", async () => {
    const prompt_token_ids = Array(700_000).fill(123_456);
    const events = [{ choices: [{ text: answer("Ok."), finish_reason: "stop", prompt_token_ids }] }];
    const messages = [{ role: "user", content: "word ".repeat(700_000) }];
    expect((await replyTo(events, { messages })).content).toBe("Ok.");
  });

  test("outputText, which bounds a held call", async () => {
    const withLength = (length) => {
      // One character over and over would be stopped sooner, as a call that runs on.
      const counting = Array.from({ length: length / 4 }, (_, number) => number).join(" ");
      const text = `${callHeader("f")}{"a":"`.padEnd(length - 2, counting);
      return [{ choices: [{ text }] }, { choices: [{ text: '"}', finish_reason: "stop" }] }];
    };
    expect((await replyTo(withLength(LIMITS.outputText))).finish).toBe("tool_calls");
    expect((await replyTo(withLength(LIMITS.outputText + 1))).error.message).toContain(String(LIMITS.outputText));
  });
});

// Unguarded, each of these would run for longer than the universe has existed.
describe("a schema cannot stall the Worker", () => {
  const doubling = Object.fromEntries(times(90, (n) => [n, { allOf: times(2, () => ({ $ref: `#/$defs/${n + 1}` })) }]));

  test.each([
    [
      "through a $ref cycle",
      { $ref: "#/$defs/a", $defs: { a: { $ref: "#/$defs/b" }, b: { anyOf: [{ $ref: "#/$defs/a" }] } } },
    ],
    ["through references that double", { $ref: "#/$defs/0", $defs: doubling }],
    ["through a pattern for property names", { patternProperties: { "^(a+)+$": {} } }],
  ])("%s", async (_, schema) => {
    edge.origin.play({ text: call("f", `{"${"a".repeat(200)}!":1}`) });
    expect(await chat(edge, { tools: [tool(schema, { strict: true })] })).toMatchObject({
      finish: "tool_calls",
      generations: 1,
    });
  });

  test("through a pattern that is hard to vet for a grammar", async () => {
    edge.origin.play({ content: "{}" });
    const schema = { properties: { x: { pattern: `^${"a{1,2}".repeat(90)}` } } };
    const response_format = { type: "json_schema", json_schema: { name: "x", schema } };
    expect((await chat(edge, { model: QWEN, response_format })).content).toBe("{}");
  });

  test("through a backtracking pattern, which is still enforced", async () => {
    const tools = [tool({ properties: { x: { pattern: "^(a+)+$" } } }, { strict: true })];
    edge.origin.play({ text: call("f", `{"x":"${"a".repeat(200)}!"}`) }, { text: '{"x":"aa"}' });
    expect((await chat(edge, { tools })).calls).toEqual([{ name: "f", arguments: '{"x":"aa"}' }]);
  });
});
