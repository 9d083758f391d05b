import fc from "fast-check";
import { expect, test } from "vitest";
import { chatReply, harmonyOutput, runs, TOOLS } from "../support/arbitraries.ts";
import { chat, eventsOf, HELLO } from "../support/chat.ts";
import { GPT_OSS, QWEN, useEdge } from "../support/edge.ts";
import { answer, preamble, think } from "../support/harmony.ts";

const edge = useEdge();
const FAILED = "an error";
const joined = (items, type, pick) => items.flatMap((item) => (item.type === type ? pick(item) : [])).join("");

async function viaChat(model, stream) {
  const { error, content, reasoning, calls, finish } = await chat(edge, { model, stream, tools: TOOLS });
  if (error) return FAILED;
  return {
    content,
    reasoning,
    calls: calls.map((call) => [call.name, JSON.parse(call.arguments)]),
    isCut: finish === "length",
  };
}

async function viaResponses(model, stream) {
  const tools = TOOLS.map((tool) => ({ type: "function", strict: false, ...tool.function }));
  const text = await (await edge.post("/v1/responses", { model, stream, tools, input: HELLO, store: false })).text();
  const { error, output, status } = text.startsWith("{") ? JSON.parse(text) : eventsOf(text).at(-1).response;
  if (error) return FAILED;
  const parts = ({ content }) => content.map((part) => part.text);
  const calls = output.flatMap((item) =>
    item.type === "function_call" ? [[item.name, JSON.parse(item.arguments)]] : [],
  );
  return {
    content: joined(output, "message", parts),
    reasoning: joined(output, "reasoning", parts),
    calls,
    isCut: status === "incomplete",
    items: output.map((item) => [item.type, item.content ? parts(item) : item.arguments]),
  };
}

function messageFrom(events) {
  const message = { content: [], error: events.at(-1).error };
  for (const { content_block, index, delta } of events) {
    if (content_block) message.content[index] = content_block;
    else if (delta?.stop_reason) message.stop_reason = delta.stop_reason;
    else if (delta?.partial_json) message.content[index].input = JSON.parse(delta.partial_json);
    else if (delta?.text) message.content[index].text += delta.text;
    else if (delta?.thinking) message.content[index].thinking += delta.thinking;
  }
  return message;
}

async function viaMessages(model, stream) {
  const tools = TOOLS.map(({ function: { name, parameters } }) => ({
    name,
    input_schema: parameters ?? { type: "object" },
  }));
  const body = { model, stream, tools, messages: HELLO, max_tokens: 30_000, thinking: { type: "adaptive" } };
  const text = await (await edge.post("/v1/messages", body)).text();
  const { error, content, stop_reason } = text.startsWith("{") ? JSON.parse(text) : messageFrom(eventsOf(text));
  if (error) return FAILED;
  return {
    content: joined(content, "text", (block) => block.text),
    reasoning: joined(content, "thinking", (block) => block.thinking),
    calls: content.flatMap((block) => (block.type === "tool_use" ? [[block.name, block.input]] : [])),
    isCut: stop_reason === "max_tokens",
    items: content.map((block) => [block.type, block.text ?? block.thinking ?? block.input]),
  };
}

const gptOss = fc.record({
  text: harmonyOutput,
  swallowStop: fc.boolean(),
  finish: fc.constantFrom("stop", "stop", "length"),
});
const qwen = chatReply.map(({ tool_calls, finish_reason, ...text }) => ({
  ...text,
  calls: tool_calls,
  finish: finish_reason,
}));

test.each([
  [GPT_OSS, gptOss, { text: think("One.") + preamble("Two.") + think("Three.") + answer("Four.") }],
  [QWEN, qwen, { content: "<think>One.</think>Two.\n<think>Three.</think>Four." }],
])("whatever %s writes, the three APIs give the same turn, streamed and whole", async (model, play, alternating) => {
  const property = fc.asyncProperty(play, play, async (first, later) => {
    const turns = [];
    for (const via of [viaChat, viaResponses, viaMessages]) {
      edge.origin.play(first, later);
      const whole = await via(model, false);
      edge.origin.play(first, later);
      expect(await via(model, true)).toEqual(whole);
      // Each API has items of its own, so across APIs only what they add up to is compared.
      turns.push(whole === FAILED ? whole : { ...whole, items: undefined });
    }
    expect(turns).toEqual(Array(3).fill(turns[0]));
  });
  await fc.assert(property, { ...runs(31), examples: [[alternating, alternating]] });
});
