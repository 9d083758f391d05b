import { expect, test } from "vitest";
import { anthropic, openAi } from "../clients/sdks.ts";
import { GPT_OSS, useEdge } from "../support/edge.ts";
import { call, preamble, think } from "../support/harmony.ts";

const edge = useEdge();
const ALTERNATING = {
  text: think("First.") + preamble("One.") + think("Second.") + preamble("Two.") + call("look", "{}"),
};

test("a whole response has the items of a streamed one, in their order", async () => {
  edge.origin.play(ALTERNATING);
  const body = { model: GPT_OSS, input: "Hello", tools: [{ type: "function", name: "look" }] };
  const shapeOf = ({ output }) => output.map(({ type, content }) => [type, content?.[0].text]);
  const whole = shapeOf(await openAi(edge).responses.create(body));
  expect(whole.map(([type]) => type)).toEqual(["reasoning", "message", "reasoning", "message", "function_call"]);
  expect(whole).toEqual(shapeOf(await openAi(edge).responses.stream(body).finalResponse()));
});

test.each([
  [{ thinking: { type: "adaptive" } }, ["thinking", "text", "thinking", "text", "tool_use"]],
  [{}, ["text", "tool_use"]],
  [{ store: false }, ["text", "redacted_thinking", "tool_use"]],
])("with %j, a whole message has the blocks of a streamed one", async (fields, types) => {
  edge.origin.play(ALTERNATING);
  const messages = [{ role: "user", content: "Hello" }];
  const body = { model: GPT_OSS, max_tokens: 500, messages, tools: [{ name: "look" }], ...fields };
  // The same reasoning is sealed differently each time, but to the same length.
  const shapeOf = ({ content }) =>
    content.map(({ id, signature, data, ...block }) => ({ ...block, sealed: (signature ?? data)?.length }));
  const whole = shapeOf(await anthropic(edge).messages.create(body));
  expect(whole.map(({ type }) => type)).toEqual(types);
  expect(whole).toEqual(shapeOf(await anthropic(edge).messages.stream(body).finalMessage()));
});
