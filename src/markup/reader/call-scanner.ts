import type { CallSink, RawCall } from "../../calls/read-call.ts";
import { parseJson } from "../../json/json-text.ts";
import type { Input, Reading } from "../../text/input.ts";
import type { CallSyntax, FindTool, FoundCalls } from "../syntax/syntax.ts";
import { HeldCalls } from "./held-calls.ts";
import type { Candidate, MarkerTable } from "./marker-table.ts";
import type { CallRule } from "./markup-rules.ts";

/** What stood at a place where a call could begin. */
export type CallsRead =
  | { are: "calls" }
  /** Markup that proved to be quoted or drafted. It has been read, and this is its text. */
  | { are: "text"; text: string }
  /** Nothing has been read. `isUnfinished` says that the text ended while it could still have been a call. */
  | { are: "absent"; isUnfinished: boolean };

export interface CallScannerOptions {
  input: Input;
  table: MarkerTable;
  findTool: FindTool;
  sink: CallSink;
  /** The text is reasoning, in which a call that runs on is no more than a draft. */
  isReasoning: boolean;
}

/** How the calls that begin at one place are judged. */
export interface Judge {
  ruleFor(candidate: Candidate): CallRule;
  /** Asked of calls that had to wait for what follows them. `areWhole` is false if the text ran out inside one. */
  areMeant(calls: RawCall[], areWhole: boolean, candidate: Candidate): boolean;
}

/** More closing tags in a row than any call has. */
const MAX_CLOSERS = 8;

/** What a sentence goes on or ends with, after some markup that it has quoted. */
const GOES_ON = /[\p{Ll}.,;)'"’”」`*_|。，、；）]/u;

/** Reads a run of calls with the tags between them, and decides whether they are meant. */
export class CallScanner {
  /** Whether calls are waiting to learn what follows them. */
  isHolding = false;
  readonly #options: CallScannerOptions;

  constructor(options: CallScannerOptions) {
    this.#options = options;
  }

  *read(candidates: readonly Candidate[], judge: Judge): Reading<CallsRead> {
    const { input, sink, isReasoning } = this.#options;
    input.hasMetEnd = false;
    input.startRecording();
    const first = yield* this.#begin(candidates);
    const rule = first && (first.found.isTentative ? "at-the-end" : judge.ruleFor(first));
    const isTentative = first && rule !== "always";
    if (!isTentative) input.stopRecording();
    if (!first) return { are: "absent", isUnfinished: input.hasMetEnd };

    const held = isTentative ? new HeldCalls(sink, !isReasoning) : undefined;
    this.isHolding = held !== undefined;
    for (let next: typeof first | undefined = first; next; next = yield* input.attempt(this.#beginNext())) {
      yield* next.found.read(held ?? sink);
      while (yield* this.#readCloser(next.syntax));
    }
    if (!held) return { are: "calls" };

    const calls = held.calls.map(({ call }) => call);
    const areWhole = held.calls.every(({ call, isClosed }) => isClosed || parseJson(call.text ?? "") !== undefined);
    const ending = rule === "at-a-break" ? this.#breaksHere() : this.#endsHere();
    const isProse = first.found.isTentative && calls.some(({ text }) => text === undefined);
    const isMeant =
      held.isReleased || (!isProse && (yield* input.peek(ending)) && judge.areMeant(calls, areWhole, first));
    const text = input.stopRecording();
    this.isHolding = false;
    if (!isMeant) return { are: "text", text };
    if (isReasoning) yield* input.attempt(this.#endsHere());
    held.release();
    return { are: "calls" };
  }

  /** Whether nothing is left but tags of calls, and perhaps a stop token. */
  *isOnlyTagsLeft(): Reading<boolean> {
    const { input, table } = this.#options;
    for (let count = 0; count < MAX_CLOSERS; count++) {
      if (!((yield* input.spaced(table.closers)) ?? (yield* input.spaced(table.openers)))) break;
    }
    return yield* this.#endsHere();
  }

  *#begin(candidates: readonly Candidate[]): Reading<(Candidate & { found: FoundCalls }) | undefined> {
    const { input, findTool } = this.#options;
    for (const candidate of candidates) {
      const found = yield* input.attempt(candidate.syntax.begin(input, findTool));
      if (found) return { ...candidate, found };
    }
    return undefined;
  }

  *#beginNext(): Reading<(Candidate & { found: FoundCalls }) | undefined> {
    const { input, table } = this.#options;
    yield* input.space();
    const marker = yield* input.next(table.openers);
    return marker === undefined ? undefined : yield* this.#begin(table.candidatesAt(marker));
  }

  *#readCloser({ punctuation }: CallSyntax): Reading<boolean> {
    const { input, table } = this.#options;
    if (yield* input.spaced(table.closers)) return true;
    if (punctuation && (yield* input.spaced(punctuation))) return true;
    return yield* input.attempt(this.#readStrayClosingTag());
  }

  /** Models add closing tags of their own making, such as `</function_invocation>`. */
  *#readStrayClosingTag(): Reading<boolean> {
    const { input, table } = this.#options;
    yield* input.space();
    const marker = yield* input.next(table.markers);
    if ((marker !== undefined && table.meaningOf(marker).role !== "call") || !(yield* input.literal("</")))
      return false;
    yield* input.run(/[<>\n]/);
    return yield* input.literal(">");
  }

  *#breaksHere(): Reading<boolean> {
    const { input } = this.#options;
    return (yield* input.space()).includes("\n") || !GOES_ON.test(yield* input.nextCharacter());
  }

  *#endsHere(): Reading<boolean> {
    const { input, table } = this.#options;
    yield* input.spaced(table.stops);
    yield* input.space();
    return (yield* input.nextCharacter()) === "";
  }
}
