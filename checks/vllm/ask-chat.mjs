// A Chat Completions client, the same for the proxy and for vLLM's own route.
import { createParser } from "eventsource-parser";
import { importSource } from "../../scripts/import-source.mjs";

const { ChatReply } = await importSource("src/cli/chat-reply.ts");

const PATIENCE_MS = 60_000;

function eventsOf(stream) {
  const events = [];
  createParser({ onEvent: ({ data }) => data !== "[DONE]" && events.push(JSON.parse(data)) }).feed(stream);
  return events;
}

/** Resolves to `{turns, usage}`, or to `{error}`, which has a `status` unless it came inside a stream. */
export async function askChat(url, request, signal) {
  const response = await fetch(`${url}/v1/chat/completions`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ ...request, ...(request.stream && { stream_options: { include_usage: true } }) }),
    signal: AbortSignal.any([signal, AbortSignal.timeout(PATIENCE_MS)]),
  });
  const body = await response.text();
  if (!response.ok) return { error: { status: response.status, text: body } };

  const reply = new ChatReply();
  for (const event of request.stream ? eventsOf(body) : [JSON.parse(body)]) {
    if (event.error || !reply.add(event)) return { error: { text: JSON.stringify(event.error ?? event) } };
  }
  const turns = reply.choices.map(({ content, reasoning, calls, finish }) => ({
    content,
    reasoning,
    tool_calls: calls.map(({ id: _, ...call }) => call),
    finish_reason: finish,
  }));
  return { turns, usage: reply.usage };
}
