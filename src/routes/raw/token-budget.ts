import type { Tokenized } from "../../engines/engine.ts";
import { contextOverflow } from "../../turn/error.ts";
import type { Plan } from "../../turn/plan.ts";

/** With less room than this by estimate, it is worth a round trip to count. */
const TIGHT = 1024;
/** Hopeful on purpose: a guess that is refused costs a round trip, which is no more than counting first would. */
const USUAL_TOKEN_LENGTH = 4;
/** More than any opening and note that a follow-up adds to the last prompt and its output. */
const OPENING_TOKENS = 64;
/** Where nobody knows the context, a reply is asked for in parts of this size, or smaller ones if that is refused. */
const PART_TOKENS = 4096;
const SHRINK_FACTOR = 8;

export interface Limit {
  maxTokens: number;
  /** The limit is only a guess at the room left, so reaching it must not end the reply. */
  isGuess: boolean;
}

/** Chooses each generation's `max_tokens`, which vLLM defaults to 16 and refuses if it passes the context. */
export class TokenBudget {
  #mustCount = false;
  #wasEstimated = false;
  #hasProbed = false;
  /** The last limit, if it was chosen with no knowledge of the context. */
  #blindLimit: number | undefined;
  #mostAtOnce = Number.POSITIVE_INFINITY;

  /** Called when a request did not fit the context. Says whether the next one will ask for less. */
  lower(): boolean {
    if (this.#blindLimit !== undefined) {
      this.#mostAtOnce = Math.ceil(this.#blindLimit / SHRINK_FACTOR);
      return this.#blindLimit > 1;
    }
    this.#mustCount ||= this.#wasEstimated;
    return this.#wasEstimated;
  }

  /** The limit after a prompt of so many tokens. */
  limitAfter(length: number, context: number | undefined, { maxTokens }: Plan): Limit {
    this.#wasEstimated = false;
    if (context === undefined) {
      this.#blindLimit = Math.min(maxTokens ?? PART_TOKENS, this.#mostAtOnce);
      return { maxTokens: this.#blindLimit, isGuess: this.#blindLimit !== maxTokens };
    }
    this.#blindLimit = undefined;
    if (length >= context) throw contextOverflow(`It has ${length} tokens, and the context holds ${context}.`);
    return { maxTokens: Math.min(maxTokens ?? context, context - length), isGuess: false };
  }

  /**
   * The limit after a prompt of which only the text is at hand.
   *
   * @param context The one that the origin lists, if it does, and the one that the model was made for.
   * @param count Gives the prompt's exact length in tokens, if the origin can tell.
   */
  async limitFor(
    characters: number,
    context: { listed: number | undefined; usual: number },
    plan: Plan,
    count: () => Promise<Tokenized | undefined>,
  ): Promise<Limit> {
    const wanted = plan.maxTokens ?? Number.POSITIVE_INFINITY;
    const room = context.listed ?? context.usual;
    // No character takes more than three tokens. Where that bound leaves little, half the likely room is safe enough.
    const likely = room - Math.ceil(characters / USUAL_TOKEN_LENGTH);
    const estimate = Math.max(room - 3 * characters, Math.floor(likely / 2));
    if (!this.#mustCount && estimate >= Math.min(wanted, TIGHT)) {
      this.#wasEstimated = true;
      return { maxTokens: Math.min(wanted, estimate), isGuess: estimate < wanted };
    }

    this.#mustCount = true;
    this.#wasEstimated = false;
    const counted = await count();
    const length = counted?.ids.length ?? (plan.lastLength && plan.lastLength + OPENING_TOKENS);
    if (length) return this.limitAfter(length, context.listed ?? counted?.contextLength, plan);
    // One token fits any prompt that fits at all, and the usage that comes with it gives the prompt's length.
    const isProbe = !this.#hasProbed && wanted > 1;
    this.#hasProbed = true;
    return { maxTokens: isProbe ? 1 : Math.min(wanted, Math.max(1, likely)), isGuess: isProbe };
  }
}
