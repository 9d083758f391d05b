import type { Finish, TurnStream } from "./events.ts";
import type { ToolCall } from "./turn.ts";

export interface Reply {
  reasoning: string;
  text: string;
  calls: ToolCall[];
  finish: Finish;
}

/** Gathers a turn into one reply. Whole replies are made from the streamed events, so the two cannot differ. */
export async function collect(stream: TurnStream): Promise<Reply> {
  let reasoning = "";
  let text = "";
  const calls: ToolCall[] = [];
  let finish: Finish | undefined;
  await stream((batch) => {
    for (const event of batch) {
      if (event.type === "reasoning") reasoning += event.text;
      else if (event.type === "text") text += event.text;
      else if (event.type === "call") calls.push(event.call);
      else if (event.type === "finish") finish = event;
    }
  });
  if (!finish) throw new Error("The turn ended with no finish event.");
  return { reasoning, text, calls, finish };
}
