import type { Markers } from "./markers.ts";

/** A step of a parser. It yields whenever it needs more text, so its result is the same however the text is split. */
export type Reading<Result> = Generator<void, Result, void>;

/** No name, key or gap between tags is longer. It bounds every look ahead, which keeps reading linear. */
export const MAX_RUN = 256;

/** Text that is still arriving, and a place in it. What has been read is forgotten, unless it is being recorded. */
export class Input {
  /** No more text will come. */
  isEnded = false;
  /** A step wanted more text than there was. Whoever wants to know clears this first. */
  hasMetEnd = false;
  #text = "";
  #at = 0;
  /** How many characters have been forgotten. */
  #base = 0;
  /** The earliest place, counted from the very start, to which a look ahead may return. */
  #pin: number | undefined;
  #recording: { text: string; from: number } | undefined;

  push(piece: string): void {
    const done = this.#pin === undefined ? this.#at : this.#pin - this.#base;
    if (this.#recording) {
      this.#recording.text += this.#text.slice(this.#recording.from, done);
      this.#recording.from = Math.max(0, this.#recording.from - done);
    }
    this.#text = done === this.#text.length ? piece : this.#text.slice(done) + piece;
    this.#base += done;
    this.#at -= done;
  }

  /** Runs a step on a text that is all there. */
  static read<Result>(text: string, step: (input: Input) => Reading<Result>): Result {
    const input = new Input();
    input.push(text);
    input.isEnded = true;
    return step(input).next().value as Result;
  }

  startRecording(): void {
    this.#recording = { text: "", from: this.#at };
  }

  /** Gives all that was read since the recording began. */
  stopRecording(): string {
    const { text, from } = this.#recording ?? { text: "", from: this.#at };
    this.#recording = undefined;
    return text + this.#text.slice(from, this.#at);
  }

  /** Reads characters that are known to be there. */
  take(length: number): string {
    const text = this.#text.slice(this.#at, this.#at + length);
    this.#at += text.length;
    return text;
  }

  /** Whether a sticky pattern matches some of the text that is there. */
  sees(pattern: RegExp): boolean {
    return this.#lengthOf(pattern) > 0;
  }

  /** Reads what it matches. */
  takeMatch(pattern: RegExp): string {
    return this.take(this.#lengthOf(pattern));
  }

  /** The same, once more text could not make the match longer. */
  *match(pattern: RegExp): Reading<string> {
    while (this.#at + this.#lengthOf(pattern) === this.#text.length && !this.#meetsEnd()) yield;
    return this.takeMatch(pattern);
  }

  /** Runs a step, and goes back to where it began if it gives `undefined` or `false`. */
  *attempt<Result>(step: Reading<Result>): Reading<Result> {
    return yield* this.#run(step, false);
  }

  /** Runs a step, and goes back to where it began. */
  *peek<Result>(step: Reading<Result>): Reading<Result> {
    return yield* this.#run(step, true);
  }

  /** The next character, left unread, or "" at the end. */
  *nextCharacter(): Reading<string> {
    while (this.#at === this.#text.length && !this.#meetsEnd()) yield;
    return this.#text.charAt(this.#at);
  }

  /** The marker that comes next, left unread. */
  *next(markers: Markers): Reading<string | undefined> {
    for (;;) {
      const { marker, mayGrow } = markers.matchAt(this.#text, this.#at);
      if (!mayGrow || this.#meetsEnd()) return marker;
      yield;
    }
  }

  /** Reads the marker that comes next, if one does. */
  *oneOf(markers: Markers): Reading<string | undefined> {
    const marker = yield* this.next(markers);
    return marker === undefined ? undefined : this.take(marker.length);
  }

  /** Reads this text if it comes next. */
  *literal(text: string): Reading<boolean> {
    for (;;) {
      const ahead = this.#text.slice(this.#at, this.#at + text.length);
      if (ahead === text) this.#at += text.length;
      if (ahead === text || !text.startsWith(ahead) || this.#meetsEnd()) return ahead === text;
      yield;
    }
  }

  /** Reads a short run of characters. `stop` matches the first character that is not part of it. */
  *run(stop: RegExp): Reading<string> {
    for (let text = ""; ; ) {
      const ahead = this.#text.slice(this.#at, this.#at + MAX_RUN - text.length);
      const end = ahead.search(stop);
      text += this.take(end < 0 ? ahead.length : end);
      if (end >= 0 || text.length === MAX_RUN || this.#meetsEnd()) return text;
      yield;
    }
  }

  *space(): Reading<string> {
    return yield* this.run(/\S/);
  }

  /** Reads each of these in turn, with any white space before it. Says whether they were all there. */
  *sequence(...texts: string[]): Reading<boolean> {
    for (const text of texts) {
      yield* this.space();
      if (!(yield* this.literal(text))) return false;
    }
    return true;
  }

  /** Reads white space and then a marker, or nothing at all. */
  *spaced(markers: Markers): Reading<string | undefined> {
    return yield* this.attempt(this.#afterSpace(this.oneOf(markers)));
  }

  /** The next character that is not white space, left unread with that space, or "" at the end. */
  *nextVisible(): Reading<string> {
    return yield* this.peek(this.#afterSpace(this.nextCharacter()));
  }

  /** Passes text on as it arrives, up to a marker. Gives that marker, left unread, or undefined at the end. */
  *until(markers: Markers, onText: (text: string) => void): Reading<string | undefined> {
    for (let from = this.#at; ; ) {
      const start = markers.nextStart(this.#text, from);
      const match = start < 0 ? undefined : markers.matchAt(this.#text, start);
      const mustWait = !match || (match.mayGrow && !this.isEnded);
      if (!mustWait && match.marker === undefined) {
        from = start + 1;
        continue;
      }
      const text = this.take((match ? start : this.#text.length) - this.#at);
      if (text) onText(text);
      if (!mustWait) return match.marker;
      if (this.#meetsEnd()) return undefined;
      yield;
      from = this.#at;
    }
  }

  /** Passes on all the text that is left, as it arrives. */
  *rest(onText: (text: string) => void): Reading<void> {
    while (yield* this.nextCharacter()) onText(this.take(this.#text.length));
  }

  *#afterSpace<Result>(step: Reading<Result>): Reading<Result> {
    yield* this.space();
    return yield* step;
  }

  *#run<Result>(step: Reading<Result>, alwaysReturns: boolean): Reading<Result> {
    const start = this.#base + this.#at;
    const outer = this.#pin;
    this.#pin ??= start;
    const result = yield* step;
    this.#pin = outer;
    if (alwaysReturns || result === undefined || result === false) this.#at = start - this.#base;
    return result;
  }

  #lengthOf(pattern: RegExp): number {
    pattern.lastIndex = this.#at;
    return pattern.test(this.#text) ? pattern.lastIndex - this.#at : 0;
  }

  #meetsEnd(): boolean {
    this.hasMetEnd ||= this.isEnded;
    return this.isEnded;
  }
}
