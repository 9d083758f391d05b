import type { CallSink, RawCall } from "../../calls/read-call.ts";
import { mayBeText } from "../../families/description.ts";
import { type Place, Prose } from "../../guards/prose.ts";
import { Input, type Reading } from "../../text/input.ts";
import type { FindTool } from "../syntax/syntax.ts";
import { CallScanner, type Judge } from "./call-scanner.ts";
import { opensHarmony } from "./harmony-opening.ts";
import type { Candidate, MarkerTable, Meaning } from "./marker-table.ts";
import { type CallRule, callRule, type Provenance } from "./markup-rules.ts";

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
  provenance: Provenance;
  /** The calls that the server's own parser has reported so far. */
  parsed?: { readonly count: number; includes(call: RawCall, from: number): boolean };
  /** The request has no tools, but the model has been calling some. A call that ends the turn counts whatever it names. */
  takesAnyName?: boolean;
  /** Whether the prompt left the reasoning open. */
  startsInThink?: boolean;
  /** The reasoning is already over. */
  hasThought?: boolean;
  /** Text that opens with `[` is JSON too, and not a link. */
  expectsJson?: boolean;
  /** Whether JSON with no marker may be a call. */
  readsBareJson?: boolean;
  /** Whether a reply may be a call that has left out its usual tags. */
  readsSlips?: boolean;
  /** Text that this goes on from. */
  after?: string;
  /** Set when the text is reasoning, in which only the calls at its end count. It says, at the end, whether they do. */
  takesLastCalls?: () => boolean;
}

/** How much text is held back to see whether a thought that opens late will close. */
const MAX_LATE_THOUGHT = 8192;
/** Each look reads that far again, so after this many openers that did not close, the rest are text unseen. */
const MAX_UNCLOSED_THOUGHTS = 8;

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
  #provenance: Provenance;
  #hasThought: boolean;
  #unclosedThoughts = 0;
  #hasCalled = false;
  /** How many calls the server had parsed when the last text came, or -1 if one was found in the text since. */
  #parsedBeforeText = 0;
  #answer: "unmarked" | "open" | "closed" = "unmarked";
  /** An answer or a message has just ended, so another may open. */
  #isAtBoundary = false;
  /** An opener has been passed on as text, so the markup that follows it may be quoted too. */
  #hasMentionedCall = false;
  #isCut = false;

  constructor(options: ScannerOptions, sink: ScanSink) {
    const { table, findTool, takesLastCalls } = options;
    this.#options = options;
    this.#table = table;
    this.#sink = sink;
    this.#provenance = options.provenance;
    this.#hasThought = options.hasThought ?? false;
    this.#prose = new Prose(options.expectsJson ?? false);
    this.#prose.push(options.after ?? "");
    const isReasoning = takesLastCalls !== undefined;
    this.#calls = new CallScanner({ input: this.#input, table, findTool, sink: sink.calls, isReasoning });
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
    else if (!this.#prose.hasText) yield* this.#readCallHeader();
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
    if (piece.trim()) {
      this.#parsedBeforeText = this.#parsedCount;
      this.#isAtBoundary = false;
    }
    this.#prose.push(text);
    this.#sink.text(text);
  };

  get #parsedCount(): number {
    return this.#options.parsed?.count ?? 0;
  }

  /** Whether a call has come, in the text or from the server's parser, and no text since. */
  get #followsCall(): boolean {
    return this.#parsedCount > this.#parsedBeforeText;
  }

  /** Reads what counts only as the start of a reply. Says whether there was any. */
  *#readOpening(): Reading<boolean> {
    const { takesLastCalls, readsBareJson, readsSlips } = this.#options;
    if (takesLastCalls) return false;
    if (yield* this.#readHarmony()) return true;
    if (yield* this.#input.next(this.#table.markers)) return false;
    const candidates = this.#table.unmarked.filter(
      ({ syntax }) => (readsBareJson || !syntax.isBareJson) && (readsSlips || !syntax.isSlip),
    );
    return candidates.length > 0 && (yield* this.#readCalls(candidates, undefined));
  }

  /** Reads the markup that begins with this marker. Reads nothing, and says so, if the marker is only text. */
  *#readMarkup(marker: string): Reading<boolean> {
    const meaning = this.#table.meaningOf(marker);
    switch (meaning.role) {
      case "think":
        return yield* this.#readThinkOpener(marker, meaning);
      case "think-end":
        return (
          this.#isStrayThinkEnd(meaning) &&
          !(yield* this.#opensSentence(marker)) &&
          this.#drop(marker, "stray-think-end")
        );
      case "answer":
        if (this.#prose.hasText && !this.#followsCall && !this.#isAtBoundary) return false;
        this.#answer = "open";
        this.#space = "";
        return this.#drop(marker, "answer-tag");
      case "answer-end":
        return yield* this.#readAnswerEnd(marker, meaning);
      case "call":
        return (yield* this.#readCalls(this.#table.candidatesAt(marker), marker)) || (yield* this.#readTag(marker));
      case "call-end":
        return yield* this.#readTag(marker);
      case "harmony":
        return this.#isUnread(meaning) && !this.#prose.isUnfinished && (yield* this.#readHarmony());
      case "result":
        if (!this.#followsCall && (this.#prose.hasText || !this.#isUnread(meaning))) return false;
        if (yield* this.#opensSentence(marker)) return false;
        this.#sink.dropped("made-up-result");
        yield* this.#input.rest(() => {});
        return true;
      case "stop":
        if (this.#mayStopHere(meaning) && (yield* this.#readStop(marker))) return true;
        return meaning.kinship === "own" && this.#followsCall && this.#drop(marker, "stray-token");
      case "message":
        return yield* this.#readBoundary(marker, meaning);
    }
  }

  /** Whether a marker is the family's own, in text that no parser is known to have read. */
  #isUnread({ kinship }: Meaning): boolean {
    return kinship === "own" && this.#provenance !== "parsed";
  }

  /** Reads the end of one of the turn's messages, or the start of the next. */
  *#readBoundary(marker: string, meaning: Meaning): Reading<boolean> {
    const { hasText, isInSentence } = this.#prose;
    if (hasText && !this.#followsCall && !this.#isAtBoundary) {
      if (!this.#isUnread(meaning)) return false;
      if (isInSentence && !(yield* this.#after(marker, this.#isBetweenMessages()))) return false;
    }
    this.#drop(marker, "answer-tag");
    this.#answer = "closed";
    this.#isAtBoundary = true;
    this.#prose.startMessage();
    yield* this.#input.space();
    yield* this.#readCallHeader();
    return true;
  }

  /** Whether the text ends here, or goes on with a stop token or, unless they may be quoted, with the next message. */
  *#isBetweenMessages(): Reading<boolean> {
    const marker = yield* this.#input.next(this.#table.markers);
    if (marker === undefined) return (yield* this.#input.nextVisible()) === "";
    const { role } = this.#table.meaningOf(marker);
    return role === "stop" || (role === "message" && !["quoted", "enclosed"].includes(this.#prose.place));
  }

  /** The call's own markup names the tool again, so a header such as `to=f<|message|>` is only passed over. */
  *#readCallHeader(): Reading<void> {
    const input = this.#input;
    const { callHeader, openers } = this.#table;
    if (!callHeader) return;
    const [before = "", after = ""] = callHeader;
    const isCut = (): boolean => this.#isCut;
    function* header(): Reading<boolean> {
      if (!(yield* input.sequence(before))) return false;
      yield* input.run(/[^\w.-]/);
      if (!(yield* input.literal(after))) return isCut() && (yield* input.nextCharacter()) === "";
      return (yield* input.peek(input.spaced(openers))) !== undefined || (isCut() && !(yield* input.nextVisible()));
    }
    yield* input.attempt(header());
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

  /** A server takes off the stop token that ended a reply. So in content, one that ends a sentence may be its last word. */
  #mayStopHere({ kinship }: Meaning): boolean {
    const provenance = this.#provenance;
    if (kinship === "own" && (provenance === "raw" || this.#answer === "closed")) return true;
    if (provenance === "parsed" || kinship === "foreign") return this.#prose.isAtFullStop || this.#followsCall;
    return kinship === "own"
      ? !this.#prose.isUnfinished || this.#followsCall || this.#prose.isInFence
      : !this.#prose.isInSentence;
  }

  *#readStop(marker: string): Reading<boolean> {
    if ((yield* this.#after(marker, this.#input.nextVisible())) !== "") return false;
    this.#drop(marker, "stop-token");
    yield* this.#input.space();
    return true;
  }

  /** It closes the answer if nothing follows it but further markup. */
  *#readAnswerEnd(marker: string, meaning: Meaning): Reading<boolean> {
    if (this.#answer === "unmarked" && !this.#isUnread(meaning)) return false;
    if (/[^<]/.test(yield* this.#after(marker, this.#input.nextVisible()))) return false;
    this.#answer = "closed";
    this.#isAtBoundary = true;
    return this.#drop(marker, "answer-tag");
  }

  /** Whether a marker is the first word of a reply that speaks of it, as in "</think> ends the thought". */
  *#opensSentence(marker: string): Reading<boolean> {
    if (this.#prose.hasText || this.#followsCall || this.#options.expectsJson) return false;
    const input = this.#input;
    function* isBeforeWord(): Reading<boolean> {
      return (yield* input.literal(" ")) && /\p{Ll}|\p{sc=Han}/u.test(yield* input.nextCharacter());
    }
    return yield* this.#after(marker, isBeforeWord());
  }

  /**
   * A thought opens a reply or follows a call. Two more count if they are seen to close: a second one before any text,
   * and a first one that opens a later line.
   */
  *#readThinkOpener(marker: string, meaning: Meaning): Reading<boolean> {
    const { hasText, isAtFreeLine } = this.#prose;
    if ((hasText || this.#hasThought) && !this.#followsCall && !this.#isAtBoundary) {
      const mayBeOne = !hasText || (this.#isUnread(meaning) && !this.#hasThought && isAtFreeLine);
      if (!mayBeOne || !(yield* this.#input.peek(this.#closesSoon(marker)))) return false;
    }
    // As in "[THINK] is Mistral's marker", from a model that is not known to think so.
    const mayBeWord = meaning.kinship === "possible" && (yield* this.#opensSentence(marker));
    if (mayBeWord && !(yield* this.#input.peek(this.#closesSoon(marker)))) return false;
    this.#space = "";
    this.#drop(marker, "think-tag");
    yield* this.#readThought(marker);
    return true;
  }

  *#closesSoon(opener: string): Reading<boolean> {
    const input = this.#input;
    if (this.#unclosedThoughts >= MAX_UNCLOSED_THOUGHTS) return false;
    for (let read = 0; read < MAX_LATE_THOUGHT && (yield* input.nextCharacter()); read++) {
      if ((yield* input.next(this.#table.inThink)) === this.#table.thinkEndOf(opener)) return true;
      input.take(1);
    }
    this.#unclosedThoughts++;
    return false;
  }

  /** It is stray before any text, and where text that is not JSON stands in place of the JSON that was asked for. */
  #isStrayThinkEnd({ kinship }: Meaning): boolean {
    if (kinship === "possible") return false;
    return !this.#prose.hasText || (this.#options.expectsJson === true && !this.#prose.isUnfinished);
  }

  /** @param opener The marker that opened it, or undefined if the prompt did. */
  *#readThought(opener: string | undefined): Reading<void> {
    const input = this.#input;
    const close = opener && this.#table.thinkEndOf(opener);
    let last = "";
    let hasText = false;
    this.#hasThought = true;
    const emit = (text: string): void => {
      last = text.slice(-1);
      hasText ||= text.trim() !== "";
      this.#sink.reasoning(text);
    };
    for (;;) {
      const marker = yield* input.until(this.#table.inThink, emit);
      if (marker === undefined) return;
      const { role, kinship } = this.#table.meaningOf(marker);
      const isInSentence = /[ ("'`]/.test(last);
      const isQuoted = /["'`]/.test(last) && (yield* this.#after(marker, input.nextCharacter())) === last;
      // Kimi K3 may open its answer with the reasoning still open.
      if (role === "answer" && !isInSentence && !mayBeText(marker)) return;
      if (role === "message" && !isQuoted && (!isInSentence || marker === close)) return;
      const mayClose = close ? marker === close : kinship === "own" || (kinship === "possible" && !isInSentence);
      if (role === "think-end" && mayClose && !isQuoted) {
        this.#drop(marker, "think-tag");
        return;
      }
      if (role === "think" && !hasText) this.#drop(marker, "think-tag");
      else if (role !== "stop" || !(yield* this.#readStop(marker))) emit(input.take(marker.length));
    }
  }

  *#readCalls(all: readonly Candidate[], marker: string | undefined): Reading<boolean> {
    const { takesLastCalls } = this.#options;
    const { place } = this.#prose;
    // A server's tool parser does not read reasoning.
    const readAs = takesLastCalls && this.#provenance === "parsed" ? "unparsed" : this.#provenance;
    const candidates = all.filter(({ kinship }) => callRule(readAs, kinship, place) !== "never");
    if (!candidates.length) return false;
    const read = yield* this.#calls.read(candidates, this.#judgeAt(place, marker));
    if (read.are === "text") {
      this.#emit(read.text);
      return true;
    }
    if (read.are === "absent") {
      if (marker === undefined || !read.isUnfinished || !this.#isLostCall(marker)) return false;
      yield* this.#input.rest(() => {});
      this.#sink.calls.end({ name: "", text: undefined, isEnded: false }, false);
    }
    this.#hasCalled = true;
    this.#parsedBeforeText = -1;
    this.#space = "";
    return true;
  }

  #judgeAt(place: Place, marker: string | undefined): Judge {
    const provenance = this.#provenance;
    const { findTool, parsed, takesAnyName = false, takesLastCalls } = this.#options;
    const parsedBefore = this.#parsedCount;
    const ruleFor = ({ kinship }: Pick<Candidate, "kinship">): CallRule =>
      takesLastCalls || takesAnyName || this.#hasMentionedCall ? "at-the-end" : callRule(provenance, kinship, place);
    return {
      ruleFor,
      areMeant: (calls, areWhole, { kinship }) => {
        if (takesLastCalls) return areWhole && takesLastCalls();
        // The limit may have cut off the end of a quotation.
        const mayBeQuoted = place !== "free" && place !== "between" && ruleFor({ kinship }) !== "at-a-break";
        if (mayBeQuoted && (this.#isCut || !areWhole)) return false;
        // Then the turn ends with the server's calls. Markup before them is text, unless the server left it in.
        if (parsed && parsed.count > parsedBefore) return calls.every((call) => parsed.includes(call, parsedBefore));
        if (calls.every(({ name }) => findTool(name))) return true;
        // An answer may well end in XML such as `<function name="main"></function>`, or be JSON with a `name`.
        const isSurelyMarkup = marker !== undefined && (kinship === "own" || !mayBeText(marker));
        return (
          isSurelyMarkup && (takesAnyName || (provenance !== "parsed" && kinship !== "foreign" && place !== "sentence"))
        );
      },
    };
  }

  /** Whether an opening that the text ended in was meant as a call. */
  #isLostCall(marker: string): boolean {
    const { takesLastCalls, takesAnyName } = this.#options;
    if (takesLastCalls || takesAnyName || this.#prose.isUnfinished) return false;
    const isCutToken = this.#isCut && !mayBeText(marker);
    return isCutToken || (this.#isUnread(this.#table.meaningOf(marker)) && !this.#prose.isInSentence);
  }

  /** Drops a call's tag that holds no call, if it is left over from one. Otherwise it is part of the text. */
  *#readTag(marker: string): Reading<boolean> {
    const isOpener = this.#table.meaningOf(marker).role === "call";
    const isStray = !this.#options.takesLastCalls && (yield* this.#isStrayTag(marker, isOpener));
    this.#hasMentionedCall ||= isOpener && !isStray;
    return isStray && this.#drop(marker, "stray-token");
  }

  *#isStrayTag(marker: string, isOpener: boolean): Reading<boolean> {
    if (!/[>\]]$/.test(marker)) return false;
    if (this.#followsCall && !isOpener) return true;
    // `</function>` may end some XML of the answer's, but not where no answer has begun.
    const mayBeXml = mayBeText(marker) && !isOpener && this.#prose.hasText && !/call/.test(marker);
    if (mayBeXml || this.#hasMentionedCall || this.#prose.isInSentence) return false;
    if (!(yield* this.#input.peek(this.#calls.isOnlyTagsLeft()))) return false;
    return !this.#prose.hasText || this.#hasCalled || this.#parsedCount > 0;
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
    // A parser that has left the markers around a message in the text is not this family's.
    const isAroundMessage = this.#table.hasMessages && (what === "think-tag" || what === "answer-tag");
    if (isAroundMessage && this.#provenance === "parsed") this.#provenance = "unparsed";
    return true;
  }
}
