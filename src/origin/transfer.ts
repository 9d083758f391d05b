import { TurnError } from "../turn/error.ts";
import type { JsonObject } from "../turn/turn.ts";
import type { OriginClient, TraceIds } from "./client.ts";
import { OriginFailure } from "./failure.ts";
import type { Timeouts } from "./origin.ts";
import type { Watched } from "./watchdog.ts";
import { Watchdog } from "./watchdog.ts";

/** One request to an origin and the reading of its reply, within the time limits. The clock starts when it is made. */
export class Transfer {
  readonly watchdog: Watchdog;
  readonly #origin: OriginClient;
  readonly #abort = new AbortController();
  readonly #signal: AbortSignal;
  readonly #leave = (): void => this.#abort.abort(this.#signal.reason);

  constructor(origin: OriginClient, timeouts: Timeouts, signal: AbortSignal, watched: Partial<Watched> = {}) {
    signal.throwIfAborted();
    signal.addEventListener("abort", this.#leave);
    this.#origin = origin;
    this.#signal = signal;
    this.watchdog = new Watchdog(timeouts, {
      ...watched,
      isAlive: () => origin.isAlive(),
      onSilence: (failure) => {
        watched.onSilence?.(failure);
        this.#abort.abort(failure);
      },
    });
  }

  /** Any answer but a success throws. */
  post(path: string, body: JsonObject, labels: TraceIds): Promise<Response> {
    return this.#origin.post(path, body, this.#abort.signal, labels);
  }

  /** Why reading failed: a time limit, the client's leaving, the origin's own error, or else the connection. */
  causeOf(thrown: unknown): TurnError {
    const cause: unknown = this.#abort.signal.reason ?? thrown;
    return cause instanceof TurnError ? cause : new OriginFailure("broken", "dropped the connection while generating.");
  }

  /** @param isDrained The body was read to its end. Otherwise the connection is closed, which stops the origin. */
  end(isDrained: boolean): void {
    this.watchdog.stop();
    this.#signal.removeEventListener("abort", this.#leave);
    if (!isDrained) this.#abort.abort();
  }
}
