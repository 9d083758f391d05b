import type { Sink, TurnEvent } from "../turn/events.ts";
import type { RepairName } from "../turn/repairs.ts";

/** The events that are waiting to go out. The deltas of one read leave as one event, which is what makes gathering pay. */
export class Outbox {
  /** Every repair of the turn, in the order in which they first acted. */
  readonly repairs = new Set<RepairName>();
  /** Whether any origin has begun to answer. */
  hasStarted = false;
  readonly #sink: Sink;
  #events: TurnEvent[] = [];

  constructor(sink: Sink) {
    this.#sink = sink;
  }

  start(): void {
    if (!this.hasStarted) this.#events.push({ type: "start" });
    this.hasStarted = true;
  }

  add(event: TurnEvent): void {
    this.#events.push(event);
  }

  write(type: "reasoning" | "text", text: string): void {
    const last = this.#events.at(-1);
    if (last?.type === type) last.text += text;
    else if (text) this.#events.push({ type, text });
  }

  repair(name: RepairName): void {
    this.repairs.add(name);
    this.#events.push({ type: "repair", name });
  }

  send(): void | Promise<void> {
    const events = this.#events;
    this.#events = [];
    return this.#sink(events);
  }
}
