import { OriginFailure } from "./failure.ts";
import type { Timeouts } from "./origin.ts";

/** Some of vLLM's tool parsers send nothing until a parameter is whole, and a parameter can be a whole file. */
const IN_CALL_FACTOR = 10;
/** The longest that a silent origin is waited for while it is alive, and how often it is asked whether it is. */
const PATIENCE_MS = 15 * 60_000;
const HEALTH_CHECK_MS = 15_000;

/** What a watchdog knows of the request that it watches. */
export interface Watched {
  isAlive(): Promise<boolean>;
  onSilence(failure: OriginFailure): void;
  isInCall?(): boolean;
  /** A parser at the origin may hold tokens back, so silence after the first is no proof of a stall. */
  mayHoldTokens?: boolean;
}

/** Reports an origin that has been silent too long. One timer that looks at a clock costs less than one for each read. */
export class Watchdog {
  #timeouts: Timeouts;
  readonly #watched: Watched;
  #isStopped = false;
  #hasHeard = false;
  #silentSince = Date.now();
  #pausedAt: number | undefined;
  #timer: ReturnType<typeof setTimeout> | null = null;

  constructor(timeouts: Timeouts, watched: Watched) {
    this.#timeouts = timeouts;
    this.#watched = watched;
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
    this.#timeouts = { firstEventMs: this.#timeouts.firstEventMs, stallMs: ms };
    clearTimeout(this.#timer);
    this.heard();
    this.#check();
  }

  stop(): void {
    this.#isStopped = true;
    clearTimeout(this.#timer);
  }

  get #silentMs(): number {
    return (this.#pausedAt ?? Date.now()) - this.#silentSince;
  }

  #check(): void {
    const { firstEventMs, stallMs, isDefault } = this.#timeouts;
    const { isInCall, mayHoldTokens } = this.#watched;
    const limit = this.#hasHeard ? stallMs * (isInCall?.() ? IN_CALL_FACTOR : 1) : firstEventMs;
    const isPatient = this.#hasHeard ? mayHoldTokens && isDefault?.stall : isDefault?.firstEvent;
    if (this.#silentMs < limit) this.#checkIn(Math.min(limit - this.#silentMs, stallMs));
    else if (!isPatient) this.#report(limit);
    else if (this.#silentMs < PATIENCE_MS) void this.#checkHealth();
    else this.#report(PATIENCE_MS);
  }

  #checkIn(ms: number): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#check(), ms);
  }

  async #checkHealth(): Promise<void> {
    const since = this.#silentSince;
    const isAlive = await this.#watched.isAlive();
    if (this.#isStopped) return;
    if (this.#silentSince !== since) this.#check();
    else if (isAlive) this.#checkIn(HEALTH_CHECK_MS);
    else this.#report(Math.round(this.#silentMs / 1000) * 1000, ", and failed a health check");
  }

  #report(ms: number, more = ""): void {
    const problem = this.#hasHeard ? `stalled for ${ms / 1000} s while generating` : `sent no token in ${ms / 1000} s`;
    const limit = this.#hasHeard ? "STALL_TIMEOUT_SECONDS" : "FIRST_EVENT_TIMEOUT_SECONDS";
    this.#watched.onSilence(new OriginFailure("silent", `${problem}${more}.`).because({ limit }));
  }
}
