import { afterAll, beforeAll, expect, test } from "vitest";
import { chat } from "../support/chat.ts";
import { forThisTest, QWEN, startProxy } from "../support/edge.ts";
import { answer } from "../support/harmony.ts";
import { sendEvents, startRawServer } from "../support/raw-server.ts";

let server;
let proxy;
beforeAll(async () => {
  server = await startRawServer();
  proxy = await startProxy({ ORIGINS: server.url, FIRST_EVENT_TIMEOUT_SECONDS: "2" });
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
    status: 502,
    error: { message: expect.stringContaining("could not be reached") },
  });
});

test("one connection that is closed as it is used is no failure of the origin", async () => {
  server.handle = (request) => {
    server.handle = events(text(answer("Yes."), "stop"));
    request.socket.destroy();
  };
  expect(await chat(proxy)).toMatchObject({ content: "Yes.", repairs: [], generations: 1 });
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
  const delta = (id, city) => ({
    choices: [{ delta: { tool_calls: [{ index: 0, id, function: { name: "f", arguments: { city } } }] } }],
  });
  server.handle = events(delta("a", "Oslo"), delta("b", "Rome"), {
    choices: [{ delta: {}, finish_reason: "tool_calls" }],
  });
  const { calls } = await chat(proxy, { model: QWEN, tools: [{ function: { name: "f" } }] });
  expect(calls.map((call) => call.arguments)).toEqual(['{"city":"Oslo"}', '{"city":"Rome"}']);
});
