// JSON on gpt-oss's commentary channel, in a message that is addressed to nobody.
import { expect, test } from "vitest";
import { SPLITTERS } from "../support/cases.ts";
import { answer, call, preamble, think, WEATHER } from "../support/harmony.ts";
import { playTurn, readHarmony } from "../support/in-process.ts";
import { weatherIn } from "../support/job.ts";
import { WRITE_FILE } from "../support/template-model.ts";

const OSLO = weatherIn("Oslo");
const TOOLS = [WEATHER, WRITE_FILE];
const unaddressed = (text, end, header = "commentary") => `${think("Hm.")}<|channel|>${header}<|message|>${text}${end}`;
const LOST = unaddressed(OSLO.arguments, "<|call|>");

/** The model finishes this message from wherever the prompt has got to. */
const finishing =
  (message) =>
  ({ prompt }) => ({ text: message.slice(prompt.split("<|start|>assistant").at(-1).length) });
const CALLING = finishing(call(OSLO.name, OSLO.arguments));
const play = (plays, request, settings) => playTurn({ tools: TOOLS, ...request }, plays, { settings });

test.each([
  ["ends in <|call|>", { text: LOST }],
  ["has <|constrain|>", { text: unaddressed(OSLO.arguments, "<|call|>", "commentary <|constrain|>json") }],
  ["begins with white space", { text: unaddressed(`\n ${OSLO.arguments}`, "<|call|>") }],
  ["ends in a stop token that the origin hides", { text: LOST, swallowStop: true }],
])("the call is asked for if the JSON %s", async (_, first) => {
  const { asks, ...turn } = await play([first, CALLING]);
  expect(turn).toEqual({
    reasoning: "Hm.",
    content: "",
    calls: [OSLO],
    finish: "tool_calls",
    repairs: ["missing_recipient"],
  });
  expect(asks[1].prompt).toBe(`${asks[0].prompt}${think("Hm.")}<|channel|>commentary to=functions`);
});

test("none of the JSON reaches the client, however it is split", async () => {
  for (const split of SPLITTERS) {
    expect(await readHarmony(LOST, split, { tools: TOOLS })).toMatchObject({ content: "", fault: "missing_recipient" });
  }
});

test.each([
  ["ends in <|return|>", { text: unaddressed(OSLO.arguments, "<|return|>") }, OSLO.arguments, {}],
  ["is on the final channel", { text: unaddressed(OSLO.arguments, "<|call|>", "final") }, OSLO.arguments, {}],
  ["is no JSON", { text: unaddressed("It rains.", "<|call|>") }, "It rains.", {}],
  [
    "fits no tool, and its stop token is hidden",
    { text: unaddressed('{"sum":4}', "<|return|>"), swallowStop: true },
    '{"sum":4}',
    {},
  ],
  ["is cut by the limit", { text: unaddressed('{"city":"Os', ""), finish: "length" }, '{"city":"Os', {}],
  ["comes in a turn with no tools", { text: LOST }, OSLO.arguments, { tools: undefined }],
])("text that %s stays the answer", async (_, first, content, request) => {
  const turn = await play([first, CALLING], request);
  expect([turn.content, turn.calls, turn.asks.length]).toEqual([content, [], 1]);
});

test("JSON in a preamble stays text", async () => {
  const turn = await play([{ text: preamble('{"plan":1}') + call(OSLO.name, OSLO.arguments) }]);
  expect(turn).toMatchObject({ content: '{"plan":1}', calls: [OSLO], repairs: [] });
});

test("under tool_choice none the model is asked for an answer, and not for the call", async () => {
  const { asks, ...turn } = await play([{ text: LOST }, finishing(answer("It rains."))], { tool_choice: "none" });
  expect(turn).toMatchObject({ content: "It rains.", calls: [], finish: "stop" });
  expect(asks.at(-1).prompt).toMatch(/<\|channel\|>final<\|message\|>$/);
});

test("with the rescue off, the JSON is the answer", async () => {
  const turn = await play([{ text: LOST }, CALLING], {}, { RESCUES_OFF: "missing_recipient" });
  expect([turn.error, turn.content, turn.calls, turn.asks.length]).toEqual([undefined, OSLO.arguments, [], 1]);
});
