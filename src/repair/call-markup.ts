import { JsonNesting } from "./json-text.ts";

export const CALL = "<tool_call>";
export const CALL_END = "</tool_call>";
export const FUNCTION = "<function=";
export const FUNCTION_END = "</function>";

/** How each form of call opens, after `<tool_call>` if it has that tag. */
const FORMS = [
  ["json", /^\s*[{[`]/],
  ["xml", /^\s*<function=[^>\s]*>\s*[<{]/],
  ["glm", /^\n?[\w.-]+\s*<(?:arg_key>|\/tool_call>)/],
] as const;
/** What may still grow into one of those. */
const UNDECIDED = /^(?:\s*(?:<[a-z_]*|<function=[^>\s]*(?:>\s*)?)?|\n?[\w.-]+\s*(?:<[\w/]*)?)$/;
const MAX_OPENING = 300;
const TAIL = 32;

/** Gathers the markup of one leaked call (Hermes JSON, Qwen XML or GLM's), from just after its opening tag. */
export class CallMarkup {
  /** `prose` means that the opening tag was only mentioned. */
  state: "undecided" | "open" | "closed" | "prose" = "undecided";
  readonly opener: string;
  /** Everything taken after the opening tag. */
  taken = "";
  #form: (typeof FORMS)[number][0] | undefined;
  readonly #nesting = new JsonNesting();
  #inValue = false;
  /** The last characters, kept apart so that looking for a closing tag does not copy the whole call. */
  #tail = "";

  constructor(opener: typeof CALL | typeof FUNCTION) {
    this.opener = opener;
  }

  /** The markup without the `<tool_call>` tags around it. */
  get body(): string {
    return this.#inside()
      .replace(/<\/?tool_call>$/, "")
      .trim();
  }

  /** Whether the call was ended by the opening tag of the next. */
  get opensAnother(): boolean {
    return this.#tail.endsWith(CALL);
  }

  /** Takes text up to the call's end, or until it is known to be prose, and says how much that was. */
  push(text: string): number {
    let used = 0;
    while (used < text.length && (this.state === "undecided" || this.state === "open")) {
      const char = text.charAt(used++);
      this.taken += char;
      this.#tail = (this.#tail + char).slice(-TAIL);
      if (this.state === "undecided") this.#decide();
      if (this.state === "open" && this.#endsWith(char)) this.state = "closed";
    }
    return used;
  }

  #inside(): string {
    return this.opener === FUNCTION ? FUNCTION + this.taken : this.taken;
  }

  #decide(): void {
    if (this.taken.trim() === CALL) this.taken = "";
    const opening = this.#inside();
    this.#form = FORMS.find(([, pattern]) => pattern.test(opening))?.[0];
    if (this.#form) this.state = "open";
    else if (opening.length > MAX_OPENING || !UNDECIDED.test(opening)) this.state = "prose";
  }

  /** A closing tag inside a value is part of that value. */
  #endsWith(char: string): boolean {
    const tail = this.#tail;
    if (this.#form === "json") return this.#nesting.step(char) && (tail.endsWith(CALL_END) || this.opensAnother);
    if (tail.endsWith("<parameter=") || tail.endsWith("<arg_value>")) this.#inValue = true;
    else if (tail.endsWith("</parameter>") || tail.endsWith("</arg_value>")) this.#inValue = false;
    // Both closing tags in a row end a call whose last `</parameter>` was left out.
    if (this.#inValue) return char === ">" && /<\/function>\s*<\/tool_call>$/.test(tail);
    return tail.endsWith(CALL_END) || tail.endsWith(FUNCTION_END);
  }
}
