import type { RawCall } from "../../repair/read-call.ts";
import type { CallSink } from "../syntax/syntax.ts";

/** So many calls in a row are no quotation. They may be a loop, which must be seen to be stopped. */
const MAX_HELD = 32;

/** Keeps calls back until it is known that they are calls, and not quoted or drafted. */
export class HeldCalls implements CallSink {
  readonly calls: { call: RawCall; isClosed: boolean }[] = [];
  isReleased = false;
  readonly #sink: CallSink;
  readonly #previewsFirst: boolean;

  /** @param previewsFirst Whether the first call is previewed as it is written. A second would have to end it. */
  constructor(sink: CallSink, previewsFirst: boolean) {
    this.#sink = sink;
    this.#previewsFirst = previewsFirst;
  }

  open(name: string): void {
    if (this.#previews()) this.#sink.open(name);
  }

  preview(json: string): void {
    if (this.#previews()) this.#sink.preview(json);
  }

  end(call: RawCall, isClosed: boolean): void {
    this.calls.push({ call, isClosed });
    if (this.isReleased || this.calls.length >= MAX_HELD) this.release();
  }

  release(): void {
    this.isReleased = true;
    for (const { call, isClosed } of this.calls.splice(0)) this.#sink.end(call, isClosed);
  }

  #previews(): boolean {
    return this.isReleased || (this.#previewsFirst && !this.calls.length);
  }
}
