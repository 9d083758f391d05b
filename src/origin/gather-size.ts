/** How long a read waits for more bytes, at the rate they have been coming. */
const GATHER_MS = 32;
/** If the origin stalls, this much text may wait with it. */
const MAX_BYTES = 2400;
/** The first token must not wait, and gpt-oss writes three of a header before it. */
const UNGATHERED_READS = 4;
/** How much of the recent rate's weight is left after each read. */
const FADE = 0.75;

/** How many bytes the next read of a stream should wait for. */
export class GatherSize {
  bytes = 1;
  #reads = 0;
  #lastRead = 0;
  #recentBytes = 0;
  #recentMs = 0;

  /** Notes that a read brought so many bytes at this time. */
  took(bytes: number, now: number): void {
    const ms = now - this.#lastRead;
    this.#lastRead = now;
    if (++this.#reads < UNGATHERED_READS) return;
    this.#recentBytes = FADE * this.#recentBytes + bytes;
    this.#recentMs = FADE * this.#recentMs + ms;
    // An origin that slows down is believed at once. One that speeds up may only be catching up after a pause.
    const rate = Math.min(bytes / ms, this.#recentBytes / this.#recentMs);
    // Growing by steps keeps one burst from a slow origin from holding up the tokens after it.
    this.bytes = Math.ceil(Math.min(rate * GATHER_MS, 2 * bytes, MAX_BYTES));
  }
}
