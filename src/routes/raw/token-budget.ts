import { contextOverflow } from "../../turn/error.ts";
import type { Plan } from "../../turn/plan.ts";

/** With less room than this by estimate, it is worth a round trip to count. */
const TIGHT = 1024;
/** Hopeful on purpose: a guess that is refused costs a round trip, which is no more than counting first would. */
const USUAL_TOKEN_LENGTH = 4;
/** More than any opening and note that a follow-up adds to the last prompt and its output. */
const OPENING_TOKENS = 64;
const PART_TOKENS = 4096;

export interface Limit {
  maxTokens: number;
  /** The limit is only a guess at the room left, so reaching it must not end the reply. */
  isGuess: boolean;
}

/** Chooses each generation's `max_tokens`, which vLLM defaults to 16 and refuses if it passes the context. */
export class TokenBudget {
  #mustCount = false;
  #hasProbed = false;

  /** Gives up estimating. Says whether that changes anything. */
  distrustEstimate(): boolean {
    const wasTrusted = !this.#mustCount;
    this.#mustCount = true;
    return wasTrusted;
  }

  /** @param count Gives the prompt's exact length in tokens, if the origin can tell. */
  async limitFor(
    characters: number,
    context: number,
    plan: Plan,
    count: () => Promise<number | undefined>,
  ): Promise<Limit> {
    const wanted = plan.maxTokens ?? Number.POSITIVE_INFINITY;
    // No character takes more than three tokens. Where that bound leaves little, half the likely room is safe enough.
    const likely = context - Math.ceil(characters / USUAL_TOKEN_LENGTH);
    const estimate = Math.max(context - 3 * characters, Math.floor(likely / 2));
    if (!this.#mustCount && estimate >= Math.min(wanted, TIGHT)) {
      return { maxTokens: Math.min(wanted, estimate), isGuess: estimate < wanted };
    }

    this.#mustCount = true;
    const length = (await count()) ?? (plan.lastLength && plan.lastLength + OPENING_TOKENS);
    if (length) return limitAfter(length, context, plan);
    // One token fits any prompt that fits at all, and the usage that comes with it gives the prompt's length.
    const isProbe = !this.#hasProbed && wanted > 1;
    this.#hasProbed = true;
    return { maxTokens: isProbe ? 1 : Math.min(wanted, Math.max(1, likely)), isGuess: isProbe };
  }
}

/** The limit after a prompt of so many tokens. Where the origin lists no context, the reply is asked for in parts. */
export function limitAfter(length: number, context: number | undefined, { maxTokens }: Plan): Limit {
  if (context === undefined) return { maxTokens: maxTokens ?? PART_TOKENS, isGuess: maxTokens === undefined };
  if (length >= context) throw contextOverflow(`It has ${length} tokens, and the context holds ${context}.`);
  return { maxTokens: Math.min(maxTokens ?? context, context - length), isGuess: false };
}
