import { overLimit, TurnError } from "../turn/error.ts";

/** What a request is taken to hold in memory. `npm run stress` measures the real heap. */
export const COST = {
  /** Bytes for a request of any size: its parser, its buffers and its reply. */
  request: 32 * 1024,
  /** Bytes for each byte of a body or of stored history. */
  textByte: 1.35,
  /** Bytes for each object or array in a body, once it is parsed. */
  container: 48,
  /** Bytes for each further member of one. */
  comma: 24,
  /** Bytes for each byte of the body, for each choice after the first. */
  choiceByte: 1,
} as const;

const RENEW_MS = 10_000;
/** workerd can end a request without running its `finally`, as at the CPU limit. Its timers then stop too. */
const LAPSE_MS = 3 * RENEW_MS;
const RETRY_AFTER_SECONDS = 2;

/** It holds only numbers, so an entry that is left behind keeps nothing of its request alive. */
const held = new Set<Reservation>();

/** One request's share of the isolate's memory budget. It lapses unless its request lives to renew it. */
export class Reservation {
  #bytes = 0;
  #renewedAt = 0;
  #timer: ReturnType<typeof setTimeout> | undefined;
  #isReleased = false;

  /** Takes more of a budget, or throws if too little of it is left. */
  add(bytes: number, budget: number): void {
    if (this.#isReleased) return;
    const more = this.#bytes ? bytes : bytes + COST.request;
    if (this.#bytes + more > budget) {
      const advice = "Send less or fewer choices, or raise MEMORY_BUDGET_MIB.";
      throw overLimit("MEMORY_BUDGET_MIB", `The request needs more than the proxy's whole memory budget. ${advice}`);
    }
    if (Reservation.#total() + more > budget) {
      const error = new TurnError("overloaded", "The proxy's memory is taken by other requests. Try again shortly.");
      error.retryAfter = String(RETRY_AFTER_SECONDS);
      throw error.because({ limit: "MEMORY_BUDGET_MIB" });
    }
    this.#bytes += more;
    if (this.#timer === undefined) this.#renew();
  }

  /** Takes more for what the request can do without, while half of the budget would still be free. Says whether it did. */
  addSpare(bytes: number, budget: number): boolean {
    const hasRoom = Reservation.#total() + bytes + COST.request <= budget / 2;
    if (hasRoom) this.add(bytes, budget);
    return hasRoom;
  }

  /** Corrects the share of a request that proves to hold more. It is not refused for that, but later ones may be. */
  raiseTo(bytes: number): void {
    this.#bytes = Math.max(this.#bytes, bytes + COST.request);
  }

  release(): void {
    this.#isReleased = true;
    held.delete(this);
    if (this.#timer !== undefined) clearTimeout(this.#timer);
  }

  #renew(): void {
    held.add(this);
    this.#renewedAt = Date.now();
    this.#timer = setTimeout(() => this.#renew(), RENEW_MS);
  }

  static #total(): number {
    const oldest = Date.now() - LAPSE_MS;
    let total = 0;
    for (const reservation of held) {
      if (reservation.#renewedAt < oldest) held.delete(reservation);
      else total += reservation.#bytes;
    }
    return total;
  }
}
