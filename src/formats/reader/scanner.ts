import { Input, type Reading } from "../syntax/input.ts";
import { isOrdinary } from "../syntax/markers.ts";
import type { CallSink, FindTool } from "../syntax/syntax.ts";
import { CallScanner } from "./call-scanner.ts";
import { opensHarmony } from "./harmony-opening.ts";
import type { Candidate, MarkerTable, Meaning } from "./marker-table.ts";
import { Prose } from "./prose.ts";

/** A marker that was taken out of the text. */
export type Dropped = "think-tag" | "stray-think-end" | "answer-tag" | "stray-token" | "stop-token" | "made-up-result";

/** Where a scanner reports what it finds, in order. */
export interface ScanSink {
  text(text: string): void;
  reasoning(text: string): void;
  /** Text from the start of a Harmony message on. */
  harmony(text: string): void;
  dropped(what: Dropped): void;
  calls: CallSink;
}

export interface ScannerOptions {
  table: MarkerTable;
  findTool: FindTool;
  /** Whether the prompt left the reasoning open, or undefined if nobody knows. */
  startsInThink?: boolean;
  /** The reasoning is already over. */
  hasThought?: boolean;
  /** Text that opens with `[` is JSON too, and not a link. */
  expectsJson?: boolean;
  /** Whether JSON with no marker may be a call. */
  readsBareJson?: boolean;
  /** Text that this goes on from. */
  after?: string;
  /** Set when the text is reasoning, in which only the calls at its end count. It says, at the end, whether they do. */
  takesLastCalls?: () => boolean;
}

/** Splits a model's text, as it arrives, into text, reasoning and calls. Markup that is quoted stays text. */
export class Scanner {
  readonly #options: ScannerOptions;
  readonly #table: MarkerTable;
  readonly #sink: ScanSink;
  readonly #input = new Input();
  readonly #prose: Prose;
  readonly #calls: CallScanner;
  readonly #reading: Reading<void>;
  /** White space at the start or after a call. It is text only if text follows it. */
  #space = "";
  #hasThought: boolean;
  #hasCalled = false;
  #hasOpenedAnswer = false;
  /** An opener has been passed on as text, so its closer is text too. */
  #hasMentionedCall = false;
  #isCut = false;

  constructor(options: ScannerOptions, sink: ScanSink) {
    const { table, findTool, takesLastCalls } = options;
    this.#options = options;
    this.#table = table;
    this.#sink = sink;
    this.#hasThought = options.hasThought ?? false;
    this.#prose = new Prose(options.expectsJson ?? false);
    this.#prose.push(options.after ?? "");
    this.#calls = new CallScanner({ input: this.#input, table, findTool, sink: sink.calls, takesLastCalls });
    this.#reading = this.#read();
  }

  get isHoldingCalls(): boolean {
    return this.#calls.isHolding;
  }

  push(text: string): void {
    this.#input.push(text);
    this.#reading.next();
  }

  end(isCut: boolean): void {
    this.#isCut = isCut;
    this.#input.isEnded = true;
    this.#reading.next();
  }

  *#read(): Reading<void> {
    const input = this.#input;
    if (this.#options.startsInThink) yield* this.#readThought(undefined);
    for (;;) {
      if (!this.#prose.hasText || this.#hasCalled) this.#space += yield* input.space();
      if (!this.#prose.hasText && !this.#hasCalled && (yield* this.#readOpening())) continue;
      const marker = yield* input.until(this.#table.markers, this.#emit);
      if (marker === undefined) break;
      if (!(yield* this.#readMarkup(marker))) this.#emit(input.take(marker.length));
    }
    if (this.#space && !this.#hasCalled) this.#sink.text(this.#space);
  }

  readonly #emit = (piece: string): void => {
    const text = this.#space ? this.#space + piece : piece;
    this.#space = "";
    this.#prose.push(text);
    this.#sink.text(text);
  };

  /** Reads what counts only as the start of a reply. Says whether there was any. */
  *#readOpening(): Reading<boolean> {
    const { takesLastCalls, readsBareJson } = this.#options;
    if (takesLastCalls) return false;
    if (yield* this.#readHarmony()) return true;
    const candidates = this.#table.unmarked.filter(({ syntax }) => readsBareJson || !syntax.isBareJson);
    return candidates.length > 0 && (yield* this.#readCalls(candidates, undefined));
  }

  /** Reads the markup that begins with this marker. Reads nothing, and says so, if the marker is only text. */
  *#readMarkup(marker: string): Reading<boolean> {
    const meaning = this.#table.meaningOf(marker);
    const { role, isForeign } = meaning;
    // These end a reply whatever the Markdown before them has left open.
    if (role === "stop") return yield* this.#readStop(marker, isForeign);
    if (role === "answer-end") return yield* this.#readAnswerEnd(marker, isForeign);
    if (this.#prose.isQuoting()) return false;
    switch (role) {
      case "think":
      case "think-end":
        return yield* this.#readThinkTag(marker, meaning);
      case "answer":
        if (this.#prose.hasText) return false;
        this.#hasOpenedAnswer = true;
        this.#space = "";
        return this.#drop(marker, "answer-tag");
      case "call":
        return (yield* this.#readCalls(this.#table.candidatesAt(marker), marker)) || (yield* this.#readTag(marker));
      case "call-end":
        return yield* this.#readTag(marker);
      case "harmony":
        return yield* this.#readHarmony();
      case "result":
        if (this.#prose.isInSentence) return false;
        this.#sink.dropped("made-up-result");
        yield* this.#input.rest(() => {});
        return true;
      case "special":
        return !(yield* this.#isMentioned(marker)) && this.#drop(marker, "stray-token");
    }
  }

  *#readHarmony(): Reading<boolean> {
    if (!(yield* this.#input.peek(opensHarmony(this.#input)))) return false;
    this.#space = "";
    // A header that begins with its recipient has a space before it.
    if ((yield* this.#input.nextCharacter()) !== "<") this.#sink.harmony(" ");
    yield* this.#input.rest((text) => this.#sink.harmony(text));
    this.#hasCalled = true;
    return true;
  }

  *#readStop(marker: string, isForeign: boolean): Reading<boolean> {
    const isLast = (yield* this.#after(marker, this.#input.nextVisible())) === "";
    if (!isLast || (isForeign && this.#prose.isInSentence)) return false;
    this.#drop(marker, "stop-token");
    yield* this.#input.space();
    return true;
  }

  *#readAnswerEnd(marker: string, isForeign: boolean): Reading<boolean> {
    if (isForeign && !this.#hasOpenedAnswer) return false;
    const isQuoted = this.#prose.isQuoting() || this.#prose.isInSentence;
    if (isQuoted && /[^<]/.test(yield* this.#after(marker, this.#input.nextVisible()))) return false;
    return this.#drop(marker, "answer-tag");
  }

  *#readThinkTag(marker: string, { role, isForeign }: Meaning): Reading<boolean> {
    if (isForeign && (role === "think-end" || this.#prose.hasText)) return false;
    if (this.#prose.isInSentence && (this.#hasThought || (yield* this.#isMentioned(marker)))) return false;
    if (role === "think") {
      if (!this.#prose.hasText) this.#space = "";
      this.#drop(marker, "think-tag");
      yield* this.#readThought(marker);
      return true;
    }
    // If the prompt opened the reasoning after all, this tag is the client's only sign of where it ended.
    if (this.#options.startsInThink === undefined && !this.#hasThought) return false;
    this.#hasThought = true;
    return this.#drop(marker, "stray-think-end");
  }

  /** @param opener The marker that opened it, or undefined if the prompt did. */
  *#readThought(opener: string | undefined): Reading<void> {
    const input = this.#input;
    const close = opener && this.#table.thinkEndOf(opener);
    let last = "";
    const emit = (text: string): void => {
      last = text;
      this.#sink.reasoning(text);
    };
    this.#hasThought = true;
    for (;;) {
      const marker = yield* input.until(this.#table.inThink, emit);
      if (marker === undefined) return;
      const { role, isForeign } = this.#table.meaningOf(marker);
      const isQuoted = /[ ("'`]/.test(last.slice(-1));
      // Kimi K3 may open its answer with the reasoning still open.
      if (role === "answer" && !isQuoted && !isOrdinary(marker)) return;
      if (role === "think-end" && (close ? marker === close : !(isForeign && isQuoted))) {
        this.#drop(marker, "think-tag");
        return;
      }
      if (role === "think" && !isForeign && !isQuoted) this.#drop(marker, "think-tag");
      else if (role !== "stop" || !(yield* this.#readStop(marker, false))) emit(input.take(marker.length));
    }
  }

  *#readCalls(candidates: readonly Candidate[], marker: string | undefined): Reading<boolean> {
    const read = yield* this.#calls.read(candidates, marker);
    if (read.are === "text") this.#emit(read.text);
    else if (read.are === "absent") {
      if (marker === undefined || !read.isUnfinished || !this.#isLostCall(marker)) return false;
      yield* this.#input.rest(() => {});
      this.#sink.calls.end({ name: "", text: undefined, isEnded: false }, false);
    }
    if (read.are !== "text") {
      this.#hasCalled = true;
      this.#space = "";
    }
    return true;
  }

  /** Whether an opening that the text ended in was meant as a call. */
  #isLostCall(marker: string): boolean {
    if (this.#options.takesLastCalls) return false;
    const isCutToken = this.#isCut && !isOrdinary(marker);
    return isCutToken || (!this.#table.meaningOf(marker).isForeign && !this.#prose.isInSentence);
  }

  /** Drops a call's tag that holds no call, unless it is part of the text. */
  *#readTag(marker: string): Reading<boolean> {
    const { role, isForeign } = this.#table.meaningOf(marker);
    const isStray = !this.#options.takesLastCalls && (yield* this.#isStrayTag(marker, role === "call", isForeign));
    this.#hasMentionedCall ||= role === "call" && !isStray;
    return isStray && this.#drop(marker, "stray-token");
  }

  *#isStrayTag(marker: string, isOpener: boolean, isForeign: boolean): Reading<boolean> {
    if (!/[>\]]$/.test(marker) || (yield* this.#isMentioned(marker))) return false;
    if (!isForeign && !isOrdinary(marker)) return true;
    if (isForeign && isOrdinary(marker)) return false;
    if (!isOpener && this.#hasMentionedCall) return false;
    if (!isForeign && !isOpener && this.#hasCalled) return true;
    if (this.#prose.isInSentence) return false;
    // `</function>` may end some XML of the answer's, but not where no answer has begun.
    const mayBeXml = isOrdinary(marker) && !isOpener && this.#prose.hasText && !/call/.test(marker);
    return !mayBeXml && (yield* this.#input.peek(this.#calls.isOnlyTagsLeft()));
  }

  /** Whether a sentence leads up to the marker and goes on after it, as in "Split it on </think>, then trim". */
  *#isMentioned(marker: string): Reading<boolean> {
    if (!this.#prose.isInSentence) return false;
    return /^[ ,.;:)"']?$/.test(yield* this.#after(marker, this.#input.nextCharacter()));
  }

  /** Runs a step on the text after the marker that comes next, and leaves both unread. */
  *#after<Result>(marker: string, step: Reading<Result>): Reading<Result> {
    const input = this.#input;
    function* skipping(): Reading<Result> {
      input.take(marker.length);
      return yield* step;
    }
    return yield* input.peek(skipping());
  }

  #drop(marker: string, what: Dropped): true {
    this.#input.take(marker.length);
    this.#sink.dropped(what);
    return true;
  }
}
