import type { WrittenCall } from "../turn/piece.ts";

/** Fewer identical calls may be meant, as when an agent presses one key ten times. */
const LOOP_OF_CALLS = 32;

/** Counts how many calls in a row one generation has written the same, whether or not they are valid. */
export class IdenticalCalls {
  #last: WrittenCall | undefined;
  #count = 0;
  /** Whether all that has come since the last of them could be the start of one more. */
  #goesOn = false;

  add(call: WrittenCall): void {
    const isSame = call.name === this.#last?.name && call.arguments === this.#last.arguments;
    this.#count = isSame ? this.#count + 1 : 1;
    this.#last = call;
    this.#goesOn = true;
  }

  /** Takes what followed the last call and is no whole call: some text, or a call that was cut. */
  addOther(text: string, name?: string): void {
    const squeezed = (json: string): string => json.replace(/\s+/g, "");
    if (!this.#goesOn) return;
    const { name: lastName, arguments: lastText = "" } = this.#last ?? {};
    this.#goesOn =
      name === undefined ? !text.trim() : name === lastName && squeezed(lastText).startsWith(squeezed(text));
  }

  /**
   * How many of the last calls only repeat the one before them, if they are a loop: very many, or as many as there was
   * room for. Otherwise 0.
   */
  repeats(isAtLimit: boolean): number {
    return this.#count >= LOOP_OF_CALLS || (isAtLimit && this.#goesOn) ? this.#count - 1 : 0;
  }
}
