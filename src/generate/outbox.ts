import type { CallStep, Sink, TurnEvent } from "../turn/events.ts";
import type { RepairName } from "../turn/repairs.ts";
import type { ToolCall } from "../turn/turn.ts";
import type { AnswerLogprobs } from "./answer-logprobs.ts";

/** The events that are waiting to go out. The deltas of one read leave as one event, which is what makes gathering pay. */
export class Outbox {
  /** Every repair of the turn, in the order in which they first acted. */
  readonly repairs = new Set<RepairName>();
  /** Whether any origin has begun to answer. */
  hasStarted = false;
  /** Gives the tokens of the answer's text as it goes out, if the client asked for them. */
  logprobs: AnswerLogprobs | undefined;
  readonly #sink: Sink;
  #events: TurnEvent[] = [];
  #isInCall = false;
  /** What is waiting of the open call. */
  #step: CallStep | undefined;

  constructor(sink: Sink) {
    this.#sink = sink;
  }

  /** Whether the client is being sent a call as it is written. */
  get isInCall(): boolean {
    return this.#isInCall;
  }

  start(): void {
    if (!this.hasStarted) this.#events.push({ type: "start" });
    this.hasStarted = true;
  }

  add(event: TurnEvent): void {
    this.#events.push(event);
  }

  /** While the client is in the middle of a call, what a follow-up writes on its way back to that call is left out. */
  write(type: "reasoning" | "text", text: string): void {
    if (this.#isInCall || !text) return;
    const last = this.#events.at(-1);
    const tokens = type === "text" ? this.logprobs?.take(text) : undefined;
    if (tokens?.length) this.#events.push({ type: "text", text, tokens });
    else if (last?.type === type) last.text += text;
    else this.#events.push({ type, text });
  }

  openCall(id: string, name: string): void {
    this.#isInCall = true;
    this.#openStep().opening = { id, name };
  }

  writeCall(text: string): void {
    this.#openStep().text += text;
  }

  closeCall(call: ToolCall): void {
    this.#openStep().closed = call;
    this.#isInCall = false;
    this.#step = undefined;
  }

  /** @param problem What was wrong. It may quote the model, so it is for a trace and never for a log. */
  repair(name: RepairName, problem?: string): void {
    this.repairs.add(name);
    this.#events.push(problem ? { type: "repair", name, problem } : { type: "repair", name });
  }

  send(): void | Promise<void> {
    const events = this.#events;
    this.#events = [];
    this.#step = undefined;
    return this.#sink(events);
  }

  #openStep(): CallStep {
    if (!this.#step) {
      this.#step = { type: "call", text: "" };
      this.#events.push(this.#step);
    }
    return this.#step;
  }
}
