import { expect, test } from "vitest";
import { LIMITS } from "../../src/turn/limits.ts";
import { GPT_OSS, QWEN, useEdge } from "../support/edge.ts";
import { answer, call, callHeader, NEXT, think, WEATHER } from "../support/harmony.ts";
import { step } from "../support/job.ts";
import { marked } from "./marked.ts";

const edge = useEdge({ origin: { ownedBy: "vllm" } });
const messages = [{ role: "user", content: "Weather in Oslo?" }];
const REQUEST = { model: GPT_OSS, messages, tools: [WEATHER] };
const THOUGHT_ONLY = "<|channel|>analysis<|message|>Hm.<|return|>";

const run = async (body, query = "") => (await edge.post(`/inspector/run${query}`, body)).json();
const applied = (first, { from, to, text }) => first.slice(0, from) + text + first.slice(to);

test.each([
  ["no key", ""],
  ["a wrong key", "Bearer other"],
])("with %s nothing reaches the origin", async (_, authorization) => {
  edge.origin.play({ text: answer("Hi.") });
  expect((await edge.post("/inspector/run", REQUEST, { headers: { authorization } })).status).toBe(401);
  expect(edge.origin.asks).toEqual([]);
});

test("shows the prompt that was sent, each repair at its place, and the whole reply of a streamed request", async () => {
  edge.origin.play({ text: think("Hm.<|constrain|> So.") + call("get_weather", "{'city':'Oslo'}") });
  const { prompt, turns, reply, explanations } = await run({ ...REQUEST, stream: true });
  expect(prompt).toBe(edge.origin.asks[0].prompt);
  expect(turns[0].generations.map(marked)).toEqual([
    `${think("Hm.<|constrain|>«stray_token» So.")}${call("get_weather", "{'city':'Oslo'}")}«argument_syntax»`,
  ]);
  expect(Object.keys(explanations)).toEqual(["stray_token", "argument_syntax"]);
  expect(reply.choices[0].message.tool_calls[0].function.arguments).toBe('{"city":"Oslo"}');
});

test("a follow-up's prompt is the first one and a new ending", async () => {
  edge.origin.play({ text: THOUGHT_ONLY }, { text: "final<|message|>Rain.<|return|>" });
  const { prompt, turns, explanations } = await run(REQUEST);
  const [first, second] = turns[0].generations;
  expect(marked(first)).toBe(`${THOUGHT_ONLY}«empty_turn»`);
  expect(second.change.text).toBe(`${think("Hm.")}<|channel|>`);
  expect(applied(prompt, second.change)).toBe(edge.origin.asks[1].prompt);
  expect(explanations.empty_turn.isRescue).toBe(true);
});

test("on the chat route a follow-up's change rebuilds the body that was sent", async () => {
  edge.origin.play({ reasoning: "Hm." }, { content: "Rain." });
  // With a template of the client's own, a follow-up cannot be raw.
  const { prompt, turns } = await run({ ...REQUEST, model: QWEN, chat_template: "{{ messages }}" });
  const { change } = turns[0].generations[1];
  const { stream, stream_options, ...sent } = edge.origin.asks[1].body;
  expect(JSON.parse(applied(prompt, change))).toEqual(sent);
  expect(change.text).not.toContain("Oslo");
});

test("a failed turn keeps its prompt, raw text and repairs", async () => {
  edge.origin.play({ text: `${callHeader("get_weather")}{"town":1}<|call|>` }, { text: '{"town":2}<|call|>' });
  const tools = [{ ...WEATHER, function: { ...WEATHER.function, strict: true } }];
  const { prompt, turns, error, reply } = await run({ ...REQUEST, tools });
  expect(prompt).toContain("Weather in Oslo?");
  expect(marked(turns[0].generations[1])).toBe('{"town":2}<|call|>«invalid_arguments»');
  expect(error).toMatchObject({ status: 502, code: "broken_turn", message: expect.stringContaining("get_weather") });
  expect(reply).toBeUndefined();
});

test("each of n choices has its own trace", async () => {
  edge.origin.play(({ body }) => ({ text: answer(`Seed ${body.seed}.`) }));
  const { turns } = await run({ ...REQUEST, n: 2, seed: 7 });
  expect(turns.map(({ generations }) => generations.map(marked))).toEqual([[answer("Seed 7.")], [answer("Seed 8.")]]);
});

test.each([
  ["chat", { messages }, "", { object: "chat.completion" }],
  ["responses", { input: "Hi", stop: null }, "", { object: "response" }],
  ["messages", { messages, system: "Be brief.", max_tokens: 99 }, "", { type: "message" }],
  ["messages", { messages, tools: [{ name: "f", input_schema: {} }], max_tokens: 99 }, "", { type: "message" }],
  ["messages", { messages, max_tokens: 99 }, "?api=Messages", { type: "message" }],
])("reads as %s: %j %s", async (api, fields, query, reply) => {
  edge.origin.play({ text: answer("Hi.") });
  expect(await run({ model: GPT_OSS, ...fields }, query)).toMatchObject({ api, reply, turns: [{ text: "Hi." }] });
});

test("a request that mixes two APIs is refused, with what gave each away", async () => {
  const { error } = await run({ ...REQUEST, system: "Be brief." });
  expect(error.message).toBe("The request mixes APIs: it has function (chat) and system (messages). Choose the API.");
});

test("stores no response", async () => {
  edge.origin.play({ text: answer("Hi.") });
  const request = { model: GPT_OSS, input: "Hi", store: true };
  const served = await (await edge.post("/v1/responses", request)).json();
  const { reply } = await run(request);
  expect((await edge.request(`/v1/responses/${served.id}`)).status).toBe(200);
  expect((await edge.request(`/v1/responses/${reply.id}`)).status).toBe(404);
});

test("stores no reasoning, but shows the prompt with the reasoning that a real turn stored", async () => {
  const nextPrompt = async ({ choices: [{ message }] }) => {
    const result = { role: "tool", tool_call_id: message.tool_calls[0].id, content: "Rain" };
    const history = [...messages, { role: "assistant", tool_calls: message.tool_calls }, result];
    return (await run({ ...REQUEST, messages: history })).prompt;
  };
  edge.origin.play({ text: think("A private thought.") + call("get_weather", '{"city":"Oslo"}') });
  const served = await (await edge.post("/v1/chat/completions", REQUEST)).json();
  expect(await nextPrompt(served)).toContain("A private thought.");
  expect(await nextPrompt((await run(REQUEST)).reply)).not.toContain("A private thought.");
});

test("has the body limit of the APIs", async () => {
  const response = await edge.post("/inspector/run", { ...REQUEST, user: "x".repeat(LIMITS.bodyBytes) });
  expect(response.status).toBe(413);
});

test("gives the reply's own text, in which a large number is not rounded", async () => {
  edge.origin.play({ text: call("f", '{"id":12345678901234567891}') });
  const { replyText } = await run({ ...REQUEST, tools: [{ name: "f", input_schema: {} }], max_tokens: 99 });
  expect(replyText).toContain('"input":{"id":12345678901234567891}');
});

test("a slow run is still one JSON value", async () => {
  edge.origin.play({ text: answer("Hi."), delay: 150 });
  const text = await (await edge.post("/inspector/run", REQUEST)).text();
  expect(text).toMatch(/^ +\{/);
  expect(JSON.parse(text).turns[0].text).toBe("Hi.");
});

test("a client that leaves stops the generation", async () => {
  edge.origin.play({ text: answer("Hi."), fault: { after: 1, kind: "stall" } });
  const leaving = new AbortController();
  await edge.post("/inspector/run", REQUEST, { signal: leaving.signal });
  await expect.poll(() => edge.origin.asks[0]?.state).toBe("open");
  leaving.abort();
  await expect.poll(() => edge.origin.asks[0].state, { timeout: 5000 }).toBe("dropped");
});

test("each generation has its route and rescue, and a raw follow-up shows only what the proxy appended", async () => {
  edge.origin.play({ reasoning: "Hm." }, { text: "Rain." });
  const { turns } = await run({ ...REQUEST, model: QWEN });
  const [first, second] = turns[0].generations;
  expect([first.route, first.rescue, first.addition]).toEqual(["chat", undefined, undefined]);
  expect(second).toMatchObject({
    route: "raw",
    rescue: "empty_turn",
    addition: { before: expect.stringMatching(/assistant\n$/), text: "<think>\nHm.\n</think>\n\n" },
  });
});

test("a second follow-up shows what it adds to the first follow-up, not to the first prompt", async () => {
  edge.origin.play({ text: THOUGHT_ONLY }, { text: "analysis<|message|>So.<|return|>" }, { text: "Rain.<|return|>" });
  const { turns } = await run(REQUEST);
  expect(turns[0].generations[2].addition.text).toBe(
    "analysis<|message|>So.<|end|><|start|>assistant<|channel|>final<|message|>",
  );
});

const OSLO = '{"city":"Oslo"}';
const steps = (count) => Array.from({ length: count }, () => step("Oslo")).flat();

test.each([
  ["repeated_turns", 5, [answer("Rain.")]],
  [
    "repeated_calls",
    0,
    [
      ["A", "B"]
        .map((city) => `${callHeader("get_weather")}{"city":"${city}"}${NEXT}`)
        .join("")
        .repeat(150),
    ],
  ],
  ["announced_call", 1, [answer("Now I'll look again:"), call("get_weather", OSLO).replace("<|channel|>", "")]],
  ["argument_decay", 0, [call("get_weather", '{"city":"Oslo????"}'), `${OSLO}<|call|>`]],
  [
    "missing_recipient",
    0,
    [`<|channel|>commentary<|message|>${OSLO}<|call|>`, `.get_weather<|message|>${OSLO}<|call|>`],
  ],
])("names and explains %s", async (name, count, texts) => {
  edge.origin.play(...texts.map((text) => ({ text })));
  const { prompt, turns, explanations, reply } = await run({ ...REQUEST, messages: [...messages, ...steps(count)] });
  const { generations } = turns[0];
  expect(marked(generations[0])).toContain(`«${name}»`);
  expect(generations.map(({ rescue }) => rescue)).toEqual([undefined, name].slice(0, texts.length));
  expect(explanations[name]).toEqual({ isRescue: true, text: expect.stringMatching(/\w+\.$/) });
  expect(reply.harmony_edge.repairs).toContain(name);
  expect(prompt).toBe(edge.origin.asks[0].prompt);
});
