const IN_STRING = /["\\]/g;
const OUTSIDE = /["{}[\]]/g;
const AMONG_CHILDREN = /["{}[\],:]/g;

/** Finds where JSON ends as it arrives, without reading it, since it may need mending. */
export class JsonNesting {
  depth: number;
  inString = false;
  #isEscaped = false;

  constructor(depth = 0) {
    this.depth = depth;
  }

  /**
   * Follows a text up to the bracket that leaves no more than `outer` open, or else to its end. Gives that much of it.
   *
   * @param byChild Stops at each comma and colon of the outermost value too.
   */
  take(text: string, outer = 0, byChild = false): string {
    let at = this.#isEscaped ? 1 : 0;
    while (at < text.length) {
      const outside = byChild && this.depth === 1 ? AMONG_CHILDREN : OUTSIDE;
      const next = this.inString ? IN_STRING : outside;
      next.lastIndex = at;
      if (!next.test(text)) break;
      at = next.lastIndex;
      const char = text.charAt(at - 1);
      if (char === "\\") at++;
      else if (char === '"') this.inString = !this.inString;
      else if (char === "{" || char === "[") this.depth++;
      else if (char === "," || char === ":" || --this.depth <= outer) {
        this.#isEscaped = false;
        return text.slice(0, at);
      }
    }
    this.#isEscaped = at > text.length;
    return text;
  }
}
