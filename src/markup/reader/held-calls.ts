import type { CallSink, RawCall } from "../../calls/read-call.ts";
import { RunawayDetector } from "../../guards/runaway-detector.ts";

/** So many calls in a row are no quotation. They may be a loop, which must be seen to be stopped. */
const MAX_HELD = 32;

/** Keeps calls back until it is known that they are calls, and not quoted or drafted. */
export class HeldCalls implements CallSink {
  readonly calls: { call: RawCall; isClosed: boolean }[] = [];
  isReleased = false;
  readonly #sink: CallSink;
  readonly #watchesForRunaway: boolean;
  #open: { name: string; json: string; runaway: RunawayDetector } | undefined;

  /** @param watchesForRunaway Whether a call that runs on is taken for meant, so that it can be stopped. */
  constructor(sink: CallSink, watchesForRunaway: boolean) {
    this.#sink = sink;
    this.#watchesForRunaway = watchesForRunaway;
  }

  // Nothing is previewed before the release. A quoted call with a wrong key would otherwise be stopped, and forced.
  open(name: string): void {
    if (this.isReleased) this.#sink.open(name);
    else if (this.#watchesForRunaway) this.#open = { name, json: "", runaway: new RunawayDetector() };
  }

  preview(json: string): void {
    const open = this.#open;
    if (this.isReleased) this.#sink.preview(json);
    if (this.isReleased || !open) return;
    open.json += json;
    if (!open.runaway.push(json)) return;
    this.release();
    this.#sink.open(open.name);
    this.#sink.preview(open.json);
  }

  end(call: RawCall, isClosed: boolean): void {
    this.calls.push({ call, isClosed });
    if (this.isReleased || this.calls.length >= MAX_HELD) this.release();
  }

  release(): void {
    this.isReleased = true;
    for (const { call, isClosed } of this.calls.splice(0)) this.#sink.end(call, isClosed);
  }
}
