import { parseJson } from "./json-text.ts";
import { JsonNesting } from "./nesting.ts";

/**
 * Lets only JSON through as the answer. An answer that opens with `{` or `[` streams, up to the end of that value.
 * Any other is held, and searched for its JSON when it ends.
 */
export class JsonAnswer {
  /** What has been let through. */
  text = "";
  hasDroppedText = false;
  readonly #nesting = new JsonNesting();
  #held = "";

  /** Whether a whole object or array has been let through. */
  get isClosed(): boolean {
    return this.text !== "" && this.#nesting.depth === 0;
  }

  push(piece: string): string {
    const text = this.text || this.#held ? piece : piece.trimStart();
    if (!this.text && (this.#held || !/^[[{]/.test(text))) {
      this.#held += text;
      return "";
    }
    const json = this.isClosed ? "" : this.#nesting.take(text);
    this.hasDroppedText ||= text.slice(json.length).trim() !== "";
    this.text += json;
    return json;
  }

  /** Ends a held answer, and gives the JSON in it if `isWanted` says that it is the answer. */
  release(isWanted: (json: string) => boolean): string {
    const held = this.#held.trim();
    this.#held = "";
    if (!held) return "";
    const between = (open: string, close: string): string =>
      held.slice(held.indexOf(open), held.lastIndexOf(close) + 1);
    const candidates = [held, between("{", "}"), between("[", "]")];
    this.text = candidates.find((json) => parseJson(json) !== undefined && isWanted(json)) ?? "";
    this.hasDroppedText ||= this.text !== held;
    return this.text;
  }
}
