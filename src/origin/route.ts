import { TurnError } from "../turn/error.ts";
import { type Turn, textOf } from "../turn/turn.ts";
import type { Member } from "./member.ts";

/** How much of each opening message is hashed, from either end. */
const SAMPLE = 512;

/** The origins that one request may use, best first. */
export class Route {
  readonly #members: readonly Member[];
  readonly #model: string;
  readonly #key: number;
  readonly #struck = new Set<Member>();

  constructor(members: readonly Member[], model: string, key: string) {
    this.#members = members;
    this.#model = model;
    this.#key = hash(key, 0x811c9dc5);
  }

  /**
   * The origin to ask now. Rendezvous hashing keeps a conversation with its cache from any edge location, and moves
   * only a failed origin's conversations. Origins that failed lately come last, the longest ago first.
   */
  best(): Member {
    const lateness = (member: Member): number => (member.isSkipped ? (member.failure?.order ?? 0) : 0);
    const score = ({ client }: Member): number => hash(client.identity, this.#key);
    const [best] = this.#candidates().sort((a, b) => lateness(a) - lateness(b) || score(b) - score(a));
    if (best) return best;
    throw new TurnError("origin_unavailable", "No origin serves the model any more.");
  }

  /** Rules out an origin that gave no token, and says whether any is left to ask. */
  strike(member: Member): boolean {
    this.#struck.add(member);
    return this.#candidates().length > 0;
  }

  #candidates(): Member[] {
    return this.#members.filter((member) => member.serves(this.#model) && !this.#struck.has(member));
  }
}

/** What stays the same through a conversation: the client's key for it, or else its messages up to the user's first. */
export function conversationKey({ cacheKey, messages }: Turn): string {
  if (cacheKey) return cacheKey.slice(0, 2 * SAMPLE);
  const firstSpoken = messages.find(({ role }) => role !== "system");
  const opening = [messages[0], firstSpoken].map((message) => textOf(message?.content ?? ""));
  return opening.map((text) => text.slice(0, SAMPLE) + text.length + text.slice(-SAMPLE)).join();
}

/** FNV-1a, with MurmurHash3's last step so that addresses which differ in one digit still score independently. */
function hash(text: string, seed: number): number {
  let state = seed;
  for (let at = 0; at < text.length; at++) state = Math.imul(state ^ text.charCodeAt(at), 0x01000193);
  state = Math.imul(state ^ (state >>> 16), 0x85ebca6b);
  state = Math.imul(state ^ (state >>> 13), 0xc2b2ae35);
  return (state ^ (state >>> 16)) >>> 0;
}
