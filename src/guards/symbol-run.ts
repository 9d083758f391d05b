/**
 * What a decayed answer fills itself with: `!`, which is token 0 in many vocabularies, `?`, the replacement character,
 * and emoji. It is a class of UTF-16 units, since a piece of text can end between the halves of an emoji.
 */
export const SYMBOLS = "!?！？\\ufffd\\u2600-\\u27bf\\u2b00-\\u2bff\\ufe0f\\ud83c-\\ud83e\\udc00-\\udfff";

const DECAY_LENGTH = 2048;
/** A list of many different emoji is meant. */
const MAX_DISTINCT_UNITS = 16;

/** Holds the symbols that follow a first one, and the filler between them, until they prove to be decay or not. */
export class SymbolRun {
  #held = "";
  /** In characters, the first symbol included. */
  #length = 1;
  readonly #units = new Set<string>();

  get hasDecayed(): boolean {
    return this.#length >= DECAY_LENGTH;
  }

  /** Takes the next unit and the filler before it, and gives what can be passed on. */
  push(filler: string, unit: string): string {
    const isSecondHalf = unit >= "\udc00" && unit <= "\udfff";
    if (isSecondHalf && !this.#held) return filler + unit;
    this.#held += filler + unit;
    this.#length += filler.length + (isSecondHalf ? 0 : 1);
    return this.#units.add(unit).size > MAX_DISTINCT_UNITS ? this.take() : "";
  }

  /** Gives what is held, and starts to count anew. */
  take(): string {
    const held = this.#held;
    this.#held = "";
    this.#length = 1;
    this.#units.clear();
    return held;
  }
}
