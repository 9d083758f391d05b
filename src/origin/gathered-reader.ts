import { withinTime } from "../turn/within-time.ts";
import { BUFFER_BYTES, dropStack, ReadAhead } from "./read-ahead.ts";

/** The longest that a byte waits to be read. */
const GATHER_MS = 40;
/** The same for bytes that no client waits for. A fault in them is found this much later. */
const UNSEEN_MS = 400;
/** Gathering pays only if each read then brings several writes. */
const QUICK_MS = GATHER_MS / 2;
/** Gathering begins after so many quick reads in a row. So the first token never waits, even behind gpt-oss's header. */
const QUICK_READS = 4;
/** How long the end of a body is waited for, once all that matters has been read. */
const END_MS = 50;

/**
 * Reads a body, and a fast one several of the origin's writes at a time. In workerd a read costs far more than parsing
 * what it brings, and an ordinary read returns one write.
 */
export class GatheredReader {
  readonly #body: ReadableStream;
  #reader: ReadableStreamBYOBReader;
  #ahead: ReadAhead | undefined;
  #buffer = new ArrayBuffer(BUFFER_BYTES);
  #gathers = true;
  #quickReads = 0;
  #lastRead = Number.NEGATIVE_INFINITY;

  constructor({ body }: Response) {
    this.#body = body ?? new Blob([]).stream();
    this.#reader = this.#body.getReader({ mode: "byob" });
  }

  /** The next bytes, which the next read overwrites, or undefined at the end of the body. */
  async read(isUnseen = false): Promise<Uint8Array | undefined> {
    if (isUnseen || (this.#gathers && this.#quickReads >= QUICK_READS)) this.#ahead ??= this.#readAhead();
    // All streams wake at the same ticks of the clock, which costs less than a wake for each.
    const untilTick = this.#gathers ? GATHER_MS - (Date.now() % GATHER_MS) : 0;
    if (this.#ahead) await this.#ahead.takeIn(isUnseen ? UNSEEN_MS : untilTick);
    try {
      return this.#took((await this.#reader.readAtLeast(1, new Uint8Array(this.#buffer))).value);
    } catch (error) {
      dropStack(error);
      throw error;
    }
  }

  /** From now on, bytes are given as soon as they come. */
  stopGathering(): void {
    this.#gathers = false;
  }

  /** Whether the body ends here. Only a body that was read to its end leaves its connection fit to use again. */
  endsSoon(): Promise<boolean> {
    this.stopGathering();
    const ending = this.read().then((bytes) => bytes === undefined);
    return withinTime(ending, END_MS, () => false).catch(() => false);
  }

  #readAhead(): ReadAhead {
    this.#reader.releaseLock();
    const ahead = new ReadAhead(this.#body);
    this.#reader = ahead.body.getReader({ mode: "byob" });
    return ahead;
  }

  #took(value: Uint8Array | undefined): Uint8Array | undefined {
    if (!value?.length) return undefined;
    const now = Date.now();
    this.#quickReads = now - this.#lastRead < QUICK_MS ? this.#quickReads + 1 : 0;
    this.#lastRead = now;
    this.#buffer = value.buffer as ArrayBuffer;
    return value;
  }
}
