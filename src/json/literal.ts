import { Input, MAX_RUN, type Reading } from "../text/input.ts";
import { type Dialect, PYTHON } from "./lexer.ts";
import type { Quote } from "./quote.ts";

export type Path = readonly (string | number)[];

/** Deeper values are not read. */
export const MAX_DEPTH = 64;

const CLOSERS: Record<string, string> = { "{": "}", "[": "]", "(": ")" };

/** A language of literals: Python's, or one in which a value's place says more of its type than its spelling does. */
export interface Literals {
  dialect: Dialect;
  /** The JSON for a bare word, where that may be text. Such a language has no tuples, and a `<` opens a marker in it. */
  bare?(word: string, path: Path): string | undefined;
  /** Where no string may stand: gives the JSON for what one holds. */
  unquoting?(path: Path): ((text: string) => string) | undefined;
}

/** Reads nested literals into JSON. Each step says whether it could. */
export class LiteralReader {
  readonly #input: Input;
  readonly #literals: Literals;
  readonly #add: (json: string) => void;

  constructor(input: Input, literals: Literals, add: (json: string) => void) {
    this.#input = input;
    this.#literals = literals;
    this.#add = add;
  }

  /** Reads members up to and with their closing bracket. */
  *members(path: Path, opener: string, assign: string): Reading<boolean> {
    const closer = CLOSERS[opener] ?? "";
    const keys = new Set<string>();
    this.#add("{");
    while (!(yield* this.#input.sequence(closer))) {
      const key = yield* this.#key();
      if (key === undefined || keys.has(key) || !(yield* this.#input.sequence(assign))) return false;
      this.#add(`${keys.size ? "," : ""}${JSON.stringify(key)}:`);
      keys.add(key);
      if (!(yield* this.value([...path, key])) || !(yield* this.#endsEntry(closer))) return false;
    }
    this.#add("}");
    return true;
  }

  *value(path: Path): Reading<boolean> {
    const input = this.#input;
    const { dialect, bare, unquoting } = this.#literals;
    yield* input.space();
    const first = yield* input.nextCharacter();
    const closer = first === "(" && bare ? undefined : CLOSERS[first];
    if (closer) {
      input.take(1);
      if (path.length > MAX_DEPTH) return false;
      return yield* first === "{" ? this.members(path, first, ":") : this.#elements(path, closer);
    }
    const quote = yield* dialect.open(input);
    const unquote = quote && unquoting?.(path);
    if (quote && !unquote) {
      this.#add('"');
      return (yield* quote.read(input, this.#add)) && this.#addWhole('"');
    }
    const text = yield* quote ? this.#textIn(quote) : input.run(bare ? /[,<{}[\]]/ : /[,{}()[\]]/);
    if (text === undefined) return false;
    if (unquote) return this.#addWhole(unquote(text));
    return text.length < MAX_RUN && this.#addWhole(bare ? bare(text.trim(), path) : dialect.spell(text.trim()));
  }

  *#elements(path: Path, closer: string): Reading<boolean> {
    this.#add("[");
    for (let index = 0; !(yield* this.#input.sequence(closer)); index++) {
      if (index) this.#add(",");
      if (!(yield* this.value([...path, index]))) return false;
      // `("a")` is no tuple, and is more likely a slip than a string.
      if (closer === ")" && !index && (yield* this.#input.nextVisible()) === closer) return false;
      if (!(yield* this.#endsEntry(closer))) return false;
    }
    return this.#addWhole("]");
  }

  *#endsEntry(closer: string): Reading<boolean> {
    return (yield* this.#input.sequence(",")) || (yield* this.#input.nextCharacter()) === closer;
  }

  *#key(): Reading<string | undefined> {
    const quote = yield* this.#literals.dialect.open(this.#input);
    return quote ? yield* this.#textIn(quote) : (yield* this.#input.run(/[:=,<{}()[\]"']/)).trim() || undefined;
  }

  *#textIn(quote: Quote): Reading<string | undefined> {
    const parts: string[] = [];
    return (yield* quote.read(this.#input, (json) => parts.push(json))) ? JSON.parse(`"${parts.join("")}"`) : undefined;
  }

  #addWhole(json: string | undefined): boolean {
    if (json !== undefined) this.#add(json);
    return json !== undefined;
  }
}

/** The JSON for a text that is one literal of Python's. */
export function fromPython(text: string): string | undefined {
  const parts: string[] = [];
  const isRead = Input.read(text, function* (input) {
    const reader = new LiteralReader(input, { dialect: PYTHON }, (json) => parts.push(json));
    return (yield* reader.value([])) && !(yield* input.nextVisible());
  });
  return isRead ? parts.join("") : undefined;
}
