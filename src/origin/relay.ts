import { parseJson } from "../json/json-text.ts";
import { clientLeft } from "../turn/error.ts";
import type { Usage } from "../turn/events.ts";
import { parseExactly } from "../turn/exact-integer.ts";
import { LIMITS } from "../turn/limits.ts";
import type { JsonObject } from "../turn/turn.ts";
import { isObject } from "../turn/turn.ts";
import type { OriginClient, TraceIds } from "./client.ts";
import { OriginFailure } from "./failure.ts";
import { GatheredReader } from "./gathered-reader.ts";
import type { Timeouts } from "./origin.ts";
import { ReplyEnds, StreamProgress } from "./relayed-reply.ts";
import { Transfer } from "./transfer.ts";
import type { Watched } from "./watchdog.ts";

type Writer = WritableStreamDefaultWriter<Uint8Array>;

const MS_PER_TOKEN = 100;
const encoder = new TextEncoder();

export interface RelayOptions extends Pick<Watched, "mayHoldTokens"> {
  /** Sees each event of a stream, or the whole of any other reply if that is JSON of a usual size. */
  onEvent?(event: JsonObject): void;
}

/** One request whose reply goes to the client as the origin wrote it, within the time limits. */
export class Relay {
  /** The origin closed its stream in good order, but had not said how the reply ended. */
  hasEndedEarly = false;
  /** A reply that is not streamed was too long to be shown to `onEvent`. */
  wasTooLong = false;
  readonly #origin: OriginClient;
  readonly #transfer: Transfer;
  readonly #progress: StreamProgress;
  readonly #onEvent: RelayOptions["onEvent"];
  readonly #ends = new ReplyEnds();

  /** The clock starts here. */
  constructor(
    origin: OriginClient,
    timeouts: Timeouts,
    signal: AbortSignal,
    { onEvent, ...watched }: RelayOptions = {},
  ) {
    this.#origin = origin;
    this.#transfer = new Transfer(origin, timeouts, signal, watched);
    this.#onEvent = onEvent;
    this.#progress = new StreamProgress(onEvent);
  }

  /** Sends a body that is held as UTF-8. Any answer but a success throws. */
  sendJson(path: string, json: Uint8Array, labels: TraceIds, fields?: JsonObject): Promise<Response> {
    const body = { ...(parseExactly(new TextDecoder().decode(json)) as JsonObject), ...fields };
    return this.#transfer.post(path, body, labels).catch((error: unknown) => {
      this.#transfer.end(false);
      throw error;
    });
  }

  /** The reply's tokens, as far as it has been copied and has given them. */
  get usage(): Usage | undefined {
    return this.#progress.usage ?? this.#ends.usage;
  }

  /** Whether the stream had an error event of the origin's own, which the client has been given. */
  get hasFailed(): boolean {
    return this.#progress.hasFailed;
  }

  /** Copies the reply's body, and leaves `to` open. Throws a `TurnError` if the body stalls, breaks or ends early. */
  async copy(response: Response, to: Writer): Promise<void> {
    const reader = new GatheredReader(response);
    let isDrained = false;
    try {
      await (isEventStream(response) ? this.#copyEvents(reader, to) : this.#copyBytes(reader, to));
      isDrained = !this.#progress.events.isDone || (await reader.endsSoon());
    } catch (thrown) {
      throw this.#transfer.causeOf(thrown);
    } finally {
      this.#transfer.end(isDrained);
    }
  }

  async #copyBytes(reader: GatheredReader, to: Writer): Promise<void> {
    reader.stopGathering();
    const decoder = new TextDecoder();
    let text = "";
    for (let bytes = await reader.read(); bytes; bytes = await reader.read()) {
      this.#transfer.watchdog.heard();
      this.#ends.push(bytes);
      if (this.#onEvent && text.length < LIMITS.originLine) text += decoder.decode(bytes, { stream: true });
      await this.#write(to, bytes.slice());
    }
    this.wasTooLong = text.length >= LIMITS.originLine;
    const whole = text && parseJson(text);
    if (isObject(whole)) this.#onEvent?.(whole);
  }

  async #copyEvents(reader: GatheredReader, to: Writer): Promise<void> {
    const lines = new WholeLines();
    const progress = this.#progress;
    for (let bytes = await reader.read(); bytes; bytes = await reader.read()) {
      const text = lines.push(bytes);
      if (progress.feed(text)) this.#transfer.watchdog.heard();
      await this.#write(to, this.#print(text));
      if (progress.events.isDone) return;
    }
    // The last event may lack its blank line.
    progress.feed(`${lines.unfinished}\n\n`);
    this.hasEndedEarly = !progress.hasEnded;
    if (this.hasEndedEarly) throw new OriginFailure("broken", "ended its stream before the reply was finished.");
    await this.#write(to, this.#print(lines.unfinished));
  }

  async #write(to: Writer, bytes: Uint8Array): Promise<void> {
    this.#transfer.watchdog.pause();
    // The request's signal does not always fire when the client leaves.
    await to.write(bytes).catch(() => Promise.reject(clientLeft()));
    this.#transfer.watchdog.resume();
  }

  /** An error event must not show the origin's key. */
  #print(lines: string): Uint8Array {
    const hide = (line: string): string => (line.includes('"error"') ? this.#origin.redact(line) : line);
    return encoder.encode(lines.includes('"error"') ? lines.split("\n").map(hide).join("\n") : lines);
  }
}

/** What the client is sent of an origin's response. */
export function relayedResponse({ status, headers }: Response, body: ReadableStream): Response {
  return new Response(body, { status, headers: { "content-type": headers.get("content-type") ?? "application/json" } });
}

/** Nothing comes of a reply that is not streamed until it is whole, so it is given time for each of its tokens. */
export function timeoutsFor({ stream, max_tokens, max_completion_tokens }: JsonObject, timeouts: Timeouts): Timeouts {
  const tokens = max_completion_tokens ?? max_tokens;
  if (stream || typeof tokens !== "number") return timeouts;
  return { ...timeouts, firstEventMs: timeouts.firstEventMs + MS_PER_TOKEN * Math.max(0, tokens) };
}

export function isEventStream({ headers }: Response): boolean {
  return headers.get("content-type")?.includes("event-stream") ?? false;
}

/** Gives a stream's text in whole lines, so that an error event can follow any of them. */
class WholeLines {
  unfinished = "";
  readonly #decoder = new TextDecoder();

  push(bytes: Uint8Array): string {
    const text = this.#decoder.decode(bytes, { stream: true });
    const cut = this.unfinished.length > LIMITS.originLine ? text.length : text.lastIndexOf("\n") + 1;
    const lines = cut ? this.unfinished + text.slice(0, cut) : "";
    this.unfinished = cut ? text.slice(cut) : this.unfinished + text;
    return lines;
  }
}
