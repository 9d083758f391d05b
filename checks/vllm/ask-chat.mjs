// A Chat Completions client, the same for the proxy and for vLLM's own route.
import { createParser } from "eventsource-parser";

const PATIENCE_MS = 60_000;

/** Adds a streamed delta, or a whole message, to a turn. */
function absorb(turn, part) {
  turn.content += part.content ?? "";
  turn.reasoning += part.reasoning ?? part.reasoning_content ?? "";
  for (const [position, call] of (part.tool_calls ?? []).entries()) {
    const index = call.index ?? position;
    turn.tool_calls[index] ??= { name: "", arguments: "" };
    turn.tool_calls[index].name ||= call.function?.name ?? "";
    turn.tool_calls[index].arguments += call.function?.arguments ?? "";
  }
}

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

  const reply = { turns: [] };
  for (const event of request.stream ? eventsOf(body) : [JSON.parse(body)]) {
    if (event.error) return { error: { text: JSON.stringify(event.error) } };
    reply.usage = event.usage ?? reply.usage;
    for (const { index, delta, message, finish_reason } of event.choices) {
      reply.turns[index] ??= { content: "", reasoning: "", tool_calls: [] };
      absorb(reply.turns[index], delta ?? message);
      reply.turns[index].finish_reason ??= finish_reason;
    }
  }
  return reply;
}
