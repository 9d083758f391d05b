import { partialMatchLength } from "./partial-match.ts";

/** Ends a streamed answer at the first of the client's stop strings, no part of which is let through. */
export class StopStrings {
  /** The string that ended the answer. */
  found: string | undefined;
  readonly #stops: readonly string[];
  #held = "";

  constructor(stops: readonly string[]) {
    this.#stops = stops.toSorted((a, b) => b.length - a.length);
  }

  push(piece: string): string {
    if (!this.#stops.length) return piece;
    if (this.found !== undefined) return "";
    const text = this.#held + piece;
    // The string that ends first wins, as it would if the text came a character at a time.
    let end = Number.POSITIVE_INFINITY;
    for (const stop of this.#stops) {
      const at = text.indexOf(stop);
      if (at < 0 || at + stop.length >= end) continue;
      end = at + stop.length;
      this.found = stop;
    }
    if (this.found !== undefined) {
      this.#held = "";
      return text.slice(0, end - this.found.length);
    }
    const safe = text.length - partialMatchLength(text, this.#stops);
    this.#held = text.slice(safe);
    return text.slice(0, safe);
  }

  flush(): string {
    const held = this.#held;
    this.#held = "";
    return held;
  }
}
