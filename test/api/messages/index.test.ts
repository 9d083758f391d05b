import { beforeEach, describe, expect, test } from "vitest";
import { ANSWER, ANSWERING, CALLING, QUESTION, RESULT, SECOND_STEP, THOUGHT } from "../../clients/loop.ts";
import { anthropic, eventsOf } from "../../clients/sdks.ts";
import { GPT_OSS, QWEN, useEdge } from "../../support/edge.ts";
import { answer, call, NEXT, preamble, think, WEATHER } from "../../support/harmony.ts";

// With storage off, reasoning can come back only in a signature.
const edge = useEdge({ settings: { RESCUES_OFF: "failover", STORAGE: "off" }, origin: { sample } });
const question = { role: "user", content: QUESTION };
const base = { model: GPT_OSS, max_tokens: 2000, messages: [question] };
const tools = [{ name: "get_weather", input_schema: WEATHER.function.parameters }];
const adaptive = { type: "adaptive" };
const create = (fields) => anthropic(edge).messages.create({ ...base, ...fields });
const streamed = (fields) =>
  anthropic(edge)
    .messages.stream({ ...base, ...fields })
    .finalMessage();

/** The scripted origin takes any chat request for one token to be a sample. The client's are put among the asks. */
function sample(ask) {
  if (ask.raw.includes(QUESTION)) edge.origin.asks.push(ask);
  return { content: "Hello" };
}

beforeEach(() => edge.origin.play(ANSWERING));

describe.each([
  ["whole", create],
  ["streamed", streamed],
])("a %s message", (_, ask) => {
  test("has thinking, text and usage", async () => {
    const system = [{ type: "text", text: "Be brief.", cache_control: { type: "ephemeral" } }];
    const message = await ask({ system, thinking: adaptive, output_config: { effort: "max" } });
    const [{ prompt, tokens }] = edge.origin.asks;
    expect(message).toMatchObject({
      content: [
        { type: "thinking", thinking: "Now I know.", signature: expect.stringMatching(/^he2\./) },
        { type: "text", text: ANSWER },
      ],
      stop_reason: "end_turn",
      usage: { input_tokens: tokens.length },
    });
    expect(prompt).toMatch(/Reasoning: high.*# Instructions\n\nBe brief\./s);
  });

  test.each([undefined, { type: "disabled" }])("opens with the answer when thinking is %j", async (thinking) => {
    expect((await ask({ thinking })).content).toMatchObject([{ type: "text", text: ANSWER }]);
    expect(edge.origin.asks[0].prompt).toContain(thinking ? "Reasoning: low" : "Reasoning: medium");
  });

  test.each([GPT_OSS, QWEN])(
    "with max_tokens 0 is empty, and has %s cache the next request's prompt",
    async (model) => {
      edge.origin.play({ ...ANSWERING, content: ANSWER });
      const message = await ask({ model, tools, max_tokens: 0 });
      await ask({ model, tools });
      const [filling, next, ...more] = edge.origin.asks;
      expect(message).toMatchObject({
        content: [],
        stop_reason: "max_tokens",
        usage: { input_tokens: next.tokens.length, output_tokens: 0 },
      });
      expect({ ...filling.body, max_tokens: base.max_tokens }).toEqual(next.body);
      expect(more).toEqual([]);
    },
  );

  test("carries omitted thinking in its signature", async () => {
    edge.origin.play(CALLING, ANSWERING);
    const { content, stop_reason } = await ask({ tools, thinking: { ...adaptive, display: "omitted" } });
    expect([content[0].thinking, stop_reason]).toEqual(["", "tool_use"]);
    const result = { role: "user", content: [{ type: "tool_result", tool_use_id: content[1].id, content: RESULT }] };
    await ask({ tools, messages: [question, { role: "assistant", content }, result] });
    expect(edge.origin.asks[1].prompt).toContain(SECOND_STEP);
  });

  test("carries reasoning that it was not asked for in a redacted block, just before its call", async () => {
    edge.origin.play({ text: think("First.") + preamble("Looking.") + CALLING.text }, ANSWERING);
    const { content } = await ask({ tools });
    expect(content.map(({ type }) => type)).toEqual(["text", "redacted_thinking", "tool_use"]);
    const result = { role: "user", content: [{ type: "tool_result", tool_use_id: content[2].id, content: RESULT }] };
    await ask({ tools, messages: [question, { role: "assistant", content }, result] });
    expect(edge.origin.asks[1].prompt).toContain(`analysis<|message|>First.\n${THOUGHT}<|end|>`);
  });

  test("opens with the call that it forced", async () => {
    edge.origin.play(CALLING);
    expect((await ask({ tools, tool_choice: { type: "any" } })).content).toMatchObject([{ type: "tool_use" }]);
  });

  test("names the stop sequence that ended it", async () => {
    edge.origin.play({ text: think("Say END.") + answer("One END two") });
    expect(await ask({ stop_sequences: ["never", "END"] })).toMatchObject({
      content: [{ text: "One " }],
      stop_reason: "stop_sequence",
      stop_sequence: "END",
    });
  });

  test("stops at max_tokens", async () => {
    expect(await ask({ max_tokens: 5 })).toMatchObject({ stop_reason: "max_tokens", usage: { output_tokens: 5 } });
  });

  test.each([{ type: "any" }, { type: "tool", name: "get_weather" }])(
    "turns JSON that the origin filed as reasoning into tool_use under %j",
    async (tool_choice) => {
      const call = { name: "get_weather", parameters: { city: "Oslo" } };
      edge.origin.play({ reasoning: JSON.stringify(tool_choice.name ? call.parameters : [call]) });
      const { content } = await ask({ model: QWEN, thinking: adaptive, tools, tool_choice });
      expect(content).toMatchObject([{ type: "tool_use", name: "get_weather", input: { city: "Oslo" } }]);
    },
  );
});

test("a call's input keeps its digits and its order, whole or streamed", async () => {
  const text = '{"b":12345678901234567890,"1":1.10}';
  edge.origin.play({ text: call("count", text) });
  const body = { ...base, tools: [{ name: "count", input_schema: { type: "object" } }] };
  expect(await (await edge.post("/v1/messages", body)).text()).toContain(`"input":${text}`);
  const events = await eventsOf(await edge.post("/v1/messages", { ...body, stream: true }));
  expect(events.flatMap(({ delta }) => delta?.partial_json ?? [])).toEqual([text]);
});

test("thinking and text that alternate become blocks in order, each thinking block with its own signature", async () => {
  edge.origin.play({ text: think("First.") + preamble("Looking.") + CALLING.text }, ANSWERING);
  const { content } = await streamed({ tools, thinking: adaptive });
  expect(content.map(({ type }) => type)).toEqual(["thinking", "text", "thinking", "tool_use"]);
  await create({ tools, messages: [question, { role: "assistant", content }] });
  expect(edge.origin.asks[1].prompt).toContain(`analysis<|message|>First.\n${THOUGHT}<|end|>`);
});

test("a thinking budget cuts reasoning short", async () => {
  const musing = Array.from({ length: 200 }, (_, step) => `Step ${step}.`).join(" ");
  edge.origin.play({ text: think(musing) + answer("Late."), delay: 1 }, ({ prompt }) => ({
    text: answer(ANSWER).slice(prompt.length - prompt.lastIndexOf(NEXT) - NEXT.length),
  }));
  const message = await create({ max_tokens: 5000, thinking: { type: "enabled", budget_tokens: 30 } });
  expect(message.content[1].text).toBe(ANSWER);
  expect(message.harmony_edge.repairs).toContain("reasoning_budget");
});

test("a last message of the assistant's is continued, and not repeated", async () => {
  edge.origin.play({ text: " 4 C.<|return|>" });
  const { content } = await create({ messages: [question, { role: "assistant", content: "It is" }] });
  expect(content).toEqual([{ type: "text", text: " 4 C." }]);
  expect(edge.origin.asks[0].prompt).toMatch(/<\|channel\|>final<\|message\|>It is$/);
});

test("structured output is the JSON alone", async () => {
  edge.origin.play({ text: think("Hm.") + answer('{"city":"Oslo"}') }, { text: '{"city":"Oslo"}<|return|>' });
  const format = { type: "json_schema", schema: WEATHER.function.parameters };
  expect((await create({ output_config: { format } })).content).toEqual([{ type: "text", text: '{"city":"Oslo"}' }]);
  expect(edge.origin.asks[0].prompt).toContain("# Response Formats");
});

test("documents, images, failed results and later system messages reach the prompt in order", async () => {
  const failure = { type: "tool_result", tool_use_id: "t", is_error: true, content: [{ type: "text", text: "Down." }] };
  const notes = { type: "document", title: "Notes", source: { type: "text", data: "Bring a coat." } };
  const image = { type: "image", source: { type: "base64", media_type: "image/png", data: "AA==" } };
  const blocks = [
    { type: "redacted_thinking", data: "opaque" },
    { type: "tool_use", id: "t", name: "get_weather", input: {} },
  ];
  await create({
    messages: [
      question,
      { role: "assistant", content: blocks },
      { role: "user", content: [failure, notes, image] },
      { role: "system", content: "Hurry." },
    ],
  });
  expect(edge.origin.asks[0].prompt).toContain(
    "commentary<|message|>The tool failed.\nDown.<|end|>" +
      "<|start|>user<|message|>Notes\nBring a coat.\n[image left out: this model reads only text]<|end|>" +
      "<|start|>developer<|message|>Hurry.<|end|>",
  );
});

test("a result whose status is failed says so, like one with is_error", async () => {
  const called = { role: "assistant", content: [{ type: "tool_use", id: "t", name: "get_weather", input: {} }] };
  const failure = { type: "tool_result", tool_use_id: "t", status: "failed", content: "Down." };
  await create({ messages: [question, called, { role: "user", content: [failure] }] });
  expect(edge.origin.asks[0].prompt).toContain("commentary<|message|>The tool failed.\nDown.<|end|>");
});

test("a document keeps its title, its context and its images", async () => {
  const content = [
    { type: "text", text: "Rain." },
    { type: "image", source: { type: "url", url: "data:," } },
  ];
  const blocks = [
    { type: "document", title: "Map", context: "From 1990.", source: { type: "content", content } },
    { type: "document", title: "Report", source: { type: "base64", media_type: "application/pdf", data: "AA==" } },
  ];
  await create({ messages: [{ role: "user", content: blocks }] });
  expect(edge.origin.asks[0].prompt).toMatch(/Map\nFrom 1990\.\nRain\.\n\[image left out.*\nReport\n\[file left out/);
});

test("an empty message of the user's does not make the answer before it one to continue", async () => {
  await create({ messages: [question, { role: "assistant", content: ANSWER }, { role: "user", content: [] }] });
  expect(edge.origin.asks[0].prompt).toContain(`${ANSWER}<|end|><|start|>user<|message|><|end|><|start|>assistant`);
});

test("Claude Code's billing line stays out of the prompt, so that the prefix can be cached", async () => {
  const system = ["x-anthropic-billing-header: cc_version=2.1.0; cch=1fdf3;", "Be brief."].map((text) => ({
    type: "text",
    text,
  }));
  const fields = { system, metadata: { user_id: "u" }, context_management: { edits: [] } };
  expect((await edge.post("/v1/messages?beta=true", { ...base, ...fields })).status).toBe(200);
  expect(edge.origin.asks[0].prompt).toContain("# Instructions\n\nBe brief.<|end|>");
});

test.each([GPT_OSS, QWEN])("%s is shown a tool's input_examples after its description", async (model) => {
  edge.origin.play({ ...ANSWERING, content: ANSWER });
  const input_examples = [{ city: "Tromso" }, { city: "Bergen" }];
  await create({ model, tools: [{ ...tools[0], description: "The weather.", input_examples }] });
  await create({ model, tools: [{ ...tools[0], input_examples: [] }] });
  const [shown, plain] = edge.origin.asks.map(({ prompt, body }) => prompt || JSON.stringify(body.tools));
  expect(shown).toMatch(/The weather\..*city.*Tromso.*city.*Bergen/s);
  expect(plain).not.toMatch(/example/i);
});

test.each([GPT_OSS, QWEN])("count_tokens gives the length of the prompt that %s then gets", async (model) => {
  edge.origin.play({ ...ANSWERING, content: ANSWER });
  const body = { model, messages: [question], system: "Be brief.", tools };
  const counted = await anthropic(edge).messages.countTokens(body);
  expect(edge.origin.asks).toEqual([]);
  await create(body);
  expect(counted).toEqual({ input_tokens: edge.origin.asks[0].tokens.length });
});

test("a failure mid-stream is an error event, which the SDK raises", async () => {
  edge.origin.play({ text: answer("One two three four"), fault: { after: 6, kind: "error" }, delay: 30 });
  const stream = anthropic(edge).messages.stream(base);
  let text = "";
  stream.on("text", (delta) => {
    text += delta;
  });
  await expect(stream.finalMessage()).rejects.toMatchObject({ error: { type: "error", error: { type: "api_error" } } });
  expect(text).toMatch(/^One/);
});
