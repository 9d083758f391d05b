import { describe, expect, test } from "vitest";
import { findLoops, isToldOfLoop, withLoopNotes } from "../../src/prompt/loops.ts";
import { GPT_OSS } from "../support/edge.ts";
import { answer, call, WEATHER } from "../support/harmony.ts";
import { playTurn, turnOf } from "../support/in-process.ts";
import {
  assistant,
  calling,
  jobOrigin,
  reminder,
  result,
  seenIn,
  step,
  system,
  user,
  weatherIn,
} from "../support/job.ts";

const NOTE = /same|repeat/;
const TASK = user("Watch the weather.");

const times = (count, make) => Array.from({ length: count }, (_, at) => make(at)).flat();
/** A first step, and so many stale ones. */
const stale = (count) => times(count + 1, () => step("Oslo"));
const stepOf = (...cities) => [
  calling(cities.map((city) => [city, city])),
  ...cities.map((city) => result(city, "Rain.")),
];
const withArguments = (text) => [
  {
    role: "assistant",
    tool_calls: [{ id: "a", type: "function", function: { name: "get_weather", arguments: text } }],
  },
  result("a", "Rain."),
];
const messagesOf = (steps) => turnOf({ messages: [TASK, ...steps] }).messages;

/** What the proxy adds to each result. */
function notesIn(steps) {
  const messages = messagesOf(steps);
  return withLoopNotes(messages, findLoops(messages))
    .filter(({ role }) => role === "tool")
    .map(({ content }) => content.replace(/^Rain\.\s*/, ""));
}

test.each([
  ["four stale steps", stale(4)],
  ["a cycle of two", times(6, (at) => step(["Oslo", "Rome"][at % 2]))],
  ["a cycle of five", times(9, (at) => step(`City ${at % 5}`))],
  ["old calls in a new order", [..."abccbab"].flatMap((city) => step(city))],
  [
    "parallel calls that were all made before",
    [...step("Oslo"), ...step("Rome"), ...times(4, () => stepOf("Rome", "Oslo"))],
  ],
  ["a result that flips between two", times(6, (at) => step("Oslo", ["Rain.", "Snow."][at % 2]))],
  [
    "arguments in another order and layout",
    times(5, (at) => withArguments(at ? `{ "days": 1,${" ".repeat(at)}"city": "Oslo" }` : '{"city":"Oslo","days":1}')),
  ],
  ["arguments that are no JSON", times(5, () => withArguments('{"city": "Os'))],
  ["a changing reminder inside each result", times(5, (at) => step("Oslo", `Rain.\n\n${reminder("!".repeat(at))}`))],
  [
    "a reminder in a part of each result",
    times(5, (at) =>
      step(
        "Oslo",
        ["Rain.", reminder(at)].map((text) => ({ type: "text", text })),
      ),
    ),
  ],
  ["a system message after each result", times(5, (at) => [...step("Oslo"), system(`${at} left.`)])],
  ["a user's block after each result", times(5, (at) => [...step("Oslo"), user(reminder(`${at} left.`))])],
  ["a loop that an answer and a reminder break into", [...stale(2), assistant("Rain."), system("Go on."), ...stale(1)]],
  ["four stale steps since the user spoke", [...stale(2), user("Again."), ...stale(4)]],
])("the model is told of %s", (_, steps) => {
  expect(isToldOfLoop(findLoops(messagesOf(steps)))).toBe(true);
});

test.each([
  ["three stale steps", stale(3)],
  ["three stale steps of a cycle", times(5, (at) => step(["Oslo", "Rome"][at % 2]))],
  ["a result that changes", times(9, (at) => step("Oslo", `${at} C`))],
  ["long results that differ only at their ends", times(9, (at) => step("Oslo", `${"Rain. ".repeat(6000)}${at}`))],
  ["calls that change", times(9, (at) => step(`City ${at}`))],
  ["large numbers that differ in the last digit", times(9, (at) => withArguments(`{"id":1234567890123456789${at}}`))],
  [
    "images that change",
    times(9, (at) => step("Oslo", [{ type: "image_url", image_url: { url: `data:image/png;base64,A${at}` } }])),
  ],
  ["steps that each have one new call", times(9, (at) => stepOf("Oslo", `City ${at}`))],
  ["two runs of three with a new step between", [...stale(3), ...step("Rome"), ...stale(2)]],
  ["a loop that has ended in a new result", [...stale(6), ...step("Oslo", "Snow.")]],
  ["a loop that the user has spoken after", [...stale(6), user("Again.")]],
  ["calls that were made only before the user spoke", [...stale(3), user("Again."), ...stale(3)]],
  ["a loop that the user broke into beside a reminder", [...stale(3), user(`${reminder("Hm.")}Again.`), ...stale(3)]],
  ["one call for each of many questions", times(9, () => [...step("Oslo"), assistant("Rain."), user("Now?")])],
])("the model is not told of %s", (_, steps) => {
  expect(isToldOfLoop(findLoops(messagesOf(steps)))).toBe(false);
});

describe("the note", () => {
  test("follows each result from the fourth stale step on", () => {
    expect(notesIn(stale(6)).map((note) => NOTE.test(note))).toEqual([false, false, false, false, true, true, true]);
  });

  test("grows firmer in more than its count", () => {
    const notes = notesIn(stale(12)).map((note) => note.replace(/\d+/g, ""));
    expect(notes.at(-1)).toMatch(NOTE);
    expect(notes.at(-1)).not.toBe(notes[4]);
  });

  test("stays after the model has moved on, and after the user has spoken", () => {
    const later = [...stale(5), ...step("Rome"), assistant("Rain."), user("Thanks."), ...step("Oslo")];
    expect(notesIn(later)).toEqual([...notesIn(stale(5)), "", ""]);
  });

  test("comes once in a step of parallel calls, after its last result", () => {
    const notes = notesIn(times(5, () => stepOf("Oslo", "Rome")));
    expect(notes.slice(-3)).toEqual(["", "", expect.stringMatching(NOTE)]);
  });
});

describe.each([
  ["a templated model", "m", jobOrigin()],
  ["gpt-oss", GPT_OSS, undefined],
])("a turn of %s", (_, model, origin) => {
  const callFor = (city) => ({ calls: [weatherIn(city)], text: call("get_weather", weatherIn(city).arguments) });
  const play = (steps, settings, reply = callFor("Oslo")) =>
    playTurn({ model, tools: [WEATHER], messages: [TASK, ...steps] }, [reply], { origin, settings });

  test("is told in its prompt, names the rescue, and may still make the call", async () => {
    const { asks, ...turn } = await play(stale(4));
    expect(turn).toMatchObject({ calls: [weatherIn("Oslo")], repairs: ["repeated_turns"] });
    expect(asks.map(seenIn)).toEqual([expect.stringMatching(NOTE)]);
  });

  test("is never blocked, however long the loop", async () => {
    expect((await play(stale(60))).calls).toEqual([weatherIn("Oslo")]);
  });

  test("names no rescue for a note that an earlier turn got", async () => {
    const [looping, later] = [await play(stale(4)), await play([...stale(4), ...step("Rome")])];
    expect(later.repairs).toEqual([]);
    expect(seenIn(later.asks[0]).startsWith(seenIn(looping.asks[0]))).toBe(true);
  });

  test.each([
    ["after three stale steps", 3, {}],
    ["under RESCUES_OFF", 8, { RESCUES_OFF: "repeated_turns" }],
    ["under RESCUES_OFF, even with a limit", 8, { RESCUES_OFF: "repeated_turns", MAX_REPEATED_TURNS: "5" }],
    ["with the rescue off in MODELS", 8, { MODELS: { [model]: { rescuesOff: ["repeated_turns"] } } }],
  ])("is left alone %s", async (_, count, settings) => {
    const { asks, ...turn } = await play(stale(count), settings);
    expect(turn).toMatchObject({ calls: [weatherIn("Oslo")], repairs: [] });
    expect(seenIn(asks[0])).not.toMatch(NOTE);
  });

  test.each([1, 2, 6])("fails at a MAX_REPEATED_TURNS of %i, and not a step before", async (limit) => {
    const settings = { MAX_REPEATED_TURNS: `${limit}` };
    expect((await play(stale(limit - 1), settings)).calls).toEqual([weatherIn("Oslo")]);
    expect(await play(stale(limit), settings)).toMatchObject({
      calls: [],
      error: expect.stringContaining("MAX_REPEATED_TURNS"),
    });
  });

  test("may move on or answer past that limit", async () => {
    const settings = { MAX_REPEATED_TURNS: "5" };
    expect((await play(stale(7), settings, callFor("Rome"))).calls).toEqual([weatherIn("Rome")]);
    const answered = await play(stale(7), settings, { content: "Rain.", text: answer("Rain.") });
    expect(answered).toMatchObject({ content: "Rain.", finish: "stop" });
  });
});
