const CHECK_EVERY = 256;
/** The longest passage whose repeats are looked for, and the text by which its last occurrence is found. */
const MAX_PERIOD = 2048;
const PROBE = 32;
const MAX_CANDIDATES = 8;

const MIN_REPEATS = 8;
/** Rows of zeros, empty cells and padding in base64 repeat for much longer than prose does, and mean it. */
const MIN_REPEATS_OF_DATA = 512;

/** The fewest characters that the repeats of a passage must fill. */
export interface LoopSpans {
  prose: number;
  data: number;
}

const REASONING_SPANS: LoopSpans = { prose: 2048, data: 65_536 };

const WORD = /\p{Ll}{2}|\p{Lo}/u;

/** Notices when a stream of text has come to repeat one passage exactly, over and over. */
export class LoopDetector {
  /** Once a loop is found: how many characters at the end only repeat what came before them. */
  repeated = 0;
  readonly #spans: LoopSpans;
  #tail = "";
  #untilCheck = CHECK_EVERY;

  constructor(spans = REASONING_SPANS) {
    this.#spans = spans;
  }

  /** Gives the text up to the point where a loop is certain. Checks fall at fixed offsets, however text is split. */
  push(text: string): string {
    let at = 0;
    while (!this.repeated && at < text.length) {
      const part = text.slice(at, at + this.#untilCheck);
      at += part.length;
      this.#tail += part;
      this.#untilCheck -= part.length;
      if (this.#untilCheck === 0) this.#check();
    }
    // A cut must not fall between the halves of a character.
    return text.slice(0, /[\udc00-\udfff]/.test(text.charAt(at)) ? at + 1 : at);
  }

  #check(): void {
    this.#untilCheck = CHECK_EVERY;
    this.#tail = this.#tail.slice(-this.#spans.data);
    if (this.#tail.length < this.#spans.prose) return;
    const recent = this.#tail.slice(-(MAX_PERIOD + PROBE));
    const probe = recent.slice(-PROBE);
    let found = recent.length - PROBE;
    for (let candidates = 0; candidates < MAX_CANDIDATES && found > 0 && !this.repeated; candidates++) {
      found = recent.lastIndexOf(probe, found - 1);
      if (found >= 0) this.repeated = this.#repeatedWith(recent.length - PROBE - found);
    }
  }

  #repeatedWith(period: number): number {
    const tail = this.#tail;
    const span = isData(tail.slice(-Math.max(period, PROBE)))
      ? Math.max(period * MIN_REPEATS_OF_DATA, this.#spans.data)
      : Math.max(period * MIN_REPEATS, this.#spans.prose);
    const repeats = tail.length >= span && tail.slice(period - span) === tail.slice(-span, -period);
    return repeats ? span - period : 0;
  }
}

/** Digits, capitals or separators, with no word among them. */
function isData(passage: string): boolean {
  return /[\dA-Z,|]/.test(passage) && !WORD.test(passage);
}
