/** The longest that a token may wait at the origin for the others of its event. It then reaches the client within 100 ms. */
const MAX_DELAY_MS = 86;
/** The same where no client sees it wait. If the origin breaks, about this much of its work is done again. */
const MAX_UNSEEN_MS = 2000;
/** Even on a slow server, this many tokens do not look like a stall. */
const BLIND_INTERVAL = 16;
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

  /** Tokens for each event. The first of them waits for all the others, unless it is the generation's very first. */
  interval(model: unknown, isStreamed: boolean, stallMs: number): number {
    const msPerToken = this.#msPerToken(model);
    if (msPerToken === undefined) return isStreamed ? 1 : BLIND_INTERVAL;
    // A client that does not stream sees no delay, but the gap between two events must not look like a stall.
    const delayMs = Math.min(isStreamed ? MAX_DELAY_MS : MAX_UNSEEN_MS, stallMs / 4);
    return 1 + Math.floor(delayMs / msPerToken);
  }

  #msPerToken(model: unknown): number | undefined {
    const seen = this.#byModel.get(model);
    return seen && Date.now() - seen.at < FRESH_MS ? seen.msPerToken : undefined;
  }
}
