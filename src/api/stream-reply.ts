import { clientLeft, TurnError } from "../turn/error.ts";
import type { TurnStream } from "../turn/events.ts";
import type { Services } from "./services.ts";

/** Clients and the proxies in between give up on a silent stream, and a client that left is noticed only at a write. */
const HEARTBEAT_MS = 5000;

const HEADERS = { "content-type": "text/event-stream; charset=utf-8", "cache-control": "no-cache, no-transform" };
const utf8 = new TextEncoder();

/** Turns one API's batches into server-sent events. Each method returns whole events, or "". */
export interface StreamEncoder<Batch> {
  /** Whether the batch shows that an origin is answering. */
  starts(batch: Batch): boolean;
  /** What opens the stream. Called once, before the other methods below. */
  open(): string;
  /** May be asynchronous, to store something before the last event goes out. */
  encode(batch: Batch): string | Promise<string>;
  heartbeat(): string;
  fail(error: TurnError): string;
}

/**
 * Streams a reply. Its headers wait for the origin's first event or the first heartbeat, whichever comes first,
 * so a failure before then rejects and keeps its HTTP status. A later failure ends the stream with an error event.
 */
export function streamReply<Batch>(
  stream: TurnStream<Batch>,
  encoder: StreamEncoder<Batch>,
  services: Pick<Services, "waitUntil">,
): Promise<Response> {
  return new Promise((respond, refuse) => {
    const { readable, writable } = new IdentityTransformStream();
    const writer = writable.getWriter();
    let unsent = encoder.open();
    let hasResponded = false;
    let hasLeft = false;
    let lastWrite = Date.now();
    let timer = setTimeout(beat, HEARTBEAT_MS);

    function send(text: string): Promise<void> {
      if (!hasResponded) respond(new Response(readable, { headers: HEADERS }));
      hasResponded = true;
      lastWrite = Date.now();
      const bytes = utf8.encode(unsent + text);
      unsent = "";
      return writer.write(bytes).catch(noteLeft);
    }

    // One timer that looks back at the last write costs less than a timer for each write.
    function beat(): void {
      if (Date.now() - lastWrite >= HEARTBEAT_MS) void send(encoder.heartbeat());
      timer = setTimeout(beat, lastWrite + HEARTBEAT_MS - Date.now());
    }

    // The request's signal does not always fire, so a write that failed ends the turn at its next batch.
    function noteLeft(): void {
      hasLeft = true;
    }

    function take(batch: Batch): void | Promise<void> {
      if (hasLeft) throw clientLeft();
      const text = encoder.encode(batch);
      if (typeof text !== "string") return text.then(send);
      if (hasResponded ? text : encoder.starts(batch)) return send(text);
      unsent += text;
    }

    async function pump(): Promise<void> {
      try {
        await stream(take);
      } catch (thrown) {
        if (!hasResponded) return refuse(thrown);
        await send(encoder.fail(TurnError.from(thrown)));
      } finally {
        clearTimeout(timer);
      }
      if (unsent) await send("");
      await writer.close().catch(noteLeft);
    }

    services.waitUntil(pump());
  });
}
