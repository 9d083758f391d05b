/** The longest that a token may wait at the origin for the others of its event. */
const MAX_DELAY_MS = 52;
const MAX_INTERVAL = 16;
/** A pace says little about a server whose load has had this long to change. */
const FRESH_MS = 60_000;

/** How fast an origin has been writing each model's tokens, and so how many it may send in one event. */
export class Pace {
  readonly #byModel = new Map<unknown, { msPerToken: number; at: number }>();

  /** Notes the pace of one generation so far. */
  note(model: unknown, msPerToken: number): void {
    // An origin that slows down is believed at once, and one that speeds up by halves.
    const before = this.#msPerToken(model) ?? msPerToken;
    this.#byModel.set(model, { msPerToken: Math.max(msPerToken, (before + msPerToken) / 2), at: Date.now() });
  }

  /**
   * Tokens for each event. The first of them waits for all the others. Only a generation's very first token is spared
   * that, and it is often a marker, so the first token that a user sees is held to the same bound as the rest.
   */
  interval(model: unknown, isStreamed: boolean, stallMs: number): number {
    const msPerToken = this.#msPerToken(model);
    if (msPerToken === undefined) return isStreamed ? 1 : MAX_INTERVAL;
    // A client that does not stream sees no delay, but the gap between two events must not look like a stall.
    const delayMs = Math.min(isStreamed ? MAX_DELAY_MS : stallMs, stallMs / 4);
    return Math.min(MAX_INTERVAL, 1 + Math.floor(delayMs / msPerToken));
  }

  #msPerToken(model: unknown): number | undefined {
    const seen = this.#byModel.get(model);
    return seen && Date.now() - seen.at < FRESH_MS ? seen.msPerToken : undefined;
  }
}
