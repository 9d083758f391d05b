/** The most that one read takes, and so about the most that is read ahead of a slow client. */
export const BUFFER_BYTES = 32 * 1024;

/**
 * Has the runtime take in a body while JavaScript sleeps, so that one read brings all that has come.
 *
 * The body is teed. One branch is piped natively and thrown away, which draws each of the origin's writes into the
 * other's buffer. `readAtLeast` on the body itself would be simpler, but what it has taken cannot be had until it is
 * satisfied: an origin that falls silent would leave its last events unseen, be they a call's opening or the reply's end.
 */
export class ReadAhead {
  /** The same bytes as the body that was given. */
  readonly body: ReadableStream;
  readonly #discarded: ReadableStreamBYOBReader;
  /** Undefined while it is being filled, and after the body has ended. */
  #buffer: ArrayBuffer | undefined = new ArrayBuffer(BUFFER_BYTES);
  #hasEnded = false;
  #wake = (): void => {};

  constructor(body: ReadableStream) {
    const [kept, discarded] = body.tee();
    this.body = kept;
    // Without the pipe, the tee would pass `readAtLeast` on to the body, and hold bytes back from both branches.
    this.#discarded = discarded.pipeThrough(new IdentityTransformStream()).getReader({ mode: "byob" });
  }

  /** Takes bytes in for this long, or until a buffer is full or the body ends. Call it before each read. */
  async takeIn(ms: number): Promise<void> {
    if (this.#hasEnded) return;
    if (this.#buffer) void this.#fill(this.#buffer);
    if (!ms) return;
    await new Promise<void>((resolve) => {
      const timer = setTimeout(resolve, ms);
      this.#wake = () => {
        clearTimeout(timer);
        resolve();
      };
    });
  }

  async #fill(buffer: ArrayBuffer): Promise<void> {
    this.#buffer = undefined;
    // The kept branch breaks too, after its last bytes, and its reader reports that.
    const read = await this.#discarded.readAtLeast(BUFFER_BYTES, new Uint8Array(buffer)).catch(dropStack);
    if (read?.value?.length === BUFFER_BYTES) this.#buffer = read.value.buffer as ArrayBuffer;
    else this.#hasEnded = true;
    this.#wake();
  }
}

/**
 * workerd keeps a broken stream's error for as long as the stream, by a handle that the collector cannot see through.
 * The frames of the error's stack lead back to the stream, so they would keep the whole turn in memory for good.
 */
export function dropStack(error: unknown): undefined {
  if (error instanceof Error) error.stack = "";
}
