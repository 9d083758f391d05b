import type { Finish, TextEvent, TurnStream } from "./events.ts";
import type { ToolCall } from "./turn.ts";

/** An unbroken run of reasoning or of text, or one call. */
export type ReplyPart = { type: "reasoning"; text: string } | TextEvent | { type: "call"; call: ToolCall };

export interface Reply {
  /** In the order in which they would have been streamed. */
  parts: ReplyPart[];
  finish: Finish;
}

/** Gathers a turn into one reply. Whole replies are made from the streamed events, so the two cannot differ. */
export async function collect(stream: TurnStream): Promise<Reply> {
  const parts: ReplyPart[] = [];
  let finish: Finish | undefined;
  await stream((batch) => {
    for (const event of batch) {
      const last = parts.at(-1);
      if (event.type === "reasoning" || event.type === "text") {
        if (last?.type === event.type) last.text += event.text;
        else parts.push({ type: event.type, text: event.text });
        const run = parts.at(-1);
        if (event.type !== "text" || !event.tokens || run?.type !== "text") continue;
        run.tokens ??= [];
        for (const token of event.tokens) run.tokens.push(token);
      } else if (event.type === "call" && event.closed) parts.push({ type: "call", call: event.closed });
      else if (event.type === "finish") finish = event;
    }
  });
  if (!finish) throw new Error("The turn ended with no finish event.");
  return { parts, finish };
}
