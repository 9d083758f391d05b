import { OriginClient } from "./client.ts";
import type { ModelSetting } from "./origin.ts";
import { Pool } from "./pool.ts";

/** A read costs more than parsing what it brings, so a long reply comes several events at a time. */
const MAX_READS = 512;

/** A reply that has already been written, to be run through the proxy again. */
export interface Recording {
  /** What a trace calls the origin. */
  name: string;
  model: string;
  setting: ModelSetting;
  /** How the template's prompt ends, where the raw route may ask. */
  promptEnding?: string;
  /** The events of the reply, on the chat route or on the raw one. */
  events(isChat: boolean): object[];
}

/** A pool whose one origin is no server: it answers from memory, as vLLM would. */
export function memoryPool({ name, model, setting, promptEnding, events }: Recording): Pool {
  const answer = async (path: string): Promise<Response> => {
    if (path === "/v1/models") return Response.json({ data: [{ id: model, owned_by: "vllm" }] });
    if (path === "/tokenize") return Response.json({ count: 1, tokens: [0], token_strs: [promptEnding] });
    if (path.endsWith("/completions")) return new Response(streamOf(events(path.includes("/chat/"))));
    return Response.json({}, { status: 404 });
  };
  return new Pool([new OriginClient({ name, url: "", headers: {} }, answer)], new Map([["*", setting]]));
}

/** A faulty call is stopped between two reads, so the events must not all come in one. */
function streamOf(events: object[]): ReadableStream {
  const perRead = Math.ceil(events.length / MAX_READS);
  const utf8 = new TextEncoder();
  let sent = 0;
  return new ReadableStream({
    type: "bytes",
    pull(controller) {
      const read = events.slice(sent, sent + perRead).map((event) => `data: ${JSON.stringify(event)}\n\n`);
      controller.enqueue(utf8.encode(read.join("")));
      sent += perRead;
      if (sent >= events.length) controller.close();
    },
  });
}
