import type { WrittenCall } from "../turn/piece.ts";

/** Fewer rounds may be meant, as when an agent presses one key ten times. */
const LOOP_OF_ROUNDS = 32;
/** At the token limit, so many rounds of several calls show that there would have been more. */
const ROUNDS_AT_LIMIT = 3;
/** At the token limit, so many calls in a row that were all made before are a loop in any order. */
const REPEATS_AT_LIMIT = 128;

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
   * How many of the last calls only repeat the round before them, if they are a loop: very many rounds, or as many as
   * there was room for. Otherwise 0.
   */
  repeats(isAtLimit: boolean): number {
    if (!this.#repeats) return 0;
    if (!isAtLimit) return this.#repeatsOfRound(LOOP_OF_ROUNDS);
    if (this.#repeats >= REPEATS_AT_LIMIT) return this.#repeats;
    // A long list of moves may well end in a few that go round.
    const ofRound = this.#repeatsOfRound(ROUNDS_AT_LIMIT);
    const count = Math.max(this.#repeatsAfter(1), 2 * ofRound >= this.#repeats ? ofRound : 0);
    return count && this.#goesOnWith(this.#written.slice(-count)) ? count : 0;
  }

  #repeatsOfRound(rounds: number): number {
    let most = 0;
    for (let length = 1; (rounds - 1) * length <= this.#repeats; length++) {
      const count = this.#repeatsAfter(length);
      if (count >= (rounds - 1) * length) most = Math.max(most, count);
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
