// A Chat Completions client, the same for the proxy and for vLLM's own route.
import { createParser } from "eventsource-parser";
import { importSource } from "../../scripts/import-source.mjs";
import { stringifyExactly } from "./exact-json.mjs";

const { ChatReply } = await importSource("src/cli/chat-reply.ts");

/** How long a scripted turn may take. */
export const PATIENCE_MS = 120_000;

/** The events of a stream, parsed. */
export function eventsOf(stream) {
  const events = [];
  createParser({ onEvent: ({ data }) => data !== "[DONE]" && events.push(JSON.parse(data)) }).feed(stream);
  return events;
}

/**
 * Resolves to `{turns, usage}`, or to `{error}`, which has a `status` unless it came inside a stream. Beside the turns
 * are the first choice's `callIds`, the proxy's `report`, and the `events` as they came.
 */
export async function askChat(url, request, signal = AbortSignal.timeout(PATIENCE_MS)) {
  const response = await fetch(`${url}/v1/chat/completions`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: stringifyExactly({ ...request, ...(request.stream && { stream_options: { include_usage: true } }) }),
    signal: signal,
  });
  const body = await response.text();
  if (!response.ok) return { error: { status: response.status, text: body } };

  const reply = new ChatReply();
  const events = request.stream ? eventsOf(body) : [JSON.parse(body)];
  for (const event of events) {
    if (event.error || !reply.add(event)) return { error: { text: JSON.stringify(event.error ?? event) } };
  }
  const turns = reply.choices.map(({ content, reasoning, calls, finish }) => ({
    content,
    reasoning,
    tool_calls: calls.map(({ id: _, ...call }) => call),
    finish_reason: finish,
  }));
  const callIds = reply.choices[0]?.calls.map(({ id }) => id);
  return { turns, usage: reply.usage, callIds, report: reply.report, events };
}
