import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { chat, HELLO } from "../support/chat.ts";
import { forThisTest, QWEN, startEdge, startProxy } from "../support/edge.ts";
import { answer } from "../support/harmony.ts";
import { sendEvents, startRawServer } from "../support/raw-server.ts";

let server;
let proxy;
beforeAll(async () => {
  server = await startRawServer();
  proxy = await startProxy({ ORIGINS: server.url, FIRST_EVENT_TIMEOUT_SECONDS: "2", STALL_TIMEOUT_SECONDS: "1" });
});
afterAll(() => Promise.all([proxy.close(), server.close()]));

const status = (code, body, headers) => (_, response) => response.writeHead(code, headers).end(body);
const events =
  (...list) =>
  (_, response) =>
    sendEvents(response, list);
const text = (value, finish_reason = null) => ({ choices: [{ text: value, finish_reason }] });

test.each([
  ["an empty 200", status(200, ""), 502, "instead of a stream"],
  ["a login page", status(200, "<html>", { "content-type": "text/html" }), 502, "text/html"],
  ["a redirect", status(302, "", { location: "/elsewhere" }), 502, "HTTP 302"],
  ["a 500 with no body", status(500, ""), 502, "HTTP 500"],
  ["a wrong key", status(401, '{"error":"Unauthorized"}'), 502, "ORIGIN_API_KEY"],
  ["a flat error body", status(400, '{"object":"error","message":"top_k is wrong"}'), 400, "top_k"],
  ["only [DONE]", events("[DONE]"), 502, "before the reply was finished"],
  ["an event that is not JSON", events("{oops"), 502, "not a JSON object"],
  ["an abort", events(text("", "abort")), 502, "abort"],
  ["a refusal after the 200", events({ error: { message: "bad schema", code: 400 } }), 400, "bad schema"],
  [
    "a dead engine labelled 400",
    events({ error: { message: "EngineCore encountered an issue.", code: 400 } }),
    502,
    "EngineCore",
  ],
  ["a dropped connection", (request) => request.socket.destroy(), 502, "could not be reached"],
  ["silence", () => {}, 504, "no token in 2 s"],
])("%s keeps an HTTP status, even for a stream, and names the cause", async (_, handle, code, cause) => {
  server.handle = handle;
  expect(await chat(proxy, { stream: true })).toMatchObject({
    status: code,
    error: { message: expect.stringContaining(cause) },
  });
});

test("a dead origin is named as such", async () => {
  const gone = await startRawServer();
  gone.close();
  const alone = await forThisTest(startProxy({ ORIGINS: gone.url }));
  expect(await chat(alone)).toMatchObject({
    status: 503,
    error: { message: expect.stringContaining("could not be reached") },
  });
});

test("one connection that is closed as it is used is counted, but is no failure of the origin", async () => {
  server.handle = (request) => {
    server.handle = events(text(answer("Yes."), "stop"));
    request.socket.destroy();
  };
  expect(await chat(proxy)).toMatchObject({ content: "Yes.", repairs: [], generations: 2 });
});

test("cached tokens are passed on", async () => {
  const usage = { prompt_tokens: 80, completion_tokens: 5, prompt_tokens_details: { cached_tokens: 64 } };
  server.handle = events(text(answer("Yes."), "stop"), { choices: [], usage }, "[DONE]");
  expect((await chat(proxy)).usage).toMatchObject({ total_tokens: 85, prompt_tokens_details: { cached_tokens: 64 } });
});

test("a connection that drops after the finish reason is no failure", async () => {
  server.handle = (request, response) => {
    response.writeHead(200).write(`data: ${JSON.stringify(text(answer("Yes."), "stop"))}\n\n`);
    setTimeout(() => request.socket.destroy(), 200);
  };
  expect(await chat(proxy)).toMatchObject({ content: "Yes.", generations: 1 });
});

test("calls that share an index, or whose arguments are objects, are kept apart", async () => {
  const parsed = (id, city) => ({
    choices: [{ delta: { tool_calls: [{ index: 0, id, function: { name: "f", arguments: { city } } }] } }],
  });
  server.handle = events(parsed("a", "Oslo"), parsed("b", "Rome"), {
    choices: [{ delta: {}, finish_reason: "tool_calls" }],
  });
  const { calls } = await chat(proxy, { model: QWEN, tools: [{ function: { name: "f" } }] });
  expect(calls.map((call) => call.arguments)).toEqual(['{"city":"Oslo"}', '{"city":"Rome"}']);
});

/** Writes these events a moment apart, as a fast model does, and leaves the response open. */
async function writeEvents(response, list) {
  if (!response.headersSent) response.writeHead(200, { "content-type": "text/event-stream" });
  for (const event of list) {
    response.write(`data: ${typeof event === "string" ? event : JSON.stringify(event)}\n\n`);
    await sleep(1);
  }
}

const delta = (value, finish_reason = null) => ({ choices: [{ delta: value, finish_reason }] });
const words = (field) => Array.from({ length: 40 }, (_, n) => delta({ [field]: `w${n} ` }));
const callPart = (part) => delta({ tool_calls: [{ index: 0, function: part }] });
const WITH_TOOL = { model: QWEN, tools: [{ function: { name: "f" } }] };

test("the only origin's passing 502 is tried again, and counted", async () => {
  server.handle = (_, response) => {
    server.handle = events(text(answer("Yes."), "stop"));
    response.writeHead(502).end();
  };
  expect(await chat(proxy)).toMatchObject({ content: "Yes.", generations: 2 });
});

test("an origin's Retry-After reaches the client", async () => {
  server.handle = status(429, "{}", { "retry-after": "42" });
  const response = await proxy.post("/v1/chat/completions", { model: QWEN, messages: HELLO });
  expect([response.status, response.headers.get("retry-after")]).toEqual([429, "42"]);
});

describe("with a stall limit of an hour", () => {
  let patient;
  beforeAll(async () => {
    patient = await startProxy({ ORIGINS: server.url, STALL_TIMEOUT_SECONDS: "3600" });
  });
  afterAll(() => patient.close());

  const usage = { choices: [], usage: { prompt_tokens: 9, completion_tokens: 41 } };

  test.each([
    ["[DONE]", [usage, "[DONE]"], 9],
    ["its usage", [usage], 9],
    ["its finish reason", [], 0],
  ])("a response that is left open after %s does not hold the turn", async (_, ending, prompt_tokens) => {
    server.handle = (_, response) => writeEvents(response, [...words("content"), delta({}, "stop"), ...ending]);
    const reply = await chat(patient, { model: QWEN });
    expect(reply).toMatchObject({ finish: "stop", generations: 1, usage: { prompt_tokens } });
  });

  test("a fast origin that falls silent has its last word shown, and is let go when the client leaves", async () => {
    const closed = new Promise((resolve) => {
      server.handle = (_, response) => writeEvents(response.once("close", resolve), words("content"));
    });
    const response = await patient.post("/v1/chat/completions", { ...WITH_TOOL, messages: HELLO, stream: true });
    let shown = "";
    for await (const bytes of response.body) {
      shown += Buffer.from(bytes);
      if (shown.includes("w39")) break;
    }
    expect(shown).toContain("w39");
    await closed;
  });
});

test("what a fast origin sent before it dropped the connection is kept", async () => {
  const pieces = ["Start", ...Array.from({ length: 40 }, (_, n) => ` w${n}`)];
  server.handle = async (request, response) => {
    server.handle = events(text(" end.<|return|>", "stop"));
    await writeEvents(
      response,
      ["<|channel|>final<|message|>", ...pieces].map((piece) => text(piece)),
    );
    request.socket.destroy();
  };
  expect(await chat(proxy)).toMatchObject({ content: `${pieces.join("")} end.`, repairs: ["failover"] });
});

test("events with no text and no new token do not keep a stalled generation alive", async () => {
  server.handle = async (_, response) => {
    server.handle = events(text("s.<|return|>", "stop"));
    await writeEvents(response, [text("<|channel|>final<|message|>Ye")]);
    while (!response.destroyed) await writeEvents(response, [text("")]);
  };
  expect(await chat(proxy)).toMatchObject({ content: "Yes.", repairs: ["failover"] });
});

test("silence inside a call outlasts the stall limit, even right after a fast run of tokens", async () => {
  server.handle = async (_, response) => {
    await writeEvents(response, [...words("reasoning"), callPart({ name: "f" })]);
    await sleep(1500);
    await writeEvents(response, [callPart({ arguments: "{}" }), delta({}, "tool_calls")]);
    response.end();
  };
  expect(await chat(proxy, WITH_TOOL)).toMatchObject({ calls: [{ name: "f" }], generations: 1 });
});

describe("stream_interval", () => {
  const LONG = { text: answer("word ".repeat(60).trim()) };

  /** What an origin is asked for by two streamed turns, and then a whole one. */
  async function intervalsOf(edge) {
    edge.origin.play(LONG);
    for (const stream of [true, true, false]) await chat(edge, { stream });
    return edge.origin.asks.map(({ body }) => body.stream_interval);
  }

  test("is asked of vLLM once it has shown its pace, and always for a whole reply", async () => {
    const [first, second, whole] = await intervalsOf(await forThisTest(startEdge({ origin: { ownedBy: "vllm" } })));
    expect([first, whole]).toEqual([undefined, 64]);
    expect(second).toBeGreaterThan(1);
  });

  test.each([
    ["of a server that does not say it is vLLM", {}],
    ["when STREAM_INTERVAL is off", { origin: { ownedBy: "vllm" }, settings: { STREAM_INTERVAL: "off" } }],
  ])("is not asked %s", async (_, options) => {
    expect(await intervalsOf(await forThisTest(startEdge(options)))).toEqual([undefined, undefined, undefined]);
  });

  test("changes neither a rescued turn nor its usage", async () => {
    const turns = [];
    for (const honoursInterval of [false, true]) {
      const edge = await forThisTest(startEdge({ origin: { ownedBy: "vllm", honoursInterval } }));
      const thought = "There is much to think about here. Some of it takes a while, and the rest takes longer still.";
      edge.origin.play({ text: `<|channel|>analysis<|message|>${thought}<|return|>` }, { text: "Yes.<|return|>" });
      const { content, reasoning, repairs, usage, generations } = await chat(edge, { stream: false });
      turns.push({ content, reasoning, repairs, tokens: usage.total_tokens, generations });
    }
    expect(turns[0]).toMatchObject({ content: "Yes.", generations: 2 });
    expect(turns[1]).toEqual(turns[0]);
  });

  test("leaves usage exact, though an event has many tokens", async () => {
    const counted = (event, completion_tokens) => ({ ...event, usage: { prompt_tokens: 9, completion_tokens } });
    server.handle = events(
      counted(text("<|channel|>"), 1),
      counted(text("final<|message|>One two"), 17),
      counted(text(" three.<|return|>", "stop"), 20),
    );
    expect((await chat(proxy)).usage).toMatchObject({ prompt_tokens: 9, completion_tokens: 20 });
  });
});
