const HEADERS = { "content-type": "text/event-stream; charset=utf-8", "cache-control": "no-cache, no-transform" };
const utf8 = new TextEncoder();

/** A response whose body is written as server-sent events. Writing never fails: `hasLeft` tells of a client that is gone. */
export class EventStream {
  readonly response: Response;
  hasLeft = false;
  readonly #writer: WritableStreamDefaultWriter;
  readonly #noteLeft = (): void => {
    this.hasLeft = true;
  };

  constructor() {
    const { readable, writable } = new IdentityTransformStream();
    this.response = new Response(readable, { headers: HEADERS });
    this.#writer = writable.getWriter();
  }

  /** Settles when the client has taken the text, so a slow client slows its turn. */
  write(text: string): Promise<void> {
    return this.#writer.write(utf8.encode(text)).catch(this.#noteLeft);
  }

  close(): Promise<void> {
    return this.#writer.close().catch(this.#noteLeft);
  }
}
