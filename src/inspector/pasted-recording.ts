import type { Recording } from "../origin/memory-origin.ts";
import type { PastedOutput } from "./pasted-output.ts";

export const REPLAY_MODEL = "pasted";

/** Pieces of about a token's size, so that each repair is reported close to its cause. */
const PIECE = /<[^\s<>]{1,40}>| ?[^\s<]{1,8}|\s{1,8}|</gu;

/** The pasted text as an origin's reply. */
export function recordingOf(pasted: PastedOutput): Recording {
  const { format, route, opensThink } = pasted;
  return {
    name: "pasted text",
    model: REPLAY_MODEL,
    // With no route set, a turn that begins on the chat route has its follow-ups on the raw route.
    setting: { format: format.name, opensThink, route: route === "raw" ? route : undefined },
    promptEnding: promptOf(pasted),
    events: (isChat) => eventsOf(pasted, isChat),
  };
}

/** All that is known of the rendered prompt is whether it ends inside reasoning. */
function promptOf({ format: { think }, opensThink }: PastedOutput): string {
  return think && opensThink ? `…${think.open}${think.afterOpen}` : "…";
}

function eventsOf({ text, finish }: PastedOutput, isChat: boolean): object[] {
  const choiceOf = (piece: string): object => (isChat ? { delta: { content: piece } } : { text: piece });
  const choices = [...(text.match(PIECE) ?? []).map(choiceOf), { finish_reason: finish }];
  return choices.map((choice) => ({ choices: [choice] }));
}
