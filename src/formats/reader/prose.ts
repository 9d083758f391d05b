import { CodeTracker } from "../../repair/code-tracker.ts";
import { JsonNesting } from "../../repair/json-text.ts";

/** Follows the text that a scanner has passed on, to say whether a marker that comes next is only quoted. */
export class Prose {
  /** Whether there has been anything but white space. */
  hasText = false;
  readonly #expectsJson: boolean;
  readonly #code = new CodeTracker();
  /** Set while the JSON with which the text opened is still open. */
  #json: JsonNesting | undefined;
  /** Most replies hold no marker, so text is looked at only when one comes. */
  #unread = "";
  #last = "";

  /** @param expectsJson Text that opens with `[` is JSON too, and not a link. */
  constructor(expectsJson: boolean) {
    this.#expectsJson = expectsJson;
  }

  /** Whether the text ends as it does before a word in a sentence. */
  get isInSentence(): boolean {
    return this.hasText && /[ ("']/.test(this.#last.slice(-1));
  }

  push(text: string): void {
    if (!text) return;
    this.#last = text;
    if (this.hasText) {
      this.#unread += text;
      return;
    }
    this.#unread = text.trimStart();
    this.hasText = this.#unread !== "";
    if ((this.#expectsJson ? /^[[{]/ : /^\{/).test(this.#unread)) this.#json = new JsonNesting();
  }

  /** Whether the next character stands in Markdown code, or in a string of the JSON with which the text opened. */
  isQuoting(): boolean {
    const text = this.#unread;
    this.#unread = "";
    let at = 0;
    while (this.#json && at < text.length) {
      this.#json.step(text.charAt(at++));
      if (this.#json.depth === 0) this.#json = undefined;
    }
    this.#code.push(text.slice(at));
    return this.#json ? this.#json.inString : this.#code.inCode();
  }
}
