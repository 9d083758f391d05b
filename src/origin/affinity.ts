import { type Turn, textOf } from "../turn/turn.ts";

/** How much of each opening message is hashed, from either end. */
const SAMPLE = 512;

/** Requests with the same key go to the same origin, whose prefix cache then serves them. */
export interface Affinity {
  key: string;
  /** The client named the key itself, and so wants even requests that run at once kept together. */
  isNamed?: boolean;
}

/** What stays the same through a conversation: the client's key for it, or else its messages up to the user's first. */
export function conversationKey({ cacheKey, messages }: Turn): Affinity {
  if (cacheKey) return { key: cacheKey.slice(0, 2 * SAMPLE), isNamed: true };
  const firstSpoken = messages.find(({ role }) => role !== "system");
  const opening = [messages[0], firstSpoken].map((message) => textOf(message?.content ?? ""));
  return { key: opening.map((text) => endsOf(text, SAMPLE)).join() };
}

/** What stands for a text in a hash: so many characters of each end, and its length. */
export function endsOf(text: string, characters: number): string {
  return text.slice(0, characters) + text.length + text.slice(-characters);
}

/** FNV-1a, with MurmurHash3's last step so that addresses which differ in one digit still score independently. */
export function hash(text: string, seed: number): number {
  let state = seed;
  for (let at = 0; at < text.length; at++) state = Math.imul(state ^ text.charCodeAt(at), 0x01000193);
  state = Math.imul(state ^ (state >>> 16), 0x85ebca6b);
  state = Math.imul(state ^ (state >>> 13), 0xc2b2ae35);
  return (state ^ (state >>> 16)) >>> 0;
}
