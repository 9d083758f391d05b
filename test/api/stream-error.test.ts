import { describe, expect, test } from "vitest";
import { eventsOf, HELLO } from "../support/chat.ts";
import { GPT_OSS, useEdge } from "../support/edge.ts";
import { answer, think } from "../support/harmony.ts";

const edge = useEdge({ settings: { RESCUES_OFF: "failover", STALL_TIMEOUT_SECONDS: "1" } });
const failing = (kind) => ({ text: answer("One two three"), fault: { after: "two", kind }, delay: 30 });

/** The message of the error that ends a stream. */
async function messageAt(path, body) {
  const response = await edge.post(path, { model: GPT_OSS, stream: true, ...body });
  expect(response.status).toBe(200);
  const last = eventsOf(await response.text()).findLast((event) => event !== "[DONE]");
  return (last.response ?? last).error.message;
}

describe.each([
  ["/v1/chat/completions", { messages: HELLO }],
  ["/v1/responses", { input: HELLO }],
  ["/v1/messages", { messages: HELLO, max_tokens: 1000, thinking: { type: "adaptive" } }],
])("a stream of %s", (path, body) => {
  test.each([
    ["reset", /^502 Bad Gateway, server error: .*dropped the connection/],
    ["error", /^502 Bad Gateway, server error: .*The engine died/],
    ["stall", /^504 Gateway Timeout, server error: .*stalled/],
  ])("gives an origin's %s its status and the words that agents retry on", async (kind, message) => {
    edge.origin.play(failing(kind));
    expect(await messageAt(path, body)).toMatch(message);
  });

  test.each([
    [503, /^503 Service Unavailable, (server error|overloaded): /],
    [429, /^429 Too Many Requests, rate limit: /],
  ])("does so for a %i to a follow-up", async (status, message) => {
    edge.origin.play({ text: think("Hm.") }, { status, body: {} });
    expect(await messageAt(path, body)).toMatch(message);
  });

  test("has none of them for a broken turn, which would only break again", async () => {
    edge.origin.play({ text: think("Hm.") }, { text: "<|return|>" });
    expect(await messageAt(path, body)).not.toMatch(/\b(429|50\d)\b|server error|unavailable|overloaded/i);
  });
});

test("a stream that passes through has them too", async () => {
  edge.origin.play(failing("reset"));
  expect(await messageAt("/v1/completions", { prompt: "Hi" })).toMatch(/^502 Bad Gateway, server error: /);
});
