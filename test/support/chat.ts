import { createParser } from "eventsource-parser";
import { GPT_OSS } from "./edge.ts";

export const HELLO = [{ role: "user", content: "Hello" }];

/** The parsed `data:` of each event in a stream's text. */
export function eventsOf(text) {
  const events = [];
  createParser({ onEvent: ({ data }) => events.push(data === "[DONE]" ? data : JSON.parse(data)) }).feed(text);
  return events;
}

function fromWhole(body) {
  const choices = body.choices.map(({ message, finish_reason }) => ({
    content: message.content ?? "",
    reasoning: message.reasoning ?? "",
    calls: (message.tool_calls ?? []).map((call) => call.function),
    finish: finish_reason,
  }));
  return { ...choices[0], choices, usage: body.usage, ...body.harmony_edge };
}

/** Adds a Chat stream's chunks up to the same shape as a whole reply. */
export function fromStream(text) {
  const events = eventsOf(text);
  const choices = [];
  for (const { index, delta, finish_reason } of events.flatMap((event) => event.choices ?? [])) {
    choices[index] ??= { content: "", reasoning: "", calls: [] };
    choices[index].content += delta.content ?? "";
    choices[index].reasoning += delta.reasoning ?? "";
    choices[index].calls.push(...(delta.tool_calls ?? []).map((call) => call.function));
    choices[index].finish = finish_reason;
  }
  if (events.at(-1) !== "[DONE]") return { ...choices[0], error: events.at(-1).error ?? "the stream was cut" };
  return { ...choices[0], choices, usage: events.at(-2).usage, ...events.at(-2).harmony_edge };
}

/** Asks for one Chat turn: `{content, reasoning, calls, finish, choices, usage, repairs, generations}` or `{error, status}`. */
export async function chat(edge, request = {}, init = undefined) {
  const body = { model: GPT_OSS, messages: HELLO, stream_options: { include_usage: true }, ...request };
  const response = await edge.post("/v1/chat/completions", body, init);
  if (!response.ok) return { status: response.status, ...(await response.json()) };
  return request.stream ? fromStream(await response.text()) : fromWhole(await response.json());
}
