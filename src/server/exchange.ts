import type { OriginFailureNote } from "../traffic/log-lines.ts";
import { clientLeft, type TurnError } from "../turn/error.ts";
import type { Usage } from "../turn/events.ts";
import { newId } from "../turn/id.ts";
import { Reservation } from "./reservation.ts";

/** Version 00 of W3C Trace Context, in which neither id may be all zeros. */
const TRACEPARENT = /^00-(?!0{32})[0-9a-f]{32}-(?!0{16})[0-9a-f]{16}-[0-9a-f]{2}$/;

/** Where a request that runs no turn was sent. */
export interface Served {
  model: string;
  origin: string;
  /** What the origin was sent as the request's id. */
  id?: string;
  /** As the reply gave them, if it did. */
  tokens?: Usage;
}

/** A request and its reply, from the first header until the reply has ended, however it ends. */
export class Exchange {
  readonly id = newId("req_");
  readonly began = Date.now();
  readonly reservation = new Reservation();
  /** The client's header, if it is well formed. */
  readonly traceparent: string | undefined;
  /** Settles once all that was given to `extend` has. */
  readonly ended: Promise<void>;
  bodyBytes = 0;
  /** Whether the response's headers have been given to the runtime. */
  isAnswered = false;
  /** Whether a turn's line stands for this request in the log. */
  hasTurn = false;
  served: Served | undefined;
  readonly originFailures: OriginFailureNote[] = [];
  refusal: TurnError | undefined;
  readonly #stopper = new AbortController();
  #pending = 0;
  #end = (): void => {};

  constructor(request: Request) {
    const traceparent = request.headers.get("traceparent") ?? "";
    this.traceparent = TRACEPARENT.test(traceparent) ? traceparent : undefined;
    request.signal.addEventListener("abort", () => this.stop(clientLeft()));
    this.ended = new Promise((resolve) => {
      this.#end = resolve;
    });
  }

  /** Fires when the client has left or the work is stopped. Its reason is a `TurnError`. */
  get signal(): AbortSignal {
    return this.#stopper.signal;
  }

  stop(cause: TurnError): void {
    this.#stopper.abort(cause);
  }

  /** Keeps the exchange open, and the Worker alive, until some work has settled. */
  extend(work: Promise<unknown>): void {
    const settle = (): void => {
      if (--this.#pending) return;
      this.reservation.release();
      this.#end();
    };
    this.#pending++;
    work.then(settle, settle);
  }
}
