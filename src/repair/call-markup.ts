import { JsonNesting } from "./json-text.ts";

export const CALL = "<tool_call>";
export const CALL_END = "</tool_call>";
export const FUNCTION = "<function=";
const FUNCTION_END = "</function>";

/** Gathers the markup of one leaked call, Hermes JSON or Qwen XML, from just after its opening tag. */
export class CallMarkup {
  /** `prose` means that the opening tag was only mentioned. */
  state: "open" | "closed" | "prose" = "open";
  /** Everything taken so far, with the opening tag. */
  written: string;
  #form: "json" | "xml" | undefined;
  readonly #nesting = new JsonNesting();
  /** The last characters, kept apart so that looking for the closing tag does not copy the whole call. */
  #tail = "";

  constructor(opener: typeof CALL | typeof FUNCTION) {
    this.written = opener;
    if (opener === FUNCTION) this.#form = "xml";
  }

  /** What stands between the `<tool_call>` tags. */
  get body(): string {
    return this.written.replace(/^<tool_call>|<\/tool_call>$/g, "").trim();
  }

  /** Takes text up to the call's end, and says how much that was. */
  push(text: string): number {
    let used = 0;
    while (this.state === "open" && used < text.length) {
      const char = text.charAt(used);
      if (!this.#form && char.trim()) this.#begin(char);
      if (this.state !== "open") break;
      used++;
      this.#tail = (this.#tail + char).slice(-CALL_END.length);
      // A closing tag inside a JSON string is part of a value.
      const isOutsideStrings = this.#form !== "json" || this.#nesting.step(char);
      const isAtEnd = this.#tail === CALL_END || (this.#form === "xml" && this.#tail.endsWith(FUNCTION_END));
      if (isAtEnd && isOutsideStrings) this.state = "closed";
    }
    this.written += text.slice(0, used);
    return used;
  }

  #begin(char: string): void {
    if (char === "<") this.#form = "xml";
    else if ("{[`".includes(char)) this.#form = "json";
    else this.state = "prose";
  }
}
