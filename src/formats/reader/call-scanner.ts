import { parseJson } from "../../repair/json-text.ts";
import type { Input, Reading } from "../syntax/input.ts";
import { isOrdinary } from "../syntax/markers.ts";
import type { CallSink, CallSyntax, FindTool, FoundCalls } from "../syntax/syntax.ts";
import { HeldCalls } from "./held-calls.ts";
import type { Candidate, MarkerTable } from "./marker-table.ts";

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
  /** Set for reasoning, where calls are drafts unless they end it. It is asked at the end whether such calls count. */
  takesLastCalls?: () => boolean;
}

/** More closing tags in a row than any call has. */
const MAX_CLOSERS = 8;

/** Reads a run of calls with the tags between them, and decides whether they are meant. */
export class CallScanner {
  /** Whether calls are waiting to learn what follows them. */
  isHolding = false;
  readonly #options: CallScannerOptions;

  constructor(options: CallScannerOptions) {
    this.#options = options;
  }

  /** @param marker The opener that comes next, if there is one. */
  *read(candidates: readonly Candidate[], marker: string | undefined): Reading<CallsRead> {
    const { input, sink, takesLastCalls } = this.#options;
    input.hasMetEnd = false;
    input.startRecording();
    const first = yield* this.#begin(candidates);
    const isTentative = first && (first.isForeign || first.found.isTentative || takesLastCalls);
    if (!isTentative) input.stopRecording();
    if (!first) return { are: "absent", isUnfinished: input.hasMetEnd };

    const held = isTentative ? new HeldCalls(sink, !takesLastCalls) : undefined;
    this.isHolding = held !== undefined;
    for (let next: typeof first | undefined = first; next; next = yield* input.attempt(this.#beginNext())) {
      yield* next.found.read(held ?? sink);
      while (yield* this.#readCloser(next.syntax));
    }
    if (!held) return { are: "calls" };

    const isMeant = held.isReleased || ((yield* input.peek(this.#endsHere())) && this.#areMeant(held, marker));
    const text = input.stopRecording();
    this.isHolding = false;
    if (!isMeant) return { are: "text", text };
    if (takesLastCalls) yield* input.attempt(this.#endsHere());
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

  #areMeant({ calls }: HeldCalls, marker: string | undefined): boolean {
    const { findTool, takesLastCalls } = this.#options;
    const isWhole = calls.every(({ call, isClosed }) => isClosed || parseJson(call.text ?? "") !== undefined);
    if (takesLastCalls) return isWhole && takesLastCalls();
    // An answer may well end in XML such as `<function name="main"></function>`, or be JSON with a `name`.
    return (marker !== undefined && !isOrdinary(marker)) || calls.every(({ call }) => findTool(call.name));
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

  *#endsHere(): Reading<boolean> {
    const { input, table } = this.#options;
    yield* input.spaced(table.stops);
    yield* input.space();
    return (yield* input.nextCharacter()) === "";
  }
}
