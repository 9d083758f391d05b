import { DECAY_LENGTH_IN_LAYOUT } from "./filler.ts";
import { LoopDetector } from "./loop-detector.ts";

/** A file may repeat a line and mean it, so a call gets more room than reasoning. One of Faker's has a line 5,070 times. */
const LOOP_SPANS = { prose: 16_384, data: 131_072 };

/** Notices when the JSON text of one call's arguments runs on without end. The result is the same at any split. */
export class RunawayDetector {
  /** What the call runs on in. A grammar allows white space without end, and a model can get lost in it. */
  found: "white_space" | "repetition" | undefined;
  readonly #loops: LoopDetector | undefined;
  /** The white space at the end, where an escaped line break or tab counts as one character. */
  #blanks = 0;
  #isEscaped = false;

  constructor({ seesRepetition = true } = {}) {
    this.#loops = seesRepetition ? new LoopDetector(LOOP_SPANS) : undefined;
  }

  /** Takes more of the arguments, and says whether they have run on. */
  push(text: string): boolean {
    if (this.found) return true;
    const beforeLoop = this.#loops?.push(text) ?? text;
    if (this.#runsBlank(beforeLoop)) this.found = "white_space";
    else if (this.#loops?.repeated) this.found = "repetition";
    return this.found !== undefined;
  }

  #runsBlank(text: string): boolean {
    for (let at = 0; at < text.length; at++) {
      const char = text.charAt(at);
      const isBlank = char <= " " || (this.#isEscaped && "nrt".includes(char));
      this.#isEscaped = !this.#isEscaped && char === "\\";
      if (!this.#isEscaped) this.#blanks = isBlank ? this.#blanks + 1 : 0;
      if (this.#blanks >= DECAY_LENGTH_IN_LAYOUT) return true;
    }
    return false;
  }
}
