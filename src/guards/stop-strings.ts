/** Finds one string in a stream of characters, in linear time (Knuth, Morris and Pratt). */
class Matcher {
  readonly text: string;
  /** How much of the string the stream now ends with. */
  matched = 0;
  /** For each length matched, the length that still holds after a mismatch. */
  readonly #fallback = [0, 0];

  constructor(text: string) {
    this.text = text;
    for (let at = 1; at < text.length; at++)
      this.#fallback.push(this.#advance(this.#fallback[at] ?? 0, text.charAt(at)));
  }

  /** Takes the next character, and says whether the string ends with it. */
  step(char: string): boolean {
    this.matched = this.#advance(this.matched, char);
    return this.matched === this.text.length;
  }

  #advance(from: number, char: string): number {
    let matched = from;
    while (matched > 0 && this.text[matched] !== char) matched = this.#fallback[matched] ?? 0;
    return this.text[matched] === char ? matched + 1 : 0;
  }
}

/** Ends a streamed answer at the first of the client's stop strings to be complete, no part of which is let through. */
export class StopStrings {
  /** The string that ended the answer. */
  found: string | undefined;
  readonly #matchers: Matcher[];
  #held = "";

  constructor(stops: readonly string[]) {
    this.#matchers = stops.toSorted((a, b) => b.length - a.length).map((stop) => new Matcher(stop));
  }

  push(piece: string): string {
    if (!this.#matchers.length) return piece;
    if (this.found !== undefined) return "";
    const text = this.flush() + piece;
    for (let at = text.length - piece.length; at < text.length; at++) {
      this.found = this.#matchers.find((matcher) => matcher.step(text.charAt(at)))?.text;
      if (this.found !== undefined) return text.slice(0, at + 1 - this.found.length);
    }
    const safe = text.length - Math.max(...this.#matchers.map(({ matched }) => matched));
    this.#held = text.slice(safe);
    return text.slice(0, safe);
  }

  /** Whether a text holds any of the strings. */
  occurIn(text: string): boolean {
    return this.#matchers.some((matcher) => text.includes(matcher.text));
  }

  flush(): string {
    const held = this.#held;
    this.#held = "";
    return held;
  }
}
