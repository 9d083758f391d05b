// Clients complete partial JSON and run it. Once a call's text has gone out, a cut must reach each of them as an error.
import { describe, expect, test } from "vitest";
import { eventsOf, HELLO } from "../support/chat.ts";
import { GPT_OSS, useEdge } from "../support/edge.ts";
import { call, callHeader, think } from "../support/harmony.ts";
import { stepOf, TOOL_RUNNERS } from "./tool-runners.ts";

const edge = useEdge({
  settings: { MODELS: JSON.stringify({ [GPT_OSS]: { toolStream: true } }), RESCUES_OFF: "failover" },
});

const FILE = { path: "a.txt", text: Array.from({ length: 120 }, (_, line) => `Line ${line} says "é".`).join("\n") };
const ARGUMENTS = JSON.stringify(FILE);
const inLargePieces = (text) => text.match(/<\|\w+\|>|[^<]{1,200}/g);
const WHOLE = { text: think("Write it.") + call("write", ARGUMENTS), split: inLargePieces, delay: 5 };
const cutAfter = (length) => ({
  ...WHOLE,
  text: think("Write it.") + callHeader("write") + ARGUMENTS.slice(0, length),
  finish: "length",
});

const CUTS = {
  "the limit, inside a string": cutAfter(1800),
  "the limit, before the last brace": cutAfter(-1),
  "an origin that dies": { ...WHOLE, fault: { after: "Line 100", kind: "error" } },
};

test.each(Object.keys(CUTS))("with %s, the call's text has gone out before the error", async (cause) => {
  edge.origin.play(CUTS[cause]);
  const body = { model: GPT_OSS, messages: HELLO, tools: [{ function: { name: "write" } }], stream: true };
  const events = eventsOf(await (await edge.post("/v1/chat/completions", body)).text());
  const sent = events.map(({ choices }) => choices?.[0].delta.tool_calls?.[0].function.arguments ?? "").join("");
  expect(sent.length).toBeGreaterThan(1000);
  expect(ARGUMENTS.slice(0, -1).startsWith(sent)).toBe(true);
  expect(events.at(-1)).toHaveProperty("error");
});

describe.each(Object.entries(TOOL_RUNNERS))("%s", (_, runner) => {
  test("runs a streamed call once it is whole", async () => {
    edge.origin.play(WHOLE);
    expect(await stepOf(runner, edge)).toEqual({ ran: [FILE] });
  });

  test.each(Object.keys(CUTS))("runs no call that was cut by %s", async (cause) => {
    edge.origin.play(CUTS[cause]);
    expect(await stepOf(runner, edge)).toEqual({ ran: [], error: expect.any(String) });
  });
});
