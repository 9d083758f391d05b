import { expect, test } from "vitest";
import { HELLO } from "../support/chat.ts";
import { GPT_OSS, useEdge } from "../support/edge.ts";
import { call } from "../support/harmony.ts";

const edge = useEdge({ origin: { models: [{ id: GPT_OSS, max_model_len: 1000 }] } });
const lineWith = (text) => JSON.parse(edge.logs.find((line) => line.includes(text)) ?? "{}");

test("no character of a client's can end a line", async () => {
  await edge.request("/x%7D%E2%80%A8%E2%80%A9%C2%85y");
  await expect.poll(() => lineWith("/x}").route, { timeout: 10_000 }).toBe("/x}\u2028\u2029\u0085y");
  expect(edge.logs.join()).not.toMatch(/[\u0085\u2028\u2029]/);
});

test.each([false, true])("a call that the context cut is logged as the client saw it (stream: %s)", async (stream) => {
  edge.origin.play({
    text: call("write", JSON.stringify({ text: Array.from({ length: 2000 }, (_, n) => n).join(" ") })),
  });
  const body = { model: GPT_OSS, messages: HELLO, max_tokens: 30_000, tools: [{ name: "write" }], stream };
  const response = await edge.post("/v1/messages", body);
  expect(await response.text()).toContain("too little room to finish a tool call");
  await expect
    .poll(() => lineWith(response.headers.get("request-id")), { timeout: 10_000 })
    .toMatchObject({
      outcome: "context_length_exceeded",
      tokens: { output: expect.any(Number) },
      follow_ups: expect.any(Number),
    });
});
