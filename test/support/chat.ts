import { createParser } from "eventsource-parser";
import { ChatReply } from "../../src/cli/chat-reply.ts";
import { GPT_OSS } from "./edge.ts";

export const HELLO = [{ role: "user", content: "Hello" }];

/** The parsed `data:` of each event in a stream's text. */
export function eventsOf(text) {
  const events = [];
  createParser({ onEvent: ({ data }) => events.push(data === "[DONE]" ? data : JSON.parse(data)) }).feed(text);
  return events;
}

/** The first choice's fields, beside `choices`, `usage` and those of `harmony_edge`. Call ids are random, so they are left out. */
function summaryOf(payloads) {
  const reply = new ChatReply();
  for (const payload of payloads) {
    if (!reply.add(payload)) throw new Error(`This is no part of a Chat reply: ${JSON.stringify(payload)}`);
  }
  const choices = reply.choices.map((choice) => ({ ...choice, calls: choice.calls.map(({ id: _, ...call }) => call) }));
  return { ...choices[0], choices, usage: reply.usage, ...reply.report };
}

/** Adds a Chat stream's chunks up to the same shape as a whole reply. */
export function fromStream(text) {
  const events = eventsOf(text);
  const chunks = events.filter((event) => event !== "[DONE]" && !event.error);
  if (events.at(-1) !== "[DONE]")
    return { ...summaryOf(chunks).choices[0], error: events.at(-1).error ?? "the stream was cut" };
  // Clients look for these in the last chunk alone.
  const { usage, harmony_edge } = events.at(-2);
  const { choices } = summaryOf(chunks);
  return { ...choices[0], choices, usage, ...harmony_edge };
}

/** Asks for one Chat turn: `{content, reasoning, calls, finish, choices, usage, repairs, generations}` or `{error, status}`. */
export async function chat(edge, request = {}, init = undefined) {
  const body = { model: GPT_OSS, messages: HELLO, stream_options: { include_usage: true }, ...request };
  const response = await edge.post("/v1/chat/completions", body, init);
  if (!response.ok) return { status: response.status, ...(await response.json()) };
  return request.stream ? fromStream(await response.text()) : summaryOf([await response.json()]);
}
