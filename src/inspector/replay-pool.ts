import { OriginClient } from "../origin/client.ts";
import { Pool } from "../origin/pool.ts";
import type { PastedOutput } from "./pasted-output.ts";

export const REPLAY_MODEL = "pasted";

/** Pieces of about a token's size, so that each repair is reported close to its cause. */
const PIECE = /<\|\w{1,32}\|>|<\/?\w{1,32}>| ?[^\s<]{1,8}|\s{1,8}|</gu;

/** A pool whose one origin is no server: it answers from memory, with the pasted text. */
export function replayPool(pasted: PastedOutput): Pool {
  const answer = async (path: string): Promise<Response> => {
    if (path === "/v1/models") return Response.json({ data: [{ id: REPLAY_MODEL }] });
    if (path !== "/tokenize") return new Response(eventsOf(pasted));
    if (!pasted.opensThink) return Response.json({}, { status: 404 });
    return Response.json({ count: 1, tokens: [0], token_strs: ["<think>"] });
  };
  const client = new OriginClient({ name: "pasted text", url: "", headers: {} }, answer);
  return new Pool([client], new Map([[REPLAY_MODEL, { dialect: pasted.dialect }]]));
}

function eventsOf({ text, dialect, finish }: PastedOutput): string {
  const choiceOf = (piece: string): object => (dialect === "chat" ? { delta: { content: piece } } : { text: piece });
  const choices = [...(text.match(PIECE) ?? []).map(choiceOf), { finish_reason: finish }];
  return choices.map((choice) => `data: ${JSON.stringify({ choices: [choice] })}\n\n`).join("");
}
