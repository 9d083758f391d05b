import type { Usage } from "../turn/events.ts";
import { LIMITS } from "../turn/limits.ts";
import type { JsonObject } from "../turn/turn.ts";
import type { OriginClient, TraceIds } from "./client.ts";
import { OriginFailure } from "./failure.ts";
import { GatheredReader } from "./gathered-reader.ts";
import type { Timeouts } from "./origin.ts";
import { ReplyEnds, StreamProgress } from "./relayed-reply.ts";
import { Transfer } from "./transfer.ts";

type Writer = WritableStreamDefaultWriter<Uint8Array>;

const encoder = new TextEncoder();

/** One request whose reply goes to the client as the origin wrote it, within the time limits. */
export class Relay {
  readonly #origin: OriginClient;
  readonly #transfer: Transfer;
  readonly #progress = new StreamProgress();
  readonly #ends = new ReplyEnds();

  /** The clock starts here. */
  constructor(origin: OriginClient, timeouts: Timeouts, signal: AbortSignal) {
    this.#origin = origin;
    this.#transfer = new Transfer(origin, timeouts, signal);
  }

  /** Any answer but a success throws. */
  send(path: string, body: JsonObject, labels: TraceIds): Promise<Response> {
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
    for (let bytes = await reader.read(); bytes; bytes = await reader.read()) {
      this.#transfer.watchdog.heard();
      this.#ends.push(bytes);
      await this.#write(to, bytes.slice());
    }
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
    if (!progress.hasEnded) throw new OriginFailure("broken", "ended its stream before the reply was finished.");
    await this.#write(to, this.#print(lines.unfinished));
  }

  async #write(to: Writer, bytes: Uint8Array): Promise<void> {
    this.#transfer.watchdog.pause();
    await to.write(bytes);
    this.#transfer.watchdog.resume();
  }

  /** An error event must not show the origin's key. */
  #print(lines: string): Uint8Array {
    const hide = (line: string): string => (line.includes('"error"') ? this.#origin.redact(line) : line);
    return encoder.encode(lines.includes('"error"') ? lines.split("\n").map(hide).join("\n") : lines);
  }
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
