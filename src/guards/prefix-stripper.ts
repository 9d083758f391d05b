/** Takes a prefix off streamed text, if the text opens with it. */
export class PrefixStripper {
  readonly #prefix: string;
  /** Undefined once it is known whether the prefix is there. */
  #held: string | undefined = "";

  constructor(prefix: string) {
    this.#prefix = prefix;
  }

  push(piece: string): string {
    if (this.#held === undefined) return piece;
    this.#held += piece;
    if (this.#held.startsWith(this.#prefix)) return this.flush().slice(this.#prefix.length);
    return this.#prefix.startsWith(this.#held) ? "" : this.flush();
  }

  flush(): string {
    const held = this.#held ?? "";
    this.#held = undefined;
    return held;
  }
}
