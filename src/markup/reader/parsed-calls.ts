import type { CallSink, RawCall } from "../../calls/read-call.ts";
import { compact, parseJson } from "../../json/json-text.ts";
import { JsonNesting } from "../../json/nesting.ts";
import { isObject } from "../../turn/turn.ts";

/** How many places are tried as the start of arguments that were sent again. */
const MAX_RESTARTS = 8;

/** One call, as the deltas of an origin's own parser add up to it. */
class ParsedCall {
  name = "";
  text = "";
  /** The part of `text` that has not been previewed. */
  unsent = "";
  readonly id: unknown;
  readonly #nesting = new JsonNesting();
  #hasOpened = false;
  /** Where a delta opened an object, or an object began after the first had ended. */
  #restarts: number[] = [];

  constructor(id: unknown) {
    this.id = id;
  }

  get isWhole(): boolean {
    return this.#hasOpened && this.#nesting.depth <= 0;
  }

  add(text: string): void {
    let at = this.text.length + text.length - text.trimStart().length;
    for (const [index, part] of text
      .trimStart()
      .split(/(?=\{)/)
      .entries()) {
      if (part.startsWith("{") && this.#hasOpened && (index === 0 || this.isWhole)) {
        this.#restarts = [...this.#restarts.slice(1 - MAX_RESTARTS), at];
      }
      this.#hasOpened ||= part.startsWith("{") && !this.#nesting.inString;
      this.#nesting.take(part, Number.NEGATIVE_INFINITY);
      at += part.length;
    }
    this.text += text;
    this.unsent += text;
  }

  /**
   * The arguments, less any start that was sent again: `{"a":1` then `{"a": 1}`, or all the text so far in each
   * delta, or `{}` ahead of the real ones or after them.
   */
  arguments(): string {
    const { text } = this;
    if (!this.#restarts.length || parseJson(text) !== undefined) return text;
    for (const [index, start] of [...this.#restarts.entries()].reverse()) {
      const [before, last] = [text.slice(0, start), text.slice(start)];
      if (!isObject(parseJson(last))) continue;
      if (compact(last) === "{}" && isObject(parseJson(before))) return before;
      const attempts = [before, text.slice(this.#restarts[index - 1] ?? 0, start)];
      if (attempts.some((attempt) => isStartOf(attempt, last))) return last;
    }
    return text;
  }
}

function isStartOf(attempt: string, whole: string): boolean {
  const start = attempt.replace(/\s+/g, "");
  return start === "{}" || whole.replace(/\s+/g, "").startsWith(start);
}

/** Joins the `tool_calls` deltas that an origin's own parser sends, and passes the calls on one after another. */
export class ParsedCalls {
  readonly #sink: CallSink;
  readonly #calls: ParsedCall[] = [];
  readonly #byIndex = new Map<unknown, ParsedCall>();
  /** How many calls have been passed on whole. */
  #ended = 0;
  #isOpen = false;

  constructor(sink: CallSink) {
    this.#sink = sink;
  }

  get count(): number {
    return this.#calls.length;
  }

  /** Whether this call is among those that have been reported, leaving out the first `from`. */
  includes({ name, text = "" }: RawCall, from: number): boolean {
    return this.#calls.slice(from).some((call) => call.name === name && compact(call.arguments()) === compact(text));
  }

  /** Whether a call has begun that has not been passed on whole. */
  get isInCall(): boolean {
    return this.#ended < this.#calls.length;
  }

  get isLastWhole(): boolean {
    return this.#calls.at(-1)?.isWhole ?? false;
  }

  /** Takes one event's deltas, and gives their text. */
  push(deltas: unknown[]): string {
    let written = "";
    for (const { index, id, function: part } of deltas.filter(isObject)) {
      const { name: named, arguments: given } = isObject(part) ? part : { name: undefined, arguments: undefined };
      const name = typeof named === "string" ? named : "";
      const text = typeof given === "string" ? given : (JSON.stringify(given ?? undefined) ?? "");
      if (!name && !text) continue;
      const call = (name ? this.#namedCall(index, id, name, text) : this.#continuedCall(index)) ?? this.#add(index, id);
      // Some servers repeat the name in every delta, and others send it in parts.
      const namePart = name === call.name ? "" : name;
      call.name += namePart;
      call.add(text);
      written += namePart + text;
    }
    return written;
  }

  /** Previews the call that is being written. A call is over once it is whole and another has begun. */
  advance(): void {
    for (let call = this.#calls[this.#ended]; call; call = this.#calls[this.#ended]) {
      if (call.name && call.unsent) {
        if (!this.#isOpen) this.#sink.open(call.name);
        this.#isOpen = true;
        this.#sink.preview(call.unsent);
        call.unsent = "";
      }
      if (!call.isWhole || !this.#calls[this.#ended + 1]) return;
      this.#end(call, true);
    }
  }

  /** Passes on the calls that are left. A cut call may look whole: some origins close its string and its braces. */
  end(isCut: boolean): void {
    for (const call of this.#calls.slice(this.#ended)) this.#end(call, !isCut || call !== this.#calls.at(-1));
  }

  #end(call: ParsedCall, isClosed: boolean): void {
    this.#ended++;
    this.#isOpen = false;
    // vLLM can label a call complete when the limit cut it, so these never count as seen to end.
    this.#sink.end({ name: call.name, text: call.arguments(), isEnded: false }, isClosed);
  }

  /** Some servers give every call the same index, or none. A new id or a new name then tells them apart. */
  #namedCall(index: unknown, id: unknown, name: string, text: string): ParsedCall | undefined {
    const known = this.#byIndex.get(index);
    if (!known?.name) return known;
    const hasNewId = Boolean(id) && id !== known.id;
    if (!known.text) return hasNewId && known.id && (name !== known.name || !text) ? undefined : known;
    if (name !== known.name) return undefined;
    // Others make up a new id for each delta of one call.
    if (hasNewId) return known.isWhole || /^\s*(?:\{|$)/.test(text) ? undefined : known;
    return !id && index === undefined && known.isWhole ? undefined : known;
  }

  /** Arguments may come under another index than their name did. They belong to the call that still lacks them. */
  #continuedCall(index: unknown): ParsedCall | undefined {
    const known = this.#byIndex.get(index);
    const last = this.#calls.at(-1);
    if (known && !known.isWhole) return known;
    return last && !last.isWhole ? last : (known ?? last);
  }

  #add(index: unknown, id: unknown): ParsedCall {
    const call = new ParsedCall(id);
    this.#byIndex.set(index, call);
    this.#calls.push(call);
    return call;
  }
}
