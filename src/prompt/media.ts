import type { MediaKind, Message, Part } from "../turn/turn.ts";

/** Keeps only the newest media of one kind, which may be none. A note stands in the place of each of the others. */
export function withNewestMedia(messages: Message[], kind: MediaKind, most: number): Message[] {
  const isOfKind = (part: Part): boolean => part.type === "media" && part.kind === kind;
  const parts = messages.flatMap(({ content }) => (typeof content === "string" ? [] : content));
  let excess = parts.filter(isOfKind).length - most;
  const reason = most ? `only the newest ${most} can be shown` : "this model cannot read it";
  const noted = (part: Part): Part =>
    isOfKind(part) && excess-- > 0 ? { type: "text", text: `[${kind} left out: ${reason}]` } : part;
  return messages.map((message) =>
    message.role === "assistant" || typeof message.content === "string"
      ? message
      : { ...message, content: message.content.map(noted) },
  );
}
