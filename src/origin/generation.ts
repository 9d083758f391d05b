import type { JsonObject } from "../turn/turn.ts";
import type { OriginClient, TraceIds } from "./client.ts";
import { type Chunk, EventReader, type OutputLimits } from "./event-reader.ts";
import { OriginFailure } from "./failure.ts";
import { GatheredReader } from "./gathered-reader.ts";
import type { Timeouts } from "./origin.ts";
import type { TokenCounts } from "./stream-events.ts";
import { Transfer } from "./transfer.ts";

/** Its functions live as long as the generation, so they must not close over the body. */
export interface GenerationRequest extends OutputLimits, TraceIds {
  path: string;
  body: JsonObject;
  /** Only where a tool parser at the origin may hold tokens back. While it is true, the stall limit is ten times as long. */
  isInCall?(): boolean;
  /** Present where the origin may be asked to send several tokens in each event. */
  interval?: { isStreamed: boolean; most: number };
}

/** The origin's pace is noted whenever this many more tokens have come. */
const PACE_TOKENS = 16;
/** A call that takes more reads than this is a long one, and the rest of it is read several events at a time. */
const SHORT_CALL_READS = 4;
/** With a shorter limit, that could look like a stall. */
const MIN_STALL_MS = 5000;
/** Some gateways never end a stream. Once it has given its finish reason, only its usage is worth waiting for. */
const AFTER_FINISH_MS = 3000;
/** Usage that came with the tokens may still be followed by a last count, which has the cached tokens too. */
const AFTER_USAGE_MS = 250;

/** One streamed request to an origin. It succeeds only if a chunk says why it finished: a 200 or `[DONE]` proves nothing. */
export class Generation {
  /** Exact at every chunk, and so even after hanging up, if the origin reports usage as it goes. */
  readonly usage: TokenCounts = { input: 0, cached: 0, output: 0 };
  readonly #request: Omit<GenerationRequest, "body">;
  readonly #model: unknown;
  /** Let go once it is sent, since it can hold a whole context. */
  #body: JsonObject | undefined;
  #events: EventReader | undefined;
  /** The tokens that the origin was asked to send in each event. */
  #interval = 1;
  /** When the first tokens came, how many they were, and the count at which the pace is next noted. */
  #timing: { since: number; from: number; next: number } | undefined;

  constructor({ body, ...request }: GenerationRequest) {
    this.#request = request;
    this.#model = body.model;
    this.#body = body;
  }

  get hasTokens(): boolean {
    return this.usage.output > 0;
  }

  get finish(): EventReader["finish"] {
    return this.#events?.finish;
  }

  /**
   * Yields the chunks of each gathered read. Leaving early closes the connection, which stops the origin.
   *
   * @param isHeld Whether what comes next will be held back from the client, as a call is until it is whole.
   */
  async *read(
    origin: OriginClient,
    timeouts: Timeouts,
    signal: AbortSignal,
    isHeld?: () => boolean,
  ): AsyncGenerator<Chunk[]> {
    const events = new EventReader(this.usage, this.#request, origin);
    this.#events = events;
    const isInCall = (): boolean => !events.finish && (events.hasBegunCall || this.#request.isInCall?.() === true);
    const transfer = new Transfer(origin, timeouts, signal, {
      onSilence: () => this.#onSilence(origin, timeouts),
      isInCall,
      mayHoldTokens: this.#request.isInCall !== undefined,
    });
    const { watchdog } = transfer;
    let isDrained = false;
    try {
      const response = await this.#send(transfer, origin, timeouts);
      const reader = new GatheredReader(response);
      if (origin.isInMemory) reader.stopGathering();
      let heldReads = 0;
      let gathersItself = false;
      while (!events.isDone) {
        heldReads = gathersItself && !events.finish && isHeld?.() ? heldReads + 1 : 0;
        const bytes = await reader.read(heldReads > SHORT_CALL_READS && timeouts.stallMs >= MIN_STALL_MS);
        if (!bytes) break;
        if (events.feed(bytes)) {
          watchdog.heard();
          this.#notePace(origin);
        }
        if (events.finish && !events.isDone) watchdog.shorten(this.usage.input ? AFTER_USAGE_MS : AFTER_FINISH_MS);
        gathersItself ||= this.#isGatheredByOrigin(events.chunks);
        if (events.finish || gathersItself) reader.stopGathering();
        // An event with no token, such as the one that gives the role, may still be followed by a refusal.
        if (events.chunks.length && (this.hasTokens || events.finish)) {
          watchdog.pause();
          yield events.chunks.splice(0);
          watchdog.resume();
        }
        if (events.error) throw events.error;
      }
      isDrained = !events.isDone || (await reader.endsSoon());
      if (!events.finish) throw endedEarly(response, origin);
    } catch (thrown) {
      if (events.finish && !signal.aborted) return;
      throw transfer.causeOf(thrown);
    } finally {
      transfer.end(isDrained);
    }
  }

  #send(transfer: Transfer, origin: OriginClient, { stallMs }: Timeouts): Promise<Response> {
    const { engine, pace, allowsInterval } = origin;
    const { path, interval } = this.#request;
    if (interval && allowsInterval && engine.streamInterval) {
      this.#interval = Math.min(interval.most, pace.interval(this.#model, interval.isStreamed, stallMs));
    }
    const body = {
      ...this.#body,
      ...engine.streaming,
      ...(this.#interval > 1 && engine.streamInterval?.(this.#interval)),
    };
    this.#body = undefined;
    return transfer.post(path, body, this.#request);
  }

  /** The silence may be the doing of the interval, so the next generation has none. */
  #onSilence(origin: OriginClient, { stallMs }: Timeouts): void {
    if (this.#interval > 1 && this.hasTokens && !this.finish) origin.pace.note(this.#model, stallMs);
  }

  /** Gathering again would add a second delay to the origin's. A server that ignores the interval is still gathered. */
  #isGatheredByOrigin(chunks: Chunk[]): boolean {
    return this.#interval > 1 && chunks.some(({ tokens }) => tokens >= this.#interval);
  }

  #notePace({ pace }: OriginClient): void {
    const { output } = this.usage;
    this.#timing ??= { since: Date.now(), from: output, next: output + PACE_TOKENS };
    const timing = this.#timing;
    if (output < timing.next) return;
    timing.next = output + PACE_TOKENS;
    pace.note(this.#model, (Date.now() - timing.since) / (output - timing.from));
  }
}

function endedEarly(response: Response, { redact }: OriginClient): OriginFailure {
  const type = redact(response.headers.get("content-type") ?? "no content type");
  if (type.includes("event-stream"))
    return new OriginFailure("broken", "ended its stream before the reply was finished.");
  return new OriginFailure("broken", `answered with ${type.slice(0, 60)} instead of a stream of events.`);
}
