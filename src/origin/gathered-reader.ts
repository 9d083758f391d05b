import { GatherSize } from "./gather-size.ts";

const BUFFER_BYTES = 16 * 1024;
/** How long the end of a body is waited for, once all that matters has been read. */
const END_MS = 50;

/**
 * Reads a body, several of the origin's writes at a time. In workerd a read costs far more than parsing what
 * it brings, and an ordinary read returns one write. `readAtLeast` waits inside the runtime instead.
 */
export class GatheredReader {
  readonly #reader: ReadableStreamBYOBReader;
  readonly #size = new GatherSize();
  #buffer = new ArrayBuffer(BUFFER_BYTES);
  #gathers = true;

  constructor(body: ReadableStream) {
    this.#reader = body.getReader({ mode: "byob" });
  }

  /** The next bytes, which the next read overwrites, or undefined at the end of the body. */
  read(): Promise<Uint8Array | undefined> {
    const view = new Uint8Array(this.#buffer);
    const atLeast = this.#gathers ? this.#size.bytes : 1;
    return this.#reader.readAtLeast(atLeast, view).then(({ value }) => this.#took(value), dropStack);
  }

  /** From now on, bytes are given as soon as they come. */
  stopGathering(): void {
    this.#gathers = false;
  }

  /** Whether the body ends here. Only a body that was read to its end leaves its connection fit to use again. */
  endsSoon(): Promise<boolean> {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, END_MS, false);
      const settle = (hasEnded: boolean): void => {
        clearTimeout(timer);
        resolve(hasEnded);
      };
      this.read().then(
        (bytes) => settle(bytes === undefined),
        () => settle(false),
      );
    });
  }

  #took(value: Uint8Array | undefined): Uint8Array | undefined {
    if (!value?.length) return undefined;
    this.#buffer = value.buffer as ArrayBuffer;
    this.#size.took(value.length, Date.now());
    return value;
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
