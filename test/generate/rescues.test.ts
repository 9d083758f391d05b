import { describe, expect, test, vi } from "vitest";
import { chat } from "../support/chat.ts";
import { QWEN, useEdge } from "../support/edge.ts";
import { answer, call, callHeader, NEXT, preamble, think, WEATHER } from "../support/harmony.ts";

const TIME = { type: "function", function: { name: "get_time" } };
const STRICT = { function: { ...WEATHER.function, strict: true } };
const CITY = { type: "json_schema", json_schema: { name: "city", strict: true, schema: WEATHER.function.parameters } };
const OSLO = { name: "get_weather", arguments: '{"city":"Oslo"}' };
const FINAL = "<|channel|>final<|message|>";
const THOUGHT = think("Hm.");
const WRONG_CALL = { text: THOUGHT + call("get_weather", '{"town":"Oslo"}') };
const ENDLESS = 3000;

/** Each row: the request, what the model writes, how the follow-up's prompt must end, what it writes then, and the turn. */
const ROWS = [
  ["empty_turn", {}, `${THOUGHT}<|return|>`, THOUGHT + FINAL, "4<|return|>", { content: "4", reasoning: "Hm." }],
  ["empty_turn", { tools: [WEATHER] }, THOUGHT, `${THOUGHT}<|channel|>`, "final<|message|>4", { content: "4" }],
  [
    "unknown_tool",
    { tools: [WEATHER] },
    preamble("Searching.") + call("search", "{}"),
    "does not exist. Use only the tools that are listed.<|end|><|start|>assistant<|channel|>",
    call("get_weather", OSLO.arguments).replace("<|channel|>", ""),
    { content: "Searching.", calls: [OSLO] },
  ],
  [
    "tool_choice",
    { tools: [WEATHER, TIME], tool_choice: "required" },
    THOUGHT + answer("Mild."),
    `${THOUGHT}<|channel|>commentary to=functions`,
    `.get_weather<|message|>${OSLO.arguments}<|call|>`,
    { content: "", calls: [OSLO] },
  ],
  [
    "tool_choice",
    { tools: [WEATHER, TIME], tool_choice: { function: { name: "get_weather" } } },
    THOUGHT + call("get_time", "{}"),
    THOUGHT + callHeader("get_weather"),
    OSLO.arguments,
    { calls: [OSLO] },
  ],
  [
    "tool_choice",
    { tools: [TIME], tool_choice: "none" },
    THOUGHT + call("get_time", "{}"),
    THOUGHT + FINAL,
    "Noon.",
    { content: "Noon.", calls: [] },
  ],
  [
    "invalid_arguments",
    { tools: [STRICT] },
    WRONG_CALL.text,
    THOUGHT + callHeader("get_weather"),
    OSLO.arguments,
    { calls: [OSLO] },
  ],
  [
    "response_format",
    { response_format: CITY },
    THOUGHT + answer("Oslo!"),
    THOUGHT + FINAL,
    OSLO.arguments,
    { content: OSLO.arguments },
  ],
  ["filler", {}, `${FINAL}Done.${" …".repeat(ENDLESS)}`, `${FINAL}Done.`, " More?", { content: "Done. More?" }],
  ["reasoning_loop", {}, think(" Check again.".repeat(ENDLESS)), NEXT + FINAL, "4", { content: "4" }],
  [
    "reasoning_budget",
    { thinking_token_budget: 4 },
    think("a b c d e f g"),
    think("a b c") + FINAL,
    "4",
    { reasoning: "a b c" },
  ],
].map(([name, request, first, ending, second, turn]) => ({ name, request, first, ending, second, turn }));

describe.each([true, false])("gpt-oss (stream: %s)", (stream) => {
  const edge = useEdge();
  const ask = (request) => chat(edge, { stream, ...request });

  test.each(ROWS)("$name goes on from the last good text", async ({ name, request, first, ending, second, turn }) => {
    edge.origin.play({ text: first }, { text: second });
    expect(await ask(request)).toMatchObject({ ...turn, repairs: expect.arrayContaining([name]), generations: 2 });
    const [before, after] = edge.origin.asks;
    expect(after.prompt.startsWith(before.prompt)).toBe(true);
    expect(after.prompt.slice(-ending.length)).toBe(ending);
    expect(before.body.structured_outputs).toBeUndefined();
  });

  test("wrong arguments are asked for under a grammar, then under the form that opens every gate", async () => {
    edge.origin.play(WRONG_CALL, { text: '{"town":"Oslo"}' }, { text: OSLO.arguments });
    expect(await ask({ tools: [WEATHER] })).toMatchObject({ calls: [OSLO], reasoning: "Hm.", generations: 3 });
    const { body, prompt } = edge.origin.asks[2];
    expect(body).toMatchObject({
      guided_json: WEATHER.function.parameters,
      structured_outputs: { json: WEATHER.function.parameters },
    });
    expect(prompt.endsWith(`${FINAL}<|return|><|start|>assistant${callHeader("get_weather")}`)).toBe(true);
  });

  test.each([
    ["they stay wrong", { text: '{"place":"Oslo"}' }],
    ["the origin fails", { status: 500 }],
    ["the limit cuts the follow-up", { text: '{"ci', finish: "length" }],
  ])("if %s, only a tool that is not strict gets the model's own JSON", async (_, followUp) => {
    edge.origin.play(WRONG_CALL, followUp);
    const reply = await ask({ tools: [WEATHER] });
    expect(reply).toMatchObject({ calls: [{ arguments: '{"town":"Oslo"}' }], finish: "tool_calls" });
    expect(reply.repairs).toContain("schema_mismatch");
    edge.origin.play(WRONG_CALL, followUp);
    const strict = await ask({ tools: [STRICT] });
    expect(strict.calls ?? []).toEqual([]);
    expect(strict.error?.type ?? strict.finish).toBe(followUp.finish ?? "server_error");
  });

  test("a grammar that the origin refuses is left out, and the answer is checked instead", async () => {
    edge.origin.play(
      { text: answer("x") },
      { status: 400, body: { error: { message: "Grammar error" } } },
      { text: OSLO.arguments },
    );
    expect((await ask({ response_format: CITY })).content).toBe(OSLO.arguments);
    expect(edge.origin.asks.map(({ body }) => Boolean(body.guided_json))).toEqual([false, true, false]);
  });

  test("an answer that breaks a strict schema is an error", async () => {
    edge.origin.play({ text: answer("x") }, { text: '{"city":7}' });
    expect((await ask({ response_format: CITY })).error.message).toContain("breaks its schema at #/city");
  });

  test("filler that comes a second time runs to its end, and a cut text is not called complete", async () => {
    const dots = ".".repeat(600);
    edge.origin.play({ text: `${FINAL}Done${"\n".repeat(ENDLESS)}`, delay: 1 }, { text: `${dots} 12<|return|>` });
    expect(await ask()).toMatchObject({ content: `Done${dots} 12`, finish: "stop", generations: 2 });
    await vi.waitFor(() => expect(edge.origin.asks[0].state).toBe("dropped"));

    edge.origin.play({ text: `${FINAL}Done${dots}`, finish: "length" }, { text: dots, finish: "length" });
    expect(await ask()).toMatchObject({ finish: "length", generations: 2 });
  });

  test("an answer that was continued after filler, and then breaks for good, is no success", async () => {
    edge.origin.play(
      { text: `${FINAL}Done.${"\n".repeat(ENDLESS)}` },
      { text: " And then", fault: { after: 1, kind: "end" } },
    );
    expect((await ask()).error.code).toBe("origin_error");
  });

  test("arguments that run on in white space are stopped, and asked for again", async () => {
    edge.origin.play(
      { text: `${callHeader("get_weather")}{"city":${"\n".repeat(ENDLESS)}`, finish: "length" },
      { text: `${OSLO.arguments}<|return|>` },
    );
    expect(await ask({ tools: [WEATHER] })).toMatchObject({ calls: [OSLO], repairs: ["filler", "invalid_arguments"] });
  });

  test("a follow-up that comes back empty does not turn lost arguments into {}", async () => {
    edge.origin.play({ text: call("get_time", '{"zone":') }, { text: "<|return|>" }, { text: '{"zone":"CET"}' });
    expect((await ask({ tools: [TIME] })).calls).toEqual([{ name: "get_time", arguments: '{"zone":"CET"}' }]);
  });

  test("a stop string of line breaks ends the answer before they count as filler", async () => {
    edge.origin.play({ text: `${FINAL}Done.${"\n".repeat(ENDLESS)}` });
    expect(await ask({ stop: "\n\n" })).toMatchObject({ content: "Done.", generations: 1 });
  });

  test("a loop is not shown to the model again", async () => {
    edge.origin.play({ text: think(" Check again.".repeat(ENDLESS)) }, { text: "4" });
    await ask();
    expect(edge.origin.asks[1].prompt.split("Check again.").length).toBeLessThan(25);
  });

  test("follow-ups run out at three, with an error that names the cause", async () => {
    edge.origin.play({ text: THOUGHT }, { text: "<|return|>" });
    expect((await ask()).error).toMatchObject({
      code: "broken_turn",
      message: expect.stringContaining("neither an answer"),
    });
    expect(edge.origin.asks).toHaveLength(4);
  });

  test("follow-ups share the client's limit, and usage sums their output", async () => {
    edge.origin.play({ text: THOUGHT }, { text: "word ".repeat(100) });
    const { finish, usage } = await ask({ max_tokens: 30 });
    expect(edge.origin.asks.map(({ body }) => body.max_tokens)).toEqual([30, 21]);
    expect({ finish, ...usage }).toMatchObject({
      finish: "length",
      completion_tokens: 30,
      prompt_tokens: edge.origin.asks[0].tokens.length,
    });
  });

  test("with the limit used up, there is no follow-up", async () => {
    edge.origin.play({ text: THOUGHT });
    expect(await ask({ max_tokens: 9 })).toMatchObject({ finish: "length", generations: 1 });
  });
});

describe("the chat route", () => {
  const edge = useEdge({ settings: { MODELS: JSON.stringify({ brief: { model: QWEN, reasoningBudget: 3 } }) } });
  const ask = (request) => chat(edge, { model: QWEN, ...request });
  const followUp = () => edge.origin.asks[1].body;
  const NO_THINKING = { chat_template_kwargs: { enable_thinking: false } };

  test.each([
    ["empty_turn", {}, { reasoning: "It is 4." }],
    ["reasoning_loop", {}, { reasoning: " Again.".repeat(ENDLESS) }],
    ["reasoning_budget", { model: "brief" }, { reasoning: "a b c d e f", content: "late" }],
  ])("%s asks again with thinking off", async (name, request, first) => {
    edge.origin.play(first, { content: "4" });
    expect(await ask(request)).toMatchObject({ content: "4", repairs: [name] });
    expect(followUp()).toMatchObject(NO_THINKING);
  });

  test("a request's budget wins over its model's", async () => {
    edge.origin.play({ reasoning: "a b c d e f", content: "4" });
    expect(await ask({ model: "brief", thinking_token_budget: -1 })).toMatchObject({ content: "4", generations: 1 });
  });

  test("a model that cannot stop thinking is left to finish", async () => {
    edge.origin.play({ reasoning: "a b c d e f", content: "4" });
    expect(await ask({ model: "brief" })).toMatchObject({ content: "4", generations: 2 });
  });

  test("the model is told of a tool that does not exist", async () => {
    edge.origin.play({ content: "Searching.", calls: [{ name: "search", arguments: "{}" }] }, { calls: [OSLO] });
    expect(await ask({ tools: [WEATHER] })).toMatchObject({
      content: "Searching.",
      calls: [OSLO],
      repairs: ["unknown_tool"],
    });
    expect(followUp().messages.slice(1)).toMatchObject([
      { role: "assistant", content: "Searching.", tool_calls: [{ function: { name: "search" } }] },
      { role: "tool", content: expect.stringContaining("does not exist") },
    ]);
  });

  test("wrong arguments force the tool", async () => {
    edge.origin.play({ calls: [{ name: "get_weather", arguments: '{"town":1}' }] }, { content: OSLO.arguments });
    expect((await ask({ tools: [WEATHER, TIME] })).calls).toEqual([OSLO]);
    expect(followUp().tool_choice).toEqual({ type: "function", function: { name: "get_weather" } });
  });

  test("an origin that ignores a named tool is stopped in its prose, then asked for the arguments as JSON", async () => {
    edge.origin.play(({ body }) => ({ content: body.response_format ? OSLO.arguments : "Mild. ".repeat(ENDLESS) }));
    const reply = await ask({
      tools: [TIME, WEATHER],
      tool_choice: { function: { name: "get_weather" } },
      max_tokens: ENDLESS,
    });
    expect(reply).toMatchObject({ content: "", calls: [OSLO], generations: 3 });
    expect(edge.origin.asks[2].body.response_format.json_schema.schema).toEqual(WEATHER.function.parameters);
  });

  test("a preamble is not repeated when its call is asked for again", async () => {
    edge.origin.play(
      { content: "Checking.", calls: [{ name: "get_weather", arguments: '{"town":1}' }] },
      { content: "Checking.", calls: [OSLO] },
    );
    expect(await ask({ tools: [WEATHER] })).toMatchObject({ content: "Checking.", calls: [OSLO] });
  });

  test("a result that the model makes up is no answer", async () => {
    edge.origin.play({ content: "<tool_response>\nNoon.\n</tool_response>" }, { content: "I cannot tell." });
    expect(await ask({ tools: [TIME] })).toMatchObject({
      content: "I cannot tell.",
      repairs: ["text_after_end", "empty_turn"],
    });
  });

  test("an origin that ignores the forced tool does not turn a lost call into success", async () => {
    edge.origin.play(
      { content: "Checking.", calls: [{ name: "get_weather", arguments: '{"city":' }] },
      { content: "Mild." },
    );
    expect((await ask({ tools: [WEATHER] })).error.message).toContain("get_weather");
  });

  test("a call under tool_choice none is asked again without tools", async () => {
    edge.origin.play({ content: '<tool_call>{"name":"get_time"}</tool_call>' }, { content: "Noon." });
    expect(await ask({ tools: [TIME], tool_choice: "none" })).toMatchObject({ content: "Noon.", calls: [] });
    expect(followUp().tools).toBeUndefined();
  });

  test("prose in place of JSON is never sent", async () => {
    edge.origin.play({ content: "It is Oslo." }, { content: OSLO.arguments });
    expect(await ask({ response_format: CITY, stream: true })).toMatchObject({
      content: OSLO.arguments,
      generations: 2,
    });
  });

  test("filler is cut, and the answer is continued", async () => {
    edge.origin.play({ content: `Done.${" ".repeat(ENDLESS)}` }, { content: " More?" });
    expect((await ask()).content).toBe("Done. More?");
    expect(followUp()).toMatchObject({ continue_final_message: true, add_generation_prompt: false, ...NO_THINKING });
    expect(followUp().messages.at(-1)).toEqual({ role: "assistant", content: "Done." });
  });

  test("a call that the origin closed up at the limit is not delivered", async () => {
    edge.origin.play({ calls: [OSLO] });
    const { usage } = await ask({ tools: [WEATHER] });
    expect(await ask({ tools: [WEATHER], max_tokens: usage.completion_tokens })).toMatchObject({
      calls: [],
      finish: "length",
    });
  });
});

describe("with every rescue off", () => {
  const edge = useEdge({ settings: { RESCUES_OFF: "all" } });
  const FAILS = ["empty_turn", "unknown_tool", "tool_choice", "invalid_arguments", "response_format"];

  test.each(ROWS)("$name costs one generation, and is an error or left alone", async ({ name, request, first }) => {
    edge.origin.play({
      text: first.replace(
        new RegExp(`${NEXT.replaceAll("|", "\\|")}$`),
        FAILS.includes(name) ? "" : NEXT + answer("4"),
      ),
    });
    const reply = await chat(edge, request);
    expect(edge.origin.asks).toHaveLength(1);
    expect(reply).toMatchObject(FAILS.includes(name) ? { status: 502 } : { finish: "stop", repairs: [] });
  });

  test("a broken stream is an error", async () => {
    edge.origin.play({ text: answer("a b c"), fault: { after: 5, kind: "end" } });
    expect((await chat(edge)).status).toBe(502);
    expect(edge.origin.asks).toHaveLength(1);
  });
});
