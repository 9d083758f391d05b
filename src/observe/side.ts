import type { Config } from "../config/index.ts";
import { endsOf, hash } from "../origin/affinity.ts";
import type { Model } from "../origin/find-model.ts";
import type { Turn } from "../turn/turn.ts";
import { countInstructions, textOf } from "../turn/turn.ts";

/** How much of each end of the opening message is hashed. */
const SAMPLE = 2048;

/**
 * A number that stays the same through a conversation, and is spread evenly over all of them. Instructions do not count,
 * since some have the time in them.
 */
export function conversationHash({ cacheKey, messages }: Turn): number {
  const opening = cacheKey || textOf(messages[countInstructions(messages)]?.content ?? "");
  return hash(endsOf(opening, SAMPLE), 0x5bd1e995);
}

/**
 * Whether a turn is observed, and not mended. As the share is lowered, conversations only ever move to the mended side.
 *
 * @param turn Absent if the proxy could not read the request, which then has no side.
 */
export function isObserved({ observe }: Config, key: string, { setting }: Model, turn: Turn | undefined): boolean {
  const share = observe?.keys.has(key) ? 1 : (setting.observe ?? observe?.share ?? 0);
  return share === 1 || (turn !== undefined && conversationHash(turn) < share * 2 ** 32);
}
