import type { WrittenCall } from "../turn/piece.ts";

/** Fewer rounds may be meant, as when an agent presses one key ten times. */
const LOOP_OF_ROUNDS = 32;
/** Rounds of several calls may be a long list of moves, so they get this many calls too. */
const LOOP_OF_MIXED_CALLS = 256;
/** At the token limit, so many calls in a row that were all made before are a loop in any order. */
const REPEATS_AT_LIMIT = 64;

/** Notices when one generation writes the same call, or the same few, over and over, whether or not they are valid. */
export class RepeatedCalls {
  readonly #known = new Map<string, WrittenCall>();
  /** In their order, with one object for all that are the same. */
  readonly #written: WrittenCall[] = [];
  /** How many of the last calls had been written before. */
  #repeats = 0;
  /** What followed the last call and is no whole call. */
  #after: { text: string; name?: string } | undefined;

  add(call: WrittenCall): void {
    const key = `${call.name} ${call.arguments}`;
    const known = this.#known.get(key);
    if (!known) this.#known.set(key, call);
    this.#written.push(known ?? call);
    this.#repeats = known ? this.#repeats + 1 : 0;
    this.#after = undefined;
  }

  /** Takes some text, or a call that is not whole. */
  addOther(text: string, name?: string): void {
    const hasText = this.#after !== undefined && this.#after.name === undefined;
    if (!hasText && (name !== undefined || text.trim())) this.#after = { text, name };
  }

  /**
   * If the last calls are a loop, of very many rounds or as many as there was room for: the places of those that only
   * repeat another in it, counted from the end, as -1 is the last.
   */
  repeats(isAtLimit: boolean): number[] {
    const length = this.#repeats && (isAtLimit ? this.#lengthAtLimit() : this.#lengthOfEndless());
    const seen = new Set<WrittenCall>();
    return this.#written.slice(this.#written.length - length).flatMap((call, at) => {
      const isRepeat = seen.has(call);
      seen.add(call);
      return isRepeat ? at - length : [];
    });
  }

  #lengthOfEndless(): number {
    const same = this.#repeatsAfter(1) + 1;
    if (same >= LOOP_OF_ROUNDS) return same;
    return this.#repeats >= LOOP_OF_MIXED_CALLS ? this.#lengthOfRounds(LOOP_OF_ROUNDS) : 0;
  }

  #lengthAtLimit(): number {
    const ofRounds = this.#lengthOfRounds(2);
    const isOrderly = ofRounds > this.#repeats;
    if (!isOrderly && this.#repeats >= REPEATS_AT_LIMIT) return this.#written.length;
    // A list of moves may well end in a few that go round.
    const length = isOrderly ? ofRounds : this.#repeatsAfter(1) + 1;
    return this.#repeats >= REPEATS_AT_LIMIT || this.#goesOnWith(this.#written.slice(-length)) ? length : 0;
  }

  /** The most calls at the end that are one round at least so many times. */
  #lengthOfRounds(rounds: number): number {
    let most = 0;
    for (let round = 1; (rounds - 1) * round <= this.#repeats && most <= this.#repeats; round++) {
      const length = this.#repeatsAfter(round) + round;
      if (length >= rounds * round) most = Math.max(most, length);
    }
    return most;
  }

  /** How many of the last calls are the same as the one so many places before them. */
  #repeatsAfter(length: number): number {
    let count = 0;
    while (count < this.#repeats && this.#written.at(-1 - count) === this.#written.at(-1 - count - length)) count++;
    return count;
  }

  /** Whether all that has come since the last call could be the start of one of these. */
  #goesOnWith(calls: WrittenCall[]): boolean {
    const after = this.#after;
    const squeezed = (json = ""): string => json.replace(/\s+/g, "");
    return (
      !after ||
      calls.some((call) => call.name === after.name && squeezed(call.arguments).startsWith(squeezed(after.text)))
    );
  }
}
