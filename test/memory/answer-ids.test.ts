import { expect, test } from "vitest";
import { anthropic, openAi } from "../clients/sdks.ts";
import { chat } from "../support/chat.ts";
import { GPT_OSS, KEY, useEdge } from "../support/edge.ts";
import { answer, think, WEATHER } from "../support/harmony.ts";
import { assistant, calling, jobModel, seenIn, step, system, user } from "../support/job.ts";
import { probe, probeBundle } from "./probe.ts";

const edge = useEdge({
  bundle: probeBundle(),
  origin: {
    ownedBy: "vllm",
    models: [
      jobModel("keeping", { keeps: "all" }),
      jobModel("other", { keeps: "all" }),
      jobModel("dropping"),
      { id: GPT_OSS, max_model_len: 131072 },
    ],
    sample: () => ({ reasoning: "Hm" }),
  },
  settings: { API_KEYS: `${KEY},other-key` },
});

const THOUGHT = "A private thought.";
const ANSWERING = { reasoning: THOUGHT, content: "Yes.", text: think(THOUGHT) + answer("Yes.") };
const RULES = system("You serve Ann.");

const keptAnswers = async () => (await probe(edge).written()).filter((id) => id.startsWith("answer_")).length;

let questions = 0;
/** A question that no other test has asked. */
const newQuestion = () => user(`Is ${++questions} a number?`);

async function ask(messages, request, init) {
  edge.origin.play(ANSWERING);
  expect((await chat(edge, { model: "keeping", messages, ...request }, init)).content).toBe("Yes.");
}

/** The request that the origin gets when the user goes on after this history and its answer. */
async function next(history, request, init, said = assistant("Yes.")) {
  await ask([...history, said, user("Sure?")], { store: false, ...request }, init);
  return edge.origin.asks[0];
}

test.each([false, true])("a Chat answer's thought comes back (streamed: %s)", async (stream) => {
  const history = [RULES, newQuestion()];
  await ask(history, { stream });
  expect(seenIn(await next(history))).toContain(`<think>${THOUGHT}</think>Yes.`);
});

test("each of several equal answers gets its own thought", async () => {
  const messages = [newQuestion()];
  for (const reasoning of ["One.", "Two.", "Three.", "Four."]) {
    edge.origin.play({ reasoning, content: "Yes." });
    await chat(edge, { model: "keeping", messages });
    messages.push(assistant("Yes."), user("Sure?"));
  }
  expect(seenIn(edge.origin.asks[0]).match(/(?<=<think>)\w+/g)).toEqual(["One", "Two", "Three"]);
});

test("it comes back to a client that trims the answer, and sends its texts as parts", async () => {
  const question = newQuestion();
  edge.origin.play({ reasoning: THOUGHT, content: "Yes.\n" });
  await chat(edge, { model: "keeping", messages: [question] });
  expect(seenIn(await next([user([{ type: "text", text: question.content }])]))).toContain(THOUGHT);
});

test.each([
  [{}, 1],
  [{ store: false }, 0],
  [{ model: "dropping" }, 0],
  [{ model: GPT_OSS }, 0],
])("a request with %j has %i kept", async (request, count) => {
  const before = await keptAnswers();
  await ask([newQuestion()], request);
  expect((await keptAnswers()) - before).toBe(count);
});

test("it stays out of any other conversation", async () => {
  const question = newQuestion();
  const history = [RULES, question, ...step("Oslo", "Rain.")];
  await ask(history);
  const others = {
    instructions: [[system("You serve Bob."), ...history.slice(1)]],
    "no instructions": [history.slice(1)],
    question: [history.with(1, newQuestion())],
    result: [[RULES, question, ...step("Oslo", "Sun.")]],
    beginning: [[RULES, user("Hi"), assistant("Hello."), ...history.slice(1)]],
    tools: [history, { tools: [WEATHER] }],
    arguments: [history.with(2, calling([["Oslo", "Rome"]]))],
    model: [history, { model: "other" }],
    "end user": [history, { user: "bob" }],
    salt: [history, { cache_salt: "bob" }],
    key: [history, {}, { headers: { authorization: "Bearer other-key" } }],
    answer: [history, {}, undefined, assistant("No.")],
  };
  for (const [difference, other] of Object.entries(others)) {
    expect((await next(...other)).raw, difference).not.toContain(THOUGHT);
  }
  expect(seenIn(await next(history))).toContain(THOUGHT);
});

test("a client that sends the thought back has it once", async () => {
  const history = [newQuestion()];
  await ask(history);
  expect(seenIn(await next(history, {}, undefined, assistant("Yes.", THOUGHT))).split(THOUGHT)).toHaveLength(2);
});

test("Responses gives the thought to the client, and keeps none under a hash", async () => {
  const input = [newQuestion()];
  const { responses } = openAi(edge);
  edge.origin.play(ANSWERING);
  const before = await keptAnswers();
  const { id, output } = await responses.create({ model: "keeping", input });
  await responses.create({ model: "keeping", input: [...input, ...output, user("Sure?")] });
  await responses.create({ model: "keeping", input: "Sure?", previous_response_id: id });
  expect(edge.origin.asks.map((made) => seenIn(made).includes(THOUGHT))).toEqual([false, true, true]);
  expect(await keptAnswers()).toBe(before);
});

test.each([
  [undefined, true],
  [{ type: "adaptive" }, false],
])("on Messages with thinking %j the thought comes back, and is kept under a hash: %s", async (thinking, isKept) => {
  const history = [newQuestion()];
  const create = (messages) =>
    anthropic(edge).messages.create({ model: "keeping", max_tokens: 2000, thinking, messages });
  edge.origin.play(ANSWERING);
  const before = await keptAnswers();
  const { content } = await create(history);
  expect((await keptAnswers()) > before).toBe(isKept);
  await create([...history, { role: "assistant", content }, user("Sure?")]);
  expect(seenIn(edge.origin.asks[1])).toContain(THOUGHT);
});
