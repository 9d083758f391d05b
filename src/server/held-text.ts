import type { Turn } from "../turn/turn.ts";
import { compactText } from "./compact-text.ts";
import type { Exchange } from "./exchange.ts";

/** By then the prompt has gone to the origin, so the work delays nothing, and a quick turn is spared it. */
const SETTLE_MS = 100;

/** What one request holds while its turns run. Soon after they start it is compacted, and charged at its real size. */
export class HeldText {
  readonly #exchange: Exchange;
  readonly #holders: object[] = [];
  #hasStarted = false;

  constructor(exchange: Exchange) {
    this.#exchange = exchange;
  }

  add(holder: object): void {
    if (!this.#hasStarted) this.#holders.push(holder);
  }

  /** The first turn stands for all of a request's choices, which share their messages and tools. */
  start(turn: Turn): void {
    if (this.#hasStarted) return;
    this.add(turn.messages);
    this.#hasStarted = true;
    const { reservation, ended } = this.#exchange;
    // Schemas are read again and again as a call is checked, so only the conversation is put behind getters.
    const timer = setTimeout(() => reservation.raiseTo(compactText(this.#holders.splice(0), [turn])), SETTLE_MS);
    void ended.then(() => clearTimeout(timer));
  }
}
