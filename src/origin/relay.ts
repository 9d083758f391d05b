import { TurnError } from "../turn/error.ts";
import { LIMITS } from "../turn/limits.ts";
import type { JsonObject } from "../turn/turn.ts";
import type { OriginClient, TraceIds } from "./client.ts";
import { OriginFailure } from "./failure.ts";
import { GatheredReader } from "./gathered-reader.ts";
import type { Timeouts } from "./origin.ts";
import { Watchdog } from "./watchdog.ts";

/** One request whose reply goes to the client as the origin wrote it, within the time limits. */
export class Relay {
  readonly #origin: OriginClient;
  readonly #abort = new AbortController();
  readonly #signal: AbortSignal;
  readonly #watchdog: Watchdog;

  /** The clock starts here. */
  constructor(origin: OriginClient, timeouts: Timeouts, signal: AbortSignal) {
    this.#origin = origin;
    this.#signal = AbortSignal.any([signal, this.#abort.signal]);
    this.#watchdog = new Watchdog(timeouts, (failure) => this.#abort.abort(failure));
  }

  /** Any answer but a success throws. */
  send(path: string, body: JsonObject, labels: TraceIds): Promise<Response> {
    return this.#origin.post(path, body, this.#signal, labels).catch((error: unknown) => {
      this.#watchdog.stop();
      throw error;
    });
  }

  /** Copies the reply's body, and leaves `to` open. Throws a `TurnError` if the body stalls or breaks. */
  async copy(response: Response, to: WritableStreamDefaultWriter<Uint8Array>): Promise<void> {
    const reader = new GatheredReader(response.body ?? new Blob([]).stream());
    const lines = isEventStream(response) ? new EventLines(this.#origin.redact) : undefined;
    if (!lines) reader.stopGathering();
    try {
      for (let bytes = await reader.read(); bytes; bytes = await reader.read()) {
        this.#watchdog.heard();
        this.#watchdog.pause();
        await to.write(lines?.push(bytes) ?? bytes.slice());
        this.#watchdog.resume();
        if (lines?.isDone) {
          if (!(await reader.endsSoon())) this.#abort.abort();
          return;
        }
      }
      if (lines) await to.write(lines.end());
    } catch {
      const cause: unknown = this.#signal.reason;
      this.#abort.abort();
      throw cause instanceof TurnError ? cause : new OriginFailure("broken", "dropped the connection while replying.");
    } finally {
      this.#watchdog.stop();
    }
  }
}

export function isEventStream({ headers }: Response): boolean {
  return headers.get("content-type")?.includes("event-stream") ?? false;
}

/** Passes a stream of events on in whole lines, so that an error can follow any of them and none shows the origin's key. */
class EventLines {
  /** The lines given so far end in `[DONE]` and its blank line. */
  isDone = false;
  readonly #redact: (text: string) => string;
  readonly #decoder = new TextDecoder();
  readonly #encoder = new TextEncoder();
  #unfinished = "";
  #ending = "";

  constructor(redact: (text: string) => string) {
    this.#redact = redact;
  }

  push(bytes: Uint8Array): Uint8Array {
    const text = this.#decoder.decode(bytes, { stream: true });
    const cut = this.#unfinished.length > LIMITS.originLine ? text.length : text.lastIndexOf("\n") + 1;
    const lines = cut ? this.#unfinished + text.slice(0, cut) : "";
    this.#unfinished = cut ? text.slice(cut) : this.#unfinished + text;
    this.#ending = (this.#ending + lines.slice(-32)).slice(-32);
    this.isDone = /(^|\n)data: ?\[DONE\]\r?\n\r?\n$/.test(this.#ending);
    return this.#print(lines);
  }

  end(): Uint8Array {
    return this.#print(this.#unfinished);
  }

  #print(lines: string): Uint8Array {
    const hide = (line: string): string => (line.includes('"error"') ? this.#redact(line) : line);
    return this.#encoder.encode(lines.includes('"error"') ? lines.split("\n").map(hide).join("\n") : lines);
  }
}
