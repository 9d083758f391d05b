// Responses and Messages send an assistant's turn as a run of items or blocks. These gather it into one message.
import type { PastTurn } from "../turn/store.ts";
import type { Message } from "../turn/turn.ts";

/** The assistant's turn at the end of `messages`, which is begun if someone else spoke last. */
export function currentTurn(messages: Message[]): PastTurn {
  const last = messages.at(-1);
  if (last?.role === "assistant") return last;
  const turn: PastTurn = { role: "assistant", content: "", reasoning: "", calls: [] };
  messages.push(turn);
  return turn;
}

/** Adds text that the assistant showed. */
export function addText(turn: PastTurn, text: string): void {
  turn.content = joinLines(turn.content, text);
}

/** Adds reasoning: what the proxy's own token carried or, failing that, the text beside the token. */
export function addReasoning(turn: PastTurn, text: string, carried: string | undefined): void {
  turn.reasoning = joinLines(turn.reasoning, carried ?? text);
  turn.isReasoningWhole = carried !== undefined && turn.isReasoningWhole !== false;
}

/** The proxy's own later pieces already open with their line break. */
function joinLines(before: string, after: string): string {
  return before && after && !after.startsWith("\n") ? `${before}\n${after}` : before + after;
}
