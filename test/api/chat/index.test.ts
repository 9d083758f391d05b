import { describe, expect, test, vi } from "vitest";
import { chat, eventsOf, fromStream, HELLO } from "../../support/chat.ts";
import { forThisTest, GPT_OSS, QWEN, startFastEdge, useEdge } from "../../support/edge.ts";
import { answer, call, callHeader, NEXT, think, WEATHER } from "../../support/harmony.ts";

const edge = useEdge();
const PATH = "/v1/chat/completions";

describe("a request", () => {
  test.each([
    [{ messages: undefined }, "messages"],
    [{ messages: [{ role: "robot", content: "x" }] }, "messages[0].role"],
    [{ messages: [{ role: "user", content: 7 }] }, "messages[0].content"],
    [{ messages: [{ role: "user", contnet: "x" }] }, "messages[0].content"],
    [{ temperature: "warm" }, "temperature"],
    [{ max_tokens: 0 }, "max_tokens"],
    [{ tools: [{ type: "function", function: {} }] }, "tools[0].function.name"],
    [{ tools: [WEATHER, WEATHER] }, "tools"],
    [{ tools: [{ function: { name: "a<|end|>" } }] }, "tools"],
    [{ tool_choice: "required" }, "tool_choice"],
    [{ response_format: { type: "json_schema" } }, "response_format.json_schema.schema"],
    [{ logprobs: false, top_logprobs: 2 }, "top_logprobs"],
    [{ logprobs: true, top_logprobs: 21 }, "top_logprobs"],
    [{ functions: [WEATHER.function] }, "functions"],
    [{ stop_token_ids: [7] }, "stop_token_ids"],
  ])("with %j is refused by name, before any generation", async (request, param) => {
    edge.origin.play({ text: answer("x") });
    expect(await chat(edge, request)).toMatchObject({ status: 400, error: { param, type: "invalid_request_error" } });
    expect(edge.origin.asks).toEqual([]);
  });

  test("as people type it gives the prompt of a clean one", async () => {
    edge.origin.play({ text: call("get_weather", '{"city":"Oslo"}') });
    await chat(edge, { tools: [WEATHER], tool_choice: "required" });
    const messages = [{ role: " User", content: [{ type: "text", text: "Hello" }], tool_calls: null, x: 1 }];
    const untidy = {
      model: " GPT-OSS-20b ",
      messages,
      tools: [WEATHER],
      tool_choice: "Required",
      logprobs: false,
      functions: [],
      n: null,
    };
    expect((await chat(edge, untidy)).finish).toBe("tool_calls");
    expect(edge.origin.asks[1].body).toEqual(edge.origin.asks[0].body);
  });

  test("on the chat route keeps its parts and unknown fields, and sends only what every vLLM takes", async () => {
    edge.origin.play({ content: "A cat." });
    const parts = [
      { type: "text", text: "What?" },
      { type: "image_url", image_url: { url: "data:,x" } },
    ];
    const messages = [
      { role: "developer", content: "Be brief." },
      { role: "system", content: "Be kind." },
      { role: "user", content: parts, name: "ada" },
    ];
    await chat(edge, { model: QWEN, messages, reasoning_effort: "None", priority: 3, stop: "x" });
    const { body } = edge.origin.asks[0];
    expect(body.messages).toEqual([{ role: "system", content: "Be brief.\n\nBe kind." }, messages[2]]);
    expect(body).toMatchObject({
      priority: 3,
      reasoning_effort: "low",
      chat_template_kwargs: { enable_thinking: false },
    });
    expect(Object.keys(body)).not.toContain("stop");
    expect(Object.keys(body)).not.toContain("tool_choice");
  });

  test("can have the model continue an answer", async () => {
    edge.origin.play({ text: " a time.<|return|>" });
    const messages = [...HELLO, { role: "assistant", content: "Once upon" }];
    expect((await chat(edge, { messages, continue_final_message: true })).content).toBe(" a time.");
    expect(edge.origin.asks[0].prompt).toMatch(/<\|channel\|>final<\|message\|>Once upon$/);
  });
});

describe.each([true, false])("a reply (stream: %s)", (stream) => {
  test("counts reasoning tokens, and can leave the reasoning out", async () => {
    edge.origin.play({ text: think("one two three") + answer("Yes") });
    const reply = await chat(edge, { stream, include_reasoning: false });
    expect(reply).toMatchObject({ content: "Yes", reasoning: "" });
    expect(reply.usage).toMatchObject({
      prompt_tokens: edge.origin.asks[0].tokens.length,
      completion_tokens: 15,
      completion_tokens_details: { reasoning_tokens: 4 },
    });
  });

  test("steps the seed for each choice, and counts the prompt once", async () => {
    edge.origin.play(({ body }) => ({ text: answer(`Seed ${body.seed}`) }));
    const { choices, usage, generations } = await chat(edge, { stream, n: 3, seed: 5 });
    expect(choices.map(({ content }) => content)).toEqual(["Seed 5", "Seed 6", "Seed 7"]);
    expect(usage.prompt_tokens).toBe(edge.origin.asks[0].tokens.length);
    expect(generations).toBe(3);
  });

  test("stops its other choices when one fails", async () => {
    edge.origin.play(
      { text: answer("word ".repeat(5000)), delay: 5 },
      { status: 400, body: { error: { message: "No." } } },
    );
    const response = await edge.post(PATH, { model: GPT_OSS, messages: HELLO, stream, n: 2 });
    const { error } = stream && response.ok ? fromStream(await response.text()) : await response.json();
    expect(error.message).toContain("No.");
    await vi.waitFor(() => expect(edge.origin.asks[0].state).toBe("dropped"), 10_000);
    const lines = () => edge.logs.filter((line) => line.includes(response.headers.get("x-request-id")));
    await vi.waitFor(() => expect(lines()).toHaveLength(2), 10_000);
    for (const line of lines()) expect(line).toContain('"outcome":"invalid_request"');
  });

  test("holds one call if parallel_tool_calls is false", async () => {
    edge.origin.play({ text: `${callHeader("get_weather")}{"city":"A"}${NEXT}${call("get_weather", '{"city":"B"}')}` });
    expect((await chat(edge, { stream, tools: [WEATHER] })).calls).toHaveLength(2);
    expect(await chat(edge, { stream, tools: [WEATHER], parallel_tool_calls: false })).toMatchObject({
      calls: [{ arguments: '{"city":"A"}' }],
      repairs: ["call_dropped"],
    });
  });

  test("ends at a stop string, and so does the generation", async () => {
    edge.origin.play({ text: think("END?") + answer(`one END${" more".repeat(5000)}`), delay: 1 });
    expect(await chat(edge, { stream, stop: "END" })).toMatchObject({
      reasoning: "END?",
      content: "one ",
      finish: "stop",
    });
    await vi.waitFor(() => expect(edge.origin.asks[0].state).toBe("dropped"), 10_000);
  });
});

describe("a stream", () => {
  const open = (init, proxy = edge) => proxy.post(PATH, { model: GPT_OSS, messages: HELLO, stream: true }, init);

  test("has no usage chunk unless asked, and reports in its last chunk", async () => {
    edge.origin.play({ text: answer("Yes.") });
    const events = eventsOf(await (await open()).text());
    expect(events.at(-2)).toMatchObject({ choices: [{ finish_reason: "stop" }], harmony_edge: { generations: 1 } });
    expect(events.filter((event) => event.usage)).toEqual([]);
  });

  test("whose client leaves aborts the origin", async () => {
    edge.origin.play({ text: answer("word ".repeat(5000)), delay: 5 });
    const leaving = new AbortController();
    await (await open({ signal: leaving.signal })).body.getReader().read();
    leaving.abort();
    await vi.waitFor(() => expect(edge.origin.asks[0].state).toBe("dropped"), 10_000);
    await vi.waitFor(() => expect(edge.logs.join()).toContain('"outcome":"client_left"'), 10_000);
    expect(edge.origin.asks).toHaveLength(1);
  });

  test("whose client leaves before the first token stops waiting for it", async () => {
    const fast = await forThisTest(startFastEdge());
    fast.origin.play({ text: answer("Never."), fault: { after: 0, kind: "stall" } });
    const leaving = new AbortController();
    const opening = open({ signal: leaving.signal }, fast).catch(() => {});
    await vi.waitFor(() => expect(fast.origin.asks).toHaveLength(1), 10_000);
    leaving.abort();
    await opening;
    await vi.waitFor(() => expect(fast.origin.asks[0].state).toBe("dropped"), 40_000);
  }, 60_000);
});
