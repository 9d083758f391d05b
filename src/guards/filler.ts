import { CodeTracker } from "./code-tracker.ts";
import { SYMBOLS, SymbolRun } from "./symbol-run.ts";

/** Zero-width spaces and joiners, direction marks and the soft hyphen. Variation selectors belong to their emoji. */
export const INVISIBLE = "\\u00ad\\u180e\\u200b-\\u200f\\u2060-\\u2064\\ufeff";
/** A run of filler, or one of symbols, which is captured. */
const RUN = new RegExp(`[\\s.…${INVISIBLE}]+|([${SYMBOLS}]+)`, "g");
const VISIBLE = new RegExp(`[^\\s${INVISIBLE}]`);
/** Words and emoji use these one at a time, and typists double them or put a direction mark beside one. */
const INVISIBLE_RUN = new RegExp(`[${INVISIBLE}]{3,}`, "g");
const LAYOUT = /^[ .\t\r\n]*$/;

const DECAY_LENGTH = 256;
/** Padded table cells, ASCII art and a test runner's dots really are this long. */
export const DECAY_LENGTH_IN_LAYOUT = 2048;

/** Whether text has nothing that a reader could see. */
export function isBlank(text: string): boolean {
  return !VISIBLE.test(text);
}

/**
 * Guards a streamed answer against filler: white space, invisible characters, `.` and `…`. It holds each run until
 * something else follows, so that none of a run that turns out to be endless has been sent. Outside code it
 * does the same for a run of `!` or of a few emoji, but passes the first of them at once.
 */
export class FillerFilter {
  /** The run at which the answer decayed. `push` passes nothing more until `rewind`. */
  decay = "";
  hasRemovedInvisible = false;
  /** While this is false, a run of any length is held until something else follows, or the message ends. */
  cutsDecay = true;
  readonly #markdown = new CodeTracker();
  #held = "";
  #endsInStop = false;
  /** Set from a symbol outside code until the next ordinary text. What it holds comes before `#held`. */
  #symbols: SymbolRun | undefined;

  get hasDecayed(): boolean {
    return this.decay !== "";
  }

  push(text: string): string {
    if (this.hasDecayed) return "";
    let out = "";
    let at = 0;
    RUN.lastIndex = 0;
    while (at < text.length) {
      const run = RUN.exec(text);
      const runStart = run?.index ?? text.length;
      if (runStart > at) out += this.#endSymbols() + this.#release(text.slice(at, runStart));
      if (!run) break;
      at = runStart + run[0].length;
      out += run[1] ? this.#pushSymbols(run[1]) : this.#pushFiller(run[0]);
      if (this.hasDecayed) break;
    }
    return out;
  }

  /** Ends the message, and gives what was held. */
  flush(): string {
    return this.#endSymbols() + this.#release("");
  }

  /** Forgets what is held, so that the model can write on from what was passed. */
  rewind(): void {
    this.#held = "";
    this.#symbols?.take();
    this.decay = "";
  }

  #pushFiller(filler: string): string {
    this.#held += filler;
    return this.#isDecay() ? this.#endSymbols() + this.#cut() : "";
  }

  #pushSymbols(symbols: string): string {
    let out = "";
    for (let at = 0; at < symbols.length && !this.hasDecayed; at++) {
      const unit = symbols.charAt(at);
      const released = this.#release(unit);
      out += this.#symbols?.push(released.slice(0, -1), unit) ?? released;
      if (this.cutsDecay && this.#symbols?.hasDecayed) this.decay = this.#symbols.take();
      if (!this.#symbols && this.cutsDecay && !this.#markdown.inCode()) this.#symbols = new SymbolRun();
    }
    return out;
  }

  #endSymbols(): string {
    const held = this.#symbols?.take() ?? "";
    this.#symbols = undefined;
    return held;
  }

  #isDecay(): boolean {
    const { length } = this.#held;
    if (length < DECAY_LENGTH || !this.cutsDecay) return false;
    if (length >= DECAY_LENGTH_IN_LAYOUT) return true;
    return !((this.#markdown.inTableRow() || this.#markdown.inCode()) && LAYOUT.test(this.#held));
  }

  /** A run that opens with a single full stop ended a sentence first. */
  #cut(): string {
    const kept = /^\.(?!\.)/.test(this.#held) && !this.#endsInStop ? "." : "";
    this.decay = this.#held.slice(kept.length);
    this.#held = "";
    this.#endsInStop ||= kept !== "";
    return kept;
  }

  #release(following: string): string {
    const run = this.#held.length > 2 ? this.#held.replace(INVISIBLE_RUN, "") : this.#held;
    this.hasRemovedInvisible ||= run.length < this.#held.length;
    this.#held = "";
    this.#endsInStop = false;
    this.#markdown.push(run);
    this.#markdown.push(following);
    return run + following;
  }
}
