import { JsonNesting } from "../json/nesting.ts";
import { CodeTracker } from "./code-tracker.ts";

/**
 * Where in a text the next character stands.
 * - `quoted`: at the very start of a quotation, of inline code, of indented code, of a list's item or of a block quote's line;
 *   or in a string of JSON.
 * - `enclosed`: between fences, or further on in a quotation, a block quote or inline code. These may only have been left open.
 * - `sentence`: in the middle of a sentence, or after its colon.
 * - `between`: after a space that follows a sentence.
 * - `free`: anywhere else, as at the start of a line.
 */
export type Place = "quoted" | "enclosed" | "sentence" | "between" | "free";

const CLOSING_QUOTES = new Map([
  ['"', '"'],
  ["“", "”"],
  ["„", "“"],
  ["«", "»"],
  ["「", "」"],
  ["『", "』"],
]);
/** Scripts that put no space before a word go on straight from a letter. */
const MID_SENTENCE = /[\p{L}\p{N},:] $|(?:^|\s)[*_(]+$|[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}，：（]$/u;
/** The marks that open a quotation without being followed to its end: a single quote, an HTML tag, a bullet or `>`. */
const JUST_OPENED = /(?:^|[\s(])['‘]$|<(?:code|pre|blockquote)>$|^\s*(?:[-*•]|\d+[.)]) $|^\s*>[>\s]*$/;
/** How much of the end of a line is kept. */
const TAIL = 16;

/** Follows the text that a scanner has passed on, to say whether a marker that comes next is only quoted. */
export class Prose {
  /** Whether there has been anything but white space. */
  hasText = false;
  readonly #expectsJson: boolean;
  #code = new CodeTracker();
  /** Set while the JSON with which the text opened is still open. */
  #json: JsonNesting | undefined;
  /** Most replies hold no marker, so text is looked at only when one comes. */
  #unread = "";
  /** The line's first visible character, and its last few. */
  #lineStart = "";
  #tail = "";
  /** The mark that would close the quotation which this paragraph has left open. */
  #closingQuote: string | undefined;

  /** @param expectsJson Text that opens with `[` is JSON too, and not a link. */
  constructor(expectsJson: boolean) {
    this.#expectsJson = expectsJson;
  }

  get place(): Place {
    this.#catchUp();
    if (this.#json) return this.#json.inString ? "quoted" : "free";
    const [tail, isInCode] = [this.#tail, this.#code.inCode()];
    if (this.#code.inFence()) return "enclosed";
    const opensQuotation = this.#closingQuote !== undefined && CLOSING_QUOTES.has(tail.slice(-1));
    const opensCode = isInCode && (tail.endsWith("`") || !this.#lineStart);
    if (opensQuotation || opensCode || JUST_OPENED.test(tail)) return "quoted";
    if (isInCode || this.#closingQuote || this.#lineStart === ">") return "enclosed";
    if (MID_SENTENCE.test(tail)) return "sentence";
    return this.#lineStart && tail.endsWith(" ") ? "between" : "free";
  }

  /** Whether a sentence, a quotation or some code is unfinished. */
  get isUnfinished(): boolean {
    return this.place !== "free" && this.place !== "between";
  }

  /** Whether the text ends as it does before a word. */
  get isInSentence(): boolean {
    return this.place !== "free";
  }

  get isInFence(): boolean {
    this.#catchUp();
    return this.#code.inFence();
  }

  get isAtFreeLine(): boolean {
    return this.place === "free" && !this.#lineStart;
  }

  /** Whether a sentence has just ended, with no space yet, or no text has come. */
  get isAtFullStop(): boolean {
    return !this.hasText || (this.place === "free" && /[.!?。！？]$/.test(this.#tail));
  }

  push(text: string): void {
    if (this.hasText) {
      this.#unread += text;
      return;
    }
    this.#unread = text.trimStart();
    this.hasText = this.#unread !== "";
    if ((this.#expectsJson ? /^[[{]/ : /^\{/).test(this.#unread)) this.#json = new JsonNesting();
  }

  /** What one message of a turn left open, such as a quotation, does not reach into the next. */
  startMessage(): void {
    this.#code = new CodeTracker();
    this.#json = undefined;
    this.#closingQuote = undefined;
    this.#unread = "";
    this.#step("\n");
  }

  #catchUp(): void {
    const text = this.#unread;
    this.#unread = "";
    const prose = text.slice(this.#json?.take(text).length ?? 0);
    if (this.#json?.depth === 0) this.#json = undefined;
    this.#code.push(prose);
    for (let at = 0; at < prose.length; at++) this.#step(prose.charAt(at));
  }

  #step(char: string): void {
    if (char === "\n") {
      if (!this.#lineStart) this.#closingQuote = undefined;
      this.#lineStart = "";
      this.#tail = "";
      return;
    }
    this.#lineStart ||= char.trim();
    if (char === this.#closingQuote) this.#closingQuote = undefined;
    // As in `a 5" disk`, a mark that is stuck to a word opens nothing.
    else if (char !== '"' || !/\w$/.test(this.#tail)) this.#closingQuote ??= CLOSING_QUOTES.get(char);
    this.#tail = this.#tail.slice(1 - TAIL) + char;
  }
}
