import type { MediaKind, Message, Part } from "../turn/turn.ts";

/** Keeps only the newest media of one kind, which may be none. A note stands in the place of each of the others. */
export function withNewestMedia(messages: Message[], kind: MediaKind, most: number): Message[] {
  let excess = countOf(kind, messages) - most;
  const reason = most ? `only the newest ${most} can be shown` : "this model cannot read it";
  const noted = (part: Part): Part =>
    part.type === "media" && part.kind === kind && excess-- > 0
      ? { type: "text", text: `[${kind} left out: ${reason}]` }
      : part;
  return messages.map((message) =>
    message.role === "assistant" || typeof message.content === "string"
      ? message
      : { ...message, content: message.content.map(noted) },
  );
}

export function countOf(kind: MediaKind, messages: readonly Message[]): number {
  const parts = messages.flatMap(({ content }) => (typeof content === "string" ? [] : content));
  return parts.filter((part) => part.type === "media" && part.kind === kind).length;
}

/**
 * The limit that a refusal names, as in "At most 4 image(s) may be provided in one prompt" or "Image count 5 exceeds
 * limit 4". It is the largest number there that is less than the number sent.
 */
export function limitIn(said: string, kind: MediaKind, sent: number): number | undefined {
  if (!said.toLowerCase().includes(kind) || !/at most|limit|too many|maximum|exceed|up to/i.test(said))
    return undefined;
  const numbers = (said.match(/\b\d+\b(?! ?[KM]i?B)/g) ?? []).map(Number).filter((most) => most > 0 && most < sent);
  return numbers.length ? Math.max(...numbers) : undefined;
}
