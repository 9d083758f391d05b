import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { eventsOf } from "../support/chat.ts";
import { forThisTest, QWEN, startEdge, startProxy } from "../support/edge.ts";
import { sendEvents, startRawServer } from "../support/raw-server.ts";

const ORIGIN_API_KEY = "origin-secret";
let server;
let proxy;
beforeAll(async () => {
  server = await startRawServer();
  const limits = { FIRST_EVENT_TIMEOUT_SECONDS: "2", STALL_TIMEOUT_SECONDS: "1" };
  proxy = await startProxy({ ORIGINS: server.url, ORIGIN_API_KEY, ...limits });
});
afterAll(() => Promise.all([proxy.close(), server.close()]));

const complete = (init) => proxy.post("/v1/completions", { model: QWEN, prompt: "a", stream: true }, init);
const leaveOpen = (text) => (_, response) =>
  response.writeHead(200, { "content-type": "text/event-stream" }).write(text);

test.each(["/v1/completions", "/v1/embeddings", "/v1/rerank", "/v1/score", "/tokenize", "/detokenize"])(
  "%s passes through, behind the key",
  async (path) => {
    server.handle = async (request, response) => {
      const [body] = await request.toArray();
      response.end(`{"path": "${request.url}", "got": ${body}}`);
    };
    const fields = { input: "a<|end|>", logprobs: 2, max_tokens: null };
    const response = await proxy.post(path, { model: "qwen3-0.6b", ...fields });
    expect(await response.json()).toEqual({ path, got: { model: QWEN, ...fields } });
    expect((await proxy.post(path, { model: QWEN }, { headers: { authorization: "Bearer wrong" } })).status).toBe(401);
  },
);

test("model may be left out only where one is served", async () => {
  expect((await (await proxy.post("/tokenize", { prompt: "Hi" })).json()).error.param).toBe("model");
  const edge = await forThisTest(startEdge({ origin: { models: [{ id: QWEN }] } }));
  expect((await (await edge.post("/tokenize", { prompt: "Hi" })).json()).count).toBe(1);
});

test("a large reply that is not text comes byte for byte", async () => {
  const bytes = Buffer.from(Array.from({ length: 300_000 }, (_, at) => at % 251));
  server.handle = (_, response) => response.end(bytes);
  expect(bytes.equals(Buffer.from(await (await complete()).arrayBuffer()))).toBe(true);
});

test("the origin gets the proxy's own id, and of the client's headers only a well-formed traceparent", async () => {
  server.handle = (request, response) => response.end(JSON.stringify(request.headers));
  const traceparent = `00-${"a".repeat(32)}-${"b".repeat(16)}-01`;
  const response = await complete({ headers: { traceparent, "x-request-id": "client's", cookie: "client's" } });
  const seen = await response.json();
  expect(seen).toMatchObject({ traceparent, "x-request-id": expect.stringMatching(/^req_/) });
  expect(JSON.stringify(seen)).not.toContain("client's");
  expect((await (await complete({ headers: { traceparent: "00-wrong" } })).json()).traceparent).toBeUndefined();
});

test("a route that the origin lacks is not found", async () => {
  server.handle = (_, response) => response.writeHead(404).end('{"detail":"Not Found"}');
  expect((await proxy.post("/v1/rerank", { model: QWEN })).status).toBe(404);
});

test("a passing 502 is tried again, and a lasting 503 keeps its Retry-After", async () => {
  server.handle = (_, response) => {
    server.handle = (_, second) => second.end("{}");
    response.writeHead(502).end();
  };
  expect((await complete()).status).toBe(200);
  server.handle = (_, response) => response.writeHead(503, { "retry-after": "30" }).end();
  expect((await complete()).headers.get("retry-after")).toBe("30");
});

test("an origin that never answers is given up on", async () => {
  server.handle = () => {};
  expect((await complete()).status).toBe(504);
});

test("a stream that stalls inside an event ends in an error event", async () => {
  server.handle = leaveOpen('data: {"n":1}\n\ndata: {"n"');
  expect(eventsOf(await (await complete()).text())).toMatchObject([{ n: 1 }, { error: { code: "origin_timeout" } }]);
});

test("a stream that is left open after [DONE] ends there", async () => {
  server.handle = leaveOpen('data: {"n":1}\n\ndata: [DONE]\n\n');
  expect(await (await complete()).text()).toBe('data: {"n":1}\n\ndata: [DONE]\n\n');
});

test("an error event does not show the origin's key", async () => {
  server.handle = (request, response) => sendEvents(response, [{ error: { message: request.headers.authorization } }]);
  expect(eventsOf(await (await complete()).text())).toEqual([{ error: { message: "Bearer [hidden]" } }]);
});

test("a client that leaves a stream stops the origin, and is logged", async () => {
  let isClosed = false;
  server.handle = (_, response) => {
    response.writeHead(200, { "content-type": "text/event-stream" });
    const timer = setInterval(() => response.write("data: {}\n\n"), 10);
    response.once("close", () => {
      clearInterval(timer);
      isClosed = true;
    });
  };
  const response = await complete();
  await response.body.cancel();
  await vi.waitFor(() => expect(isClosed).toBe(true), 10_000);
  await vi.waitFor(() => expect(JSON.stringify(proxy.logs)).toContain(response.headers.get("x-request-id")), 10_000);
});

const text = (index, finish_reason = null) => ({ choices: [{ index, text: "a", finish_reason }] });

async function expectLogged(response, fields) {
  const line = () => JSON.parse(proxy.logs.find((line) => line.includes(response.headers.get("x-request-id"))) ?? "{}");
  await expect.poll(line, { timeout: 10_000 }).toMatchObject(fields);
}

test.each([
  ["with no finish", [text(0)], "origin_error"],
  ["with one of two choices finished", [text(0), text(1), text(0, "stop")], "origin_error"],
  ["in the origin's own error", [text(0), { error: { code: "origin_error" } }], "origin_error"],
  ["with a finish and no [DONE]", [text(0), text(0, "stop")], "ok"],
])("a stream that ends %s", async (_, events, outcome) => {
  server.handle = (_, response) => sendEvents(response, events);
  const response = await complete();
  const errors = eventsOf(await response.text()).flatMap(({ error }) => error?.code ?? []);
  expect(errors).toEqual(outcome === "ok" ? [] : [outcome]);
  await expectLogged(response, { outcome });
});

test("comments and events with no text do not hold off the stall limit", async () => {
  server.handle = (request, response) => {
    leaveOpen(`data: ${JSON.stringify(text(0))}\n\n`)(request, response);
    const timer = setInterval(() => response.write(': ping\n\ndata: {"choices":[{"text":""}]}\n\n'), 100);
    response.once("close", () => clearInterval(timer));
  };
  expect(await (await complete()).text()).toContain("stalled for 1 s");
});

const usage = { prompt_tokens: 9, prompt_tokens_details: { cached_tokens: 4 }, completion_tokens: 2 };
const tokens = { input: 9, cached: 4, output: 2 };
const data = Array(100_000).fill(0.5);

test.each([
  ["after its data", { data, usage, text: '"usage":{"prompt_tokens":1}' }, tokens],
  ["before its data", { usage: { total_tokens: 5 }, data }, { input: 5, output: 0 }],
])("tokens are logged from a reply with usage %s", async (_, reply, tokens) => {
  server.handle = (_, response) => response.end(JSON.stringify(reply));
  const response = await proxy.post("/v1/embeddings", { model: QWEN });
  expect(await response.json()).toEqual(reply);
  await expectLogged(response, { tokens });
});

test("tokens are logged from a stream, even one that breaks", async () => {
  server.handle = (_, response) => sendEvents(response, [{ ...text(0), usage }]);
  const response = await complete();
  await response.text();
  await expectLogged(response, { tokens, outcome: "origin_error" });
});

test("an event too large to read still reaches the client", async () => {
  const events = [{ choices: [{ text: "a".repeat(9 * 2 ** 20) }] }, text(0, "stop")];
  server.handle = (_, response) => sendEvents(response, events);
  expect(eventsOf(await (await complete()).text()).map(({ choices }) => choices[0].text.length)).toEqual([
    9 * 2 ** 20,
    1,
  ]);
});

test.each(["/v1/embeddings", "/v1/chat/completions", "/v1/responses", "/v1/messages"])(
  "%s passes on an origin's Retry-After, and has its own for a 429 with none",
  async (path) => {
    const ask = async (headers) => {
      server.handle = (_, response) => response.writeHead(429, headers).end("{}");
      const response = await proxy.post(path, {
        model: QWEN,
        input: "Hi",
        messages: [{ role: "user", content: "Hi" }],
      });
      return [response.status, response.headers.get("retry-after")];
    };
    expect(await ask({ "retry-after": "42" })).toEqual([429, "42"]);
    expect(await ask({})).toEqual([429, "10"]);
  },
);
