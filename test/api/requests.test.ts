// What the three APIs have in common on the way in: lenient fields, and tools of every kind.
import { beforeEach, describe, expect, test } from "vitest";
import { anthropic, openAi } from "../clients/sdks.ts";
import { HELLO } from "../support/chat.ts";
import { GPT_OSS, QWEN, useEdge } from "../support/edge.ts";
import { answer, call, think } from "../support/harmony.ts";
import { HARMONY_TOKENS, withLogprobs } from "./logprobs-play.ts";

const edge = useEdge();
const model = GPT_OSS;
const promptOf = (index) => edge.origin.asks[index].prompt;
const message = (fields) => anthropic(edge).messages.create({ model, max_tokens: 500, messages: HELLO, ...fields });
const respond = (fields) => openAi(edge).responses.create({ model, input: HELLO, ...fields });

beforeEach(() => edge.origin.play({ text: think("Hm.") + answer("Yes.") }));

describe.each([
  ["/v1/chat/completions", "messages", { max_tokens: 500, n: 1, seed: 7, min_p: 0.1, thinking_token_budget: 99 }],
  ["/v1/responses", "input", { max_output_tokens: 500, seed: 7, presence_penalty: -0.5 }],
  ["/v1/messages", "messages", { max_tokens: 500, top_k: 5 }],
])("%s", (path, field, own) => {
  const post = (fields) => edge.post(path, { model, [field]: HELLO, ...fields });

  test("refuses a model's name that is too long to repeat", async () => {
    const response = await post({ model: "m".repeat(513) });
    expect([response.status, (await response.json()).error.message]).toEqual([400, expect.stringContaining("512")]);
  });

  test("takes numbers that are sent as text", async () => {
    const numbers = { ...own, temperature: 0.5, top_p: 1, priority: 3 };
    await post(numbers);
    await post(Object.fromEntries(Object.entries(numbers).map(([name, value]) => [name, ` ${value}`])));
    expect(edge.origin.asks[1].body).toEqual(edge.origin.asks[0].body);
    expect(edge.origin.asks[1].body).toMatchObject({ max_tokens: 500, temperature: 0.5, priority: 3 });
  });

  test.each(["", "0x10", "1,5", "Infinity", true])("refuses the temperature %j by name", async (temperature) => {
    const response = await post({ temperature });
    expect([response.status, (await response.json()).error.message]).toEqual([
      400,
      expect.stringMatching(/^temperature/),
    ]);
  });

  test("refuses thousands of unknown fields", async () => {
    const unknown = Object.fromEntries(Array.from({ length: 5000 }, (_, at) => [`f${at}`, 0]));
    const block = { role: "user", content: [{ type: "TEXT", text: "Hello", ...unknown }], ...unknown };
    for (const fields of [unknown, { [field]: [block] }]) {
      expect((await (await post(fields)).json()).error.message).toMatch(/fields; the limit is 1000/);
    }
  });
});

test("Chat's custom tools take free text, and their calls go back as they came", async () => {
  edge.origin.play({ text: call("sql", '{"input":"select \\"a\\""}') }, { text: answer("Done.") });
  const grammar = { syntax: "lark", definition: "start: QUERY" };
  const tools = [{ type: "custom", custom: { name: "sql", format: { type: "grammar", grammar } } }];
  const create = (fields) => openAi(edge).chat.completions.create({ model, messages: HELLO, tools, ...fields });
  const called = (await create({ tool_choice: { type: "custom", custom: { name: "sql" } } })).choices[0].message;
  expect(called.tool_calls).toEqual([
    { id: expect.any(String), type: "custom", custom: { name: "sql", input: 'select "a"' } },
  ]);
  expect(promptOf(0)).toContain("start: QUERY");
  await create({ messages: [...HELLO, called, { role: "tool", tool_call_id: called.tool_calls[0].id, content: "1" }] });
  expect(edge.origin.asks.at(-1).prompt).toContain('{"input":"select \\"a\\""}<|call|>');
});

describe("a hosted tool", () => {
  const search = { type: "web_search_20250305", name: "web_search" };

  test("that is the only tool: the model hears that it cannot search, and the reply says that no search ran", async () => {
    const body = { model, max_tokens: 500, messages: HELLO, system: "Search.", tools: [search] };
    const whole = await message(body);
    const streamed = await anthropic(edge).messages.stream(body).finalMessage();
    const response = await respond({ tools: [{ type: "web_search" }] });
    for (const text of [whole.content[0].text, streamed.content[0].text, response.output_text]) {
      expect(text).toMatch(/^\[No search ran: .*\]\n\nYes\.$/);
    }
    expect(whole.harmony_edge.tools_left_out).toEqual([search.type]);
    expect(promptOf(0)).toMatch(/Search\.\n\n.*You cannot search/);
    expect(promptOf(0)).not.toContain("web_search");
  });

  test.each([
    ["/v1/messages", { type: "tool", name: "web_search" }],
    ["/v1/messages", { type: "any" }],
    ["/v1/responses", { type: "web_search" }],
    ["/v1/responses", "required"],
    ["/v1/responses", { type: "allowed_tools", mode: "required", tools: [{ type: "web_search" }] }],
  ])("that is the only tool is served on %s though the choice is %j", async (path, tool_choice) => {
    const response = await edge.post(path, { model, messages: HELLO, input: HELLO, tools: [search], tool_choice });
    expect([response.status, await response.text()]).toEqual([200, expect.stringMatching(/No search ran.*Yes\./)]);
  });

  test("beside the client's own tools is only told to the model", async () => {
    expect((await message({ tools: [search, { name: "look" }] })).content).toEqual([{ type: "text", text: "Yes." }]);
    expect(promptOf(0)).toContain("You cannot search");
  });
});

describe("a response's input", () => {
  test("is counted as the prompt that it gives", async () => {
    const { id } = await respond();
    const body = { model, input: "More.", previous_response_id: id, tools: [{ type: "function", name: "look" }] };
    const counted = await openAi(edge).responses.inputTokens.count(body);
    await respond(body);
    expect(counted).toEqual({ object: "response.input_tokens", input_tokens: edge.origin.asks[1].tokens.length });
  });

  test("is listed with its chain, a page at a time, and each item can be referred to", async () => {
    const first = await respond({ input: "One." });
    const { id } = await respond({ input: "Two.", previous_response_id: first.id });
    const items = [];
    for await (const item of openAi(edge).responses.inputItems.list(id, { limit: 3 })) items.unshift(item);
    const said = (text) => ({ type: "message", role: "user", content: [{ type: "input_text", text }] });
    expect(items).toMatchObject([said("One."), ...first.output, said("Two.")]);
    const page = await openAi(edge).responses.inputItems.list(id, { order: "asc", after: items[2].id });
    expect([page.data, page.has_more]).toEqual([items.slice(3), false]);
    await respond({ input: [{ type: "item_reference", id: items[0].id }] });
    expect(promptOf(2)).toBe(promptOf(0));
  });

  test("is not listed for an unknown response, or after an unknown item", async () => {
    const { inputItems } = openAi(edge).responses;
    await expect(inputItems.list(`resp_${"0".repeat(32)}`)).rejects.toMatchObject({ status: 404 });
    await expect(inputItems.list((await respond()).id, { after: "x" })).rejects.toMatchObject({ param: "after" });
  });
});

test("a message's phase tells a preamble from the answer", async () => {
  const preamble = "<|channel|>commentary<|message|>Looking.<|end|><|start|>assistant";
  edge.origin.play({ text: preamble + call("look", "{}") }, { text: answer("Yes.") });
  const tools = [{ type: "function", name: "look" }];
  expect((await respond({ tools })).output[0].phase).toBe("commentary");
  expect((await respond({ tools })).output[0].phase).toBe("final_answer");
});

test("Anthropic's SDK lists the models", async () => {
  const { models } = anthropic(edge);
  const page = await models.list();
  expect(page.hasNextPage()).toBe(false);
  expect(page.data).toContainEqual(await models.retrieve(model));
  expect(page.data.find(({ id }) => id === model)).toMatchObject({ type: "model", max_input_tokens: 131072 });
  const { error, requestID } = await models.retrieve("no-such-model").catch((thrown) => thrown);
  expect(error).toMatchObject({ error: { type: "not_found_error" }, request_id: requestID });
  expect(requestID).toMatch(/^req_/);
});

test.each([
  [GPT_OSS, HARMONY_TOKENS],
  [QWEN, ["<think>", "Hm", "</think>", "Yes", " indeed"]],
])("the SDK gets log probabilities for the answer of %s, whole and streamed", async (model, tokens) => {
  edge.origin.play(withLogprobs(tokens));
  const { chat, responses } = openAi(edge);
  const asChat = { model, messages: HELLO, logprobs: true, top_logprobs: 2 };
  const asResponses = { model, input: HELLO, top_logprobs: 2 };
  const lists = [
    (await chat.completions.create(asChat)).choices[0].logprobs.content,
    (await chat.completions.stream(asChat).finalChatCompletion()).choices[0].logprobs.content,
    (await responses.create(asResponses)).output.at(-1).content[0].logprobs,
    (await responses.stream(asResponses).finalResponse()).output.at(-1).content[0].logprobs,
  ];
  const sampled = (token) => ({ token, logprob: -0.5, top_logprobs: [{ token }, { token: "Maybe" }] });
  expect(lists).toMatchObject(Array(4).fill(["Yes", " indeed"].map(sampled)));
});

describe.each([
  ["/v1/chat/completions", { messages: HELLO }],
  ["/v1/messages", { messages: HELLO }],
  ["/v1/responses", { input: "Hi" }],
])("%s", (path, fields) => {
  const wrong = { priority: "high", cache_salt: 7, chat_template_kwargs: "none", tool_stream: "auto" };

  test.each(Object.entries(wrong))("refuses a %s of the wrong type by name", async (field, value) => {
    const response = await edge.post(path, { model, ...fields, [field]: value });
    expect([response.status, (await response.json()).error.message]).toEqual([400, expect.stringContaining(field)]);
  });
});
