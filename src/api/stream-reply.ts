import { clientLeft, type TurnError } from "../turn/error.ts";
import type { TurnEvent } from "../turn/events.ts";
import { EventStream } from "./event-stream.ts";
import type { Services } from "./services.ts";
import { streamError } from "./stream-error.ts";

/** Clients and the proxies in between give up on a silent stream, and a client that left is noticed only at a write. */
const HEARTBEAT_MS = 5000;

/** A turn, or several side by side. Each batch then says which choice it belongs to. */
export type Choices = (sink: (events: TurnEvent[], choice?: number) => void | Promise<void>) => Promise<void>;

/** Turns events into one API's server-sent events. Each method returns whole ones, or "". */
export interface StreamEncoder {
  /** What opens the stream. Called once, before the other methods. */
  open(): string;
  /** May be asynchronous, to store something before the last event goes out. */
  encode(events: TurnEvent[], choice: number): string | Promise<string>;
  /** An event that changes nothing. A comment would not do: LangChain for Python and Codex do not count one. */
  heartbeat(): string;
  fail(error: TurnError): string;
}

/**
 * Streams a reply. Its headers wait for the origin's first event or the first heartbeat, whichever comes first,
 * so a failure before then rejects and keeps its HTTP status. A later failure ends the stream with an error event.
 */
export function streamReply(
  stream: Choices,
  encoder: StreamEncoder,
  services: Pick<Services, "stop" | "waitUntil">,
): Promise<Response> {
  return new Promise((respond, refuse) => {
    // Made when it is first written to, so that the request to the origin does not wait for it.
    let client: EventStream | undefined;
    let opening = "";
    let lastWrite = Date.now();
    let timer = setTimeout(beat, HEARTBEAT_MS);

    function open(): void {
      if (client) return;
      // The request's signal does not always fire when the client leaves.
      client = new EventStream(() => services.stop(clientLeft()));
      opening = encoder.open();
      respond(client.response);
    }

    function send(text: string): void | Promise<void> {
      const all = opening + text;
      if (!all) return;
      opening = "";
      lastWrite = Date.now();
      return client?.write(all);
    }

    // One timer that looks back at the last write costs less than a timer for each write.
    function beat(): void {
      // A client that is behind needs no heartbeat, and the write that it waits for may be the last event.
      if (client?.isBehind) lastWrite = Date.now();
      if (Date.now() - lastWrite >= HEARTBEAT_MS) {
        open();
        void send(encoder.heartbeat());
      }
      timer = setTimeout(beat, lastWrite + HEARTBEAT_MS - Date.now());
    }

    function take(events: TurnEvent[], choice = 0): void | Promise<void> {
      if (!client && !events.some(({ type }) => type === "start")) return;
      open();
      const text = encoder.encode(events, choice);
      return typeof text === "string" ? send(text) : text.then(send);
    }

    async function pump(): Promise<void> {
      try {
        await stream(take);
      } catch (thrown) {
        if (client) await send(encoder.fail(streamError(thrown)));
        else refuse(thrown);
      } finally {
        clearTimeout(timer);
      }
      await client?.close();
    }

    services.waitUntil(pump());
  });
}
