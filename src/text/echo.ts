/** Skips a known start of a streamed text, such as what the client already has, for as long as it comes out the same. */
export class Echo {
  /** The new text took another course, so `push` gave all of it, from its start. */
  hasDiverged = false;
  #sent: string;
  #matched = 0;

  constructor(sent: string) {
    this.#sent = sent;
  }

  get isOver(): boolean {
    return this.hasDiverged || this.#matched === this.#sent.length;
  }

  push(text: string): string {
    if (this.isOver) return text;
    const expected = this.#sent.slice(this.#matched, this.#matched + text.length);
    this.hasDiverged = !text.startsWith(expected);
    if (this.hasDiverged) return this.#sent.slice(0, this.#matched) + text;
    this.#matched += expected.length;
    return text.slice(expected.length);
  }

  /** Stops looking. Gives back what was skipped, unless that was the whole of the known start. */
  flush(): string {
    const skipped = this.isOver ? "" : this.#sent.slice(0, this.#matched);
    this.#sent = this.#sent.slice(0, this.#matched);
    return skipped;
  }
}
