import { OriginFailure } from "./failure.ts";
import type { Timeouts } from "./origin.ts";

/** Some of vLLM's tool parsers send nothing until a parameter is whole, and a parameter can be a whole file. */
const IN_CALL_FACTOR = 10;

/** Reports an origin that has been silent too long. One timer that looks at a clock costs less than one for each read. */
export class Watchdog {
  #timeouts: Timeouts;
  readonly #onSilence: (failure: OriginFailure) => void;
  readonly #isInCall: (() => boolean) | undefined;
  #hasHeard = false;
  #silentSince = Date.now();
  #pausedAt: number | undefined;
  #timer: ReturnType<typeof setTimeout> | null = null;

  constructor(timeouts: Timeouts, onSilence: (failure: OriginFailure) => void, isInCall?: () => boolean) {
    this.#timeouts = timeouts;
    this.#onSilence = onSilence;
    this.#isInCall = isInCall;
    this.#check();
  }

  /** The origin has made progress. */
  heard(): void {
    this.#hasHeard = true;
    this.#silentSince = Date.now();
  }

  /** Stops the clock while the client reads, since a slow client is no fault of the origin's. */
  pause(): void {
    this.#pausedAt = Date.now();
  }

  resume(): void {
    this.#silentSince += Date.now() - (this.#pausedAt ?? Date.now());
    this.#pausedAt = undefined;
  }

  /** Allows no longer a silence than this from now on. */
  shorten(ms: number): void {
    if (ms >= this.#timeouts.stallMs) return;
    this.#timeouts = { ...this.#timeouts, stallMs: ms };
    this.stop();
    this.heard();
    this.#check();
  }

  stop(): void {
    clearTimeout(this.#timer);
  }

  #check(): void {
    const { firstEventMs, stallMs } = this.#timeouts;
    const limit = this.#hasHeard ? stallMs * (this.#isInCall?.() ? IN_CALL_FACTOR : 1) : firstEventMs;
    const left = this.#silentSince + limit - (this.#pausedAt ?? Date.now());
    if (left > 0) {
      this.#timer = setTimeout(() => this.#check(), Math.min(left, stallMs));
      return;
    }
    const seconds = limit / 1000;
    const problem = this.#hasHeard ? `stalled for ${seconds} s while generating.` : `sent no token in ${seconds} s.`;
    this.#onSilence(new OriginFailure("silent", problem));
  }
}
