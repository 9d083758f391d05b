import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { stepOf, TOOL_RUNNERS } from "../clients/tool-runners.ts";
import { eventsOf } from "../support/chat.ts";
import { GPT_OSS, startFastEdge } from "../support/edge.ts";
import { answer, call, preamble, think } from "../support/harmony.ts";

const FILE = { path: "a.txt", text: "One two" };
const TURN = think("First thought.") + preamble("Writing now.") + call("write", JSON.stringify(FILE));
/** Two heartbeats, on the fast clock. */
const SILENCE_MS = 1200;
const messages = [{ role: "user", content: "Write it." }];

let edge;
beforeAll(async () => {
  edge = await startFastEdge();
});
afterAll(() => edge.close());

const silence = (after) =>
  after ? () => ({ text: TURN, hold: { after, until: sleep(SILENCE_MS) } }) : () => sleep(SILENCE_MS, { text: TURN });

async function eventsFrom(path, body) {
  const response = await edge.post(path, { model: GPT_OSS, stream: true, ...body });
  return eventsOf(await response.text());
}

describe.each([
  ["before the first token", undefined, "response.in_progress"],
  ["in reasoning", "First", "response.reasoning_text.delta"],
  ["in a held call", "One", "response.output_text.delta"],
])("silence %s", (_, after, responsesType) => {
  test("changes nothing for any client", async () => {
    edge.origin.play(silence(after));
    const steps = await Promise.all(
      Object.entries(TOOL_RUNNERS).map(async ([name, runner]) => [name, await stepOf(runner, edge)]),
    );
    expect(steps).toEqual(Object.keys(TOOL_RUNNERS).map((name) => [name, { ran: [FILE] }]));
  });

  test("is filled with events of each API's own", async () => {
    const { promise, release } = gate();
    edge.origin.play(() =>
      after ? { text: TURN, hold: { after, until: promise } } : promise.then(() => ({ text: TURN })),
    );
    const tools = [{ name: "write" }];
    const isEmpty = ({ choices }) => choices?.[0].finish_reason === null && !Object.keys(choices[0].delta).length;
    const isBeat = ({ type, delta, sequence_number }) => type === responsesType && !delta && sequence_number > 1;
    const streams = await Promise.all([
      readUntil("/v1/chat/completions", { messages, tools: [{ function: tools[0] }] }, isEmpty),
      readUntil("/v1/responses", { input: messages, tools }, isBeat),
      readUntil("/v1/messages", { messages, tools }, ({ type }) => type === "ping"),
    ]);
    release();
    const [chat, responses, message] = await Promise.all(streams.map((rest) => rest()));
    expect([chat.at(-1), responses.at(-1).type, message.at(-1).type]).toEqual([
      "[DONE]",
      "response.completed",
      "message_stop",
    ]);
    expect(responses.map((event) => event.sequence_number)).toEqual([...responses.keys()]);
  });
});

test("a choice that has finished gets no heartbeat", async () => {
  edge.origin.play(({ body }) =>
    body.seed ? sleep(SILENCE_MS, { text: answer("Late.") }) : { text: answer("Soon.") },
  );
  const choices = (await eventsFrom("/v1/chat/completions", { messages, n: 2, seed: 0 })).flatMap(
    (event) => event.choices ?? [],
  );
  expect(choices.findLast(({ index }) => index === 0).finish_reason).toBe("stop");
});

function gate() {
  let release;
  const promise = new Promise((resolve) => {
    release = resolve;
  });
  return { promise, release };
}

/** Reads a stream up to an event, and gives a function that reads the rest and returns all its events. */
async function readUntil(path, body, isWanted) {
  const response = await edge.post(path, { model: GPT_OSS, stream: true, ...body });
  const pieces = response.body.pipeThrough(new TextDecoderStream());
  let text = "";
  for await (const piece of pieces.values({ preventCancel: true })) {
    text += piece;
    if (eventsOf(text).some(isWanted)) break;
  }
  expect(eventsOf(text).some(isWanted)).toBe(true);
  return async () => {
    for await (const piece of pieces) text += piece;
    return eventsOf(text);
  };
}
