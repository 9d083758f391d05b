/** How long a read waits for more bytes, at the rate they have been coming. */
const GATHER_MS = 30;
/** If the origin stalls, this much text may wait with it. */
const MAX_GATHER_BYTES = 2400;
/** The first token must not wait, and gpt-oss writes three of a header before it. */
const UNGATHERED_READS = 4;
const BUFFER_BYTES = 16 * 1024;

/**
 * Reads a body as text, several of the origin's writes at a time. In workerd a read costs far more than parsing what
 * it brings, and an ordinary read returns one write. `readAtLeast` waits inside the runtime instead.
 */
export class GatheredReader {
  readonly #reader: ReadableStreamBYOBReader;
  readonly #decoder = new TextDecoder();
  #buffer = new ArrayBuffer(BUFFER_BYTES);
  #atLeast = 1;
  #reads = 0;
  #lastRead = 0;

  constructor(body: ReadableStream) {
    this.#reader = body.getReader({ mode: "byob" });
  }

  /** The next text, or undefined at the end of the body. */
  read(): Promise<string | undefined> {
    const view = new Uint8Array(this.#buffer);
    return this.#reader.readAtLeast(this.#atLeast, view).then(({ value }) => this.#took(value), dropStack);
  }

  #took(value: Uint8Array | undefined): string | undefined {
    if (!value?.length) return undefined;
    this.#buffer = value.buffer as ArrayBuffer;
    const now = Date.now();
    if (++this.#reads >= UNGATHERED_READS) {
      const expected = (value.length * GATHER_MS) / Math.max(1, now - this.#lastRead);
      // Growing by steps keeps one burst from a slow origin from holding up the tokens after it.
      this.#atLeast = Math.ceil(Math.min(expected, 2 * value.length, MAX_GATHER_BYTES));
    }
    this.#lastRead = now;
    return this.#decoder.decode(value, { stream: true });
  }
}

/**
 * workerd keeps a broken stream's error for as long as the stream, by a handle that the collector cannot see through.
 * The frames of the error's stack lead back to the stream, so they would keep the whole turn in memory for good.
 */
function dropStack(error: unknown): never {
  if (error instanceof Error) error.stack = "";
  throw error;
}
