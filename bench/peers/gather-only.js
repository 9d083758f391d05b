// The floor for a proxy that parses a stream: gathered reads, JSON.parse, one TransformStream and one write for each read.
// It has no routes, keys, checks, repairs or timeouts.
import { createParser } from "eventsource-parser";
import { EventStream } from "../../src/api/event-stream.ts";
import { GatheredReader } from "../../src/origin/gathered-reader.ts";

export default {
  async fetch(request, env, context) {
    const init = { method: "POST", body: await request.text(), signal: request.signal };
    const response = await fetch(`${env.ORIGIN}/v1/chat/completions`, init);
    const client = new EventStream(() => {});
    context.waitUntil(relay(new GatheredReader(response.body), client));
    return client.response;
  },
};

async function relay(origin, client) {
  const choices = [];
  const events = createParser({
    onEvent: ({ data }) => data === "[DONE]" || choices.push(...JSON.parse(data).choices),
  });
  const room = { highWaterMark: 2 };
  const hop = new TransformStream({ transform: (batch, controller) => controller.enqueue(merge(batch)) }, room, room);
  const writer = hop.writable.getWriter();
  const reader = hop.readable.getReader();
  for (let text = await origin.read(); text !== undefined; text = await origin.read()) {
    events.feed(text);
    writer.write(choices.splice(0));
    const { value } = await reader.read();
    await client.write(`data: ${JSON.stringify({ choices: [value] })}\n\n`);
  }
  await client.close();
}

function merge(choices) {
  const merged = { delta: { reasoning: "", content: "" }, finish_reason: null };
  for (const { delta, finish_reason } of choices) {
    merged.delta.reasoning += delta.reasoning ?? "";
    merged.delta.content += delta.content ?? "";
    merged.finish_reason ??= finish_reason;
  }
  return merged;
}
