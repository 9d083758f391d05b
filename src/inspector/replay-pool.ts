import { OriginClient } from "../origin/client.ts";
import type { ModelSetting } from "../origin/origin.ts";
import { Pool } from "../origin/pool.ts";
import type { PastedOutput } from "./pasted-output.ts";

export const REPLAY_MODEL = "pasted";

/** Pieces of about a token's size, so that each repair is reported close to its cause. */
const PIECE = /<[^\s<>]{1,40}>| ?[^\s<]{1,8}|\s{1,8}|</gu;
/** A read costs more than parsing what it brings, so a long text comes several pieces at a time. */
const MAX_READS = 512;

/** A pool whose one origin is no server: it answers from memory as vLLM would, with the pasted text. */
export function replayPool(pasted: PastedOutput): Pool {
  const { format, route, opensThink } = pasted;
  const answer = async (path: string): Promise<Response> => {
    if (path === "/v1/models") return Response.json({ data: [{ id: REPLAY_MODEL, owned_by: "vllm" }] });
    if (path === "/tokenize") return Response.json({ count: 1, tokens: [0], token_strs: [promptOf(pasted)] });
    if (path.endsWith("/completions")) return new Response(streamOf(eventsOf(pasted, path.includes("/chat/"))));
    return Response.json({}, { status: 404 });
  };
  const client = new OriginClient({ name: "pasted text", url: "", headers: {} }, answer);
  // With no route set, a turn that begins on the chat route has its follow-ups on the raw route.
  const setting: ModelSetting = { format: format.name, opensThink, route: route === "raw" ? route : undefined };
  return new Pool([client], new Map([[REPLAY_MODEL, setting]]));
}

/** All that is known of the rendered prompt is whether it ends inside reasoning. */
function promptOf({ format: { think }, opensThink }: PastedOutput): string {
  return think && opensThink ? `…${think.open}${think.afterOpen}` : "…";
}

function eventsOf({ text, finish }: PastedOutput, isChat: boolean): string[] {
  const choiceOf = (piece: string): object => (isChat ? { delta: { content: piece } } : { text: piece });
  const choices = [...(text.match(PIECE) ?? []).map(choiceOf), { finish_reason: finish }];
  return choices.map((choice) => `data: ${JSON.stringify({ choices: [choice] })}\n\n`);
}

/** A faulty call is stopped between two reads, so the events must not all come in one. */
function streamOf(events: string[]): ReadableStream {
  const perRead = Math.ceil(events.length / MAX_READS);
  const utf8 = new TextEncoder();
  let sent = 0;
  return new ReadableStream({
    type: "bytes",
    pull(controller) {
      controller.enqueue(utf8.encode(events.slice(sent, sent + perRead).join("")));
      sent += perRead;
      if (sent >= events.length) controller.close();
    },
  });
}
