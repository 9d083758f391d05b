const HEADERS = { "content-type": "text/event-stream; charset=utf-8", "cache-control": "no-cache, no-transform" };
const utf8 = new TextEncoder();

/** A response whose body is written as server-sent events. */
export class EventStream {
  readonly response: Response;
  readonly #writer: WritableStreamDefaultWriter;
  readonly #onLeft: () => void;
  #unread = 0;

  /** @param onLeft Hears that the client is gone. A write itself never fails. */
  constructor(onLeft: () => void) {
    const { readable, writable } = new IdentityTransformStream();
    this.response = new Response(readable, { headers: HEADERS });
    this.#writer = writable.getWriter();
    this.#onLeft = onLeft;
  }

  /** Whether the client has yet to take something that was written. */
  get isBehind(): boolean {
    return this.#unread > 0;
  }

  /** Settles when the client has taken the text, so a slow client slows its turn. */
  write(text: string): Promise<void> {
    this.#unread++;
    return this.#writer.write(utf8.encode(text)).then(() => void this.#unread--, this.#onLeft);
  }

  close(): Promise<void> {
    return this.#writer.close().catch(this.#onLeft);
  }
}
