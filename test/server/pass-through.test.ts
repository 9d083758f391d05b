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
