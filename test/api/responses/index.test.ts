import { beforeEach, describe, expect, test } from "vitest";
import { ANSWER, ANSWERING, CALLING, QUESTION, THOUGHT } from "../../clients/loop.ts";
import { openAi } from "../../clients/sdks.ts";
import { GPT_OSS, QWEN, useEdge } from "../../support/edge.ts";
import { answer, call, think, WEATHER } from "../../support/harmony.ts";

const edge = useEdge();
const base = { model: GPT_OSS, input: QUESTION };
const weather = { type: "function", ...WEATHER.function };
const respond = (fields) => openAi(edge).responses.create({ ...base, ...fields });

beforeEach(() => edge.origin.play(ANSWERING));

test("a whole response has its reasoning, summary, message and usage", async () => {
  const response = await respond({ instructions: "Be brief.", reasoning: { effort: "high" }, metadata: { run: "7" } });
  expect(response).toMatchObject({
    object: "response",
    status: "completed",
    store: true,
    metadata: { run: "7" },
    output: [
      { type: "reasoning", content: [{ text: "Now I know." }], summary: [{ text: "Now I know." }] },
      { type: "message", status: "completed", content: [{ type: "output_text", text: ANSWER, annotations: [] }] },
    ],
    harmony_edge: { repairs: [], generations: 1 },
  });
  const [{ prompt, tokens }] = edge.origin.asks;
  expect(prompt).toMatch(/Reasoning: high.*# Instructions\n\nBe brief\./s);
  expect(response.usage.total_tokens).toBe(tokens.length + response.usage.output_tokens);
});

test("the token limit makes a response incomplete", async () => {
  edge.origin.play({ text: answer("One two three four five six") });
  expect(await respond({ max_output_tokens: 5 })).toMatchObject({
    status: "incomplete",
    incomplete_details: { reason: "max_output_tokens" },
    output: [{ status: "incomplete", content: [{ text: "One two" }] }],
  });
});

test("text.format reaches the prompt, and the SDK parses the answer", async () => {
  edge.origin.play({ text: think("Hm.") + answer('{"city":"Oslo"}') }, { text: '{"city":"Oslo"}<|return|>' });
  const format = { type: "json_schema", name: "place", schema: WEATHER.function.parameters, strict: true };
  expect(JSON.parse((await respond({ text: { format } })).output_text)).toEqual({ city: "Oslo" });
  expect(edge.origin.asks[0].prompt).toContain("# Response Formats\n\n## place");
});

test("arguments keep their digits and their order", async () => {
  const text = '{"b":12345678901234567890,"1":1.10}';
  edge.origin.play({ text: call("count", text) });
  expect((await respond({ tools: [{ type: "function", name: "count" }] })).output[0].arguments).toBe(text);
});

test("an image is a note to gpt-oss, and a Chat part on the chat route", async () => {
  const input = [{ role: "user", content: [{ type: "input_image", image_url: "data:image/png;base64,AA==" }] }];
  edge.origin.play(ANSWERING, { content: ANSWER });
  await respond({ input });
  await respond({ input, model: QWEN });
  expect(edge.origin.asks[0].prompt).toContain("[image left out");
  expect(edge.origin.asks[1].body.messages[0].content).toEqual([
    { type: "image_url", image_url: { url: "data:image/png;base64,AA==" } },
  ]);
});

test.each(["gAAAAB-another-server", "he1.!!", "he1.ImN1dA==", "he2.", "he2.ImN1dCI=", null])(
  "with the encrypted_content %s, reasoning is read from the text beside it",
  async (encrypted_content) => {
    const reasoning = { type: "reasoning", summary: [{ text: THOUGHT }], content: null, encrypted_content };
    const called = { type: "function_call", call_id: "c", name: "f", arguments: "{}" };
    await respond({ input: [reasoning, called, { type: "function_call_output", call_id: "c", output: "ok" }] });
    expect(edge.origin.asks[0].prompt).toContain(`<|channel|>analysis<|message|>${THOUGHT}<|end|>`);
  },
);

test("a Codex sub-agent gets its task as a user's message", async () => {
  const content = [
    { type: "input_text", text: "Sender: /root\nPayload:" },
    { type: "encrypted_content", encrypted_content: "Say hi" },
  ];
  await respond({ input: [{ type: "agent_message", id: "amsg_1", author: "/root", recipient: "/root/a", content }] });
  expect(edge.origin.asks[0].prompt).toContain("<|start|>user<|message|>Sender: /root\nPayload:\nSay hi<|end|>");
});

test("letter case, nulls and unknown fields change nothing", async () => {
  edge.origin.play(CALLING);
  await respond({ tools: [weather] });
  await respond({
    input: [{ type: " Message", role: "USER", id: null, content: [{ type: "Input_Text", text: QUESTION }] }],
    tools: [{ ...weather, type: "Function", strict: null }],
    tool_choice: "AUTO",
    text: { format: null },
    previous_response_id: null,
    background: false,
    novelty: 1,
  });
  expect(edge.origin.asks[1].prompt).toBe(edge.origin.asks[0].prompt);
});

describe("bad input", () => {
  test.each([
    [{ model: undefined }, "model", "expected string"],
    [{ input: [] }, "input", "no messages"],
    [{ input: 5 }, "input", "expected string"],
    [{ input: [{ role: "robot", content: "x" }] }, "input[0].role", "assistant"],
    [{ input: [{ type: "telegram" }] }, "input[0].type", '"telegram" is not supported'],
    [{ input: [{ role: "user", content: [{ type: "input_text" }] }] }, "input[0].content[0].text", "expected string"],
    [{ input: [{ type: "function_call_output", call_id: 7, output: "x" }] }, "input[0].call_id", "expected string"],
    [{ tools: [WEATHER] }, "tools[0].name", "expected string"],
    [{ tools: [weather, weather] }, "tools", "Two tools"],
    [{ tools: [weather], tool_choice: { type: "function" } }, "tool_choice.name", "expected a name"],
    [{ tool_choice: { type: "web_search" } }, "tool_choice", "web_search"],
    [{ text: { format: { type: "json_schema" } } }, "text.format.schema", "needs a schema"],
    [{ max_output_tokens: 0 }, "max_output_tokens", ">=1"],
    [{ background: true }, "background", "not supported"],
    [{ conversation: "conv_1" }, "conversation", "previous_response_id"],
  ])("%j", async (fields, param, words) => {
    const response = await edge.post("/v1/responses", { ...base, stream: true, ...fields });
    expect(response.status).toBe(400);
    expect((await response.json()).error).toMatchObject({
      type: "invalid_request_error",
      param,
      message: expect.stringContaining(words),
    });
    expect(edge.origin.asks).toEqual([]);
  });

  test("an overflow has the code that Codex reads and the words that LangChain reads", async () => {
    await expect(respond({ input: "1".repeat(140_000), stream: true })).rejects.toMatchObject({
      status: 400,
      code: "context_length_exceeded",
      param: "input",
      message: expect.stringContaining("maximum context length"),
    });
  });
});
