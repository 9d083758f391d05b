import type { Dialect, Opening } from "../dialects/dialect.ts";
import { OriginFailure } from "../origin/failure.ts";
import type { Timeouts } from "../origin/origin.ts";
import type { Route } from "../origin/route.ts";
import { TurnError } from "../turn/error.ts";
import type { Sink } from "../turn/events.ts";
import { newId } from "../turn/id.ts";
import type { RescuePolicy } from "../turn/repairs.ts";
import type { Turn } from "../turn/turn.ts";
import { type Attempt, type AttemptSetup, attempt } from "./attempt.ts";
import { Draft, type Interruption, type Watch } from "./draft.ts";
import { type Fault, judge, type Outcome } from "./judge.ts";
import { Meter } from "./meter.ts";
import { Outbox } from "./outbox.ts";
import { Rescues } from "./rescues.ts";

export interface RunSetup {
  dialect: Dialect;
  route: Route;
  rescues: RescuePolicy;
  timeouts: Timeouts;
  signal: AbortSignal;
}

const CUT: Outcome = { reason: "length", calls: [] };

/**
 * The one loop: run a generation, judge it, and finish or ask for the rest. Each method that decides gives the
 * turn's outcome, or sets up the next attempt and gives undefined, or throws.
 */
export class TurnRun {
  readonly #turn: Turn;
  readonly #setup: RunSetup;
  readonly #outbox: Outbox;
  readonly #rescues: Rescues;
  readonly #draft: Draft;
  readonly #meter: Meter;
  /** Where the next attempt begins, the fault that led there, and how many messages the draft had then. */
  #next: { opening: Opening; fault?: Fault; after: number } = { opening: { at: "resume" }, after: 0 };
  /** The model's own call, which the client gets if nothing better comes: a rescue must never make a turn worse. */
  #ownCall: Outcome | undefined;
  #allowsGrammar = true;

  constructor(turn: Turn, setup: RunSetup, sink: Sink) {
    this.#turn = turn;
    this.#setup = setup;
    this.#outbox = new Outbox(sink);
    this.#rescues = new Rescues(turn, setup.rescues);
    this.#draft = new Draft(turn, this.#outbox, this.#rescues.isOn("filler"));
    this.#meter = new Meter(turn.maxTokens);
  }

  async run(): Promise<void> {
    let outcome: Outcome | undefined;
    try {
      while (!outcome) {
        const result = await attempt(await this.#prepare(), this.#draft, this.#outbox);
        this.#meter.add(result.usage);
        this.#outbox.add({ type: "usage", usage: { ...this.#meter.usage, reasoning: 0 }, wasted: 0 });
        outcome = this.#decide(result) ?? (this.#meter.tokensLeft === 0 ? CUT : undefined);
      }
    } catch (thrown) {
      // A follow-up that no longer fits the context is a reply that has run out of room.
      const isFull = this.#outbox.hasStarted && TurnError.from(thrown).code === "context_length_exceeded";
      outcome = isFull ? CUT : this.#ownCall;
      if (!outcome || this.#setup.signal.aborted) {
        await this.#outbox.send();
        throw thrown;
      }
    }
    this.#finish(outcome.calls.length ? outcome : (this.#ownCall ?? outcome));
    await this.#outbox.send();
  }

  async #prepare(): Promise<AttemptSetup> {
    const { dialect, route, timeouts, signal } = this.#setup;
    const member = route.best();
    const ask = await dialect.ask(
      {
        kept: this.#draft.kept,
        opening: this.#next.opening,
        maxTokens: this.#meter.tokensLeft,
        allowsGrammar: this.#allowsGrammar,
        lastLength: this.#meter.lastLength,
      },
      member.client,
    );
    const prompt = this.#turn.trace ? ask.describe() : undefined;
    this.#outbox.add({ type: "generation", origin: member.client.name, prompt });
    return { member, ask, watch: this.#watch(), timeouts, signal };
  }

  /** The proxy hangs up on a model that is merely slow or unconstrained only if a follow-up can do better. */
  #watch(): Watch {
    const { format, reasoningBudget } = this.#turn;
    const { ownsPrompt } = this.#setup.dialect;
    const rescues = this.#rescues;
    // A chat model that still thinks after being told not to cannot be stopped, so it is left to finish.
    const keepsBudget = rescues.canTake("reasoning_budget") && (ownsPrompt || !rescues.timesTaken("reasoning_budget"));
    const canConstrain = ownsPrompt && this.#allowsGrammar && rescues.canTake("response_format");
    return {
      loops: rescues.isOn("reasoning_loop"),
      reasoningBudget: (keepsBudget ? reasoningBudget : undefined) ?? Number.POSITIVE_INFINITY,
      constrainsAnswer: format !== undefined && canConstrain && this.#next.opening.at !== "answer",
    };
  }

  #decide(result: Attempt): Outcome | undefined {
    const { ending } = result;
    if (ending instanceof OriginFailure) return this.#failOver(result, ending);
    if (ending instanceof TurnError) return this.#afterRefusal(result, ending);
    if (ending !== "paused") return this.#judge(ending);
    this.#setup.dialect.refit();
    return this.#resume(result);
  }

  #judge(ending: "stop" | "length" | Interruption): Outcome | undefined {
    if (ending === "filler") this.#draft.rewind();
    else this.#draft.close();
    const verdict = judge(this.#turn, this.#draft, ending);
    // A chat origin can ignore the demand for a call. The fault then stands, however well the turn seems to end.
    const { opening, fault } = this.#next;
    const hasNoCall = "fault" in verdict ? verdict.fault.name === "empty_turn" : verdict.outcome.reason === "stop";
    if (opening.at === "call" && fault && hasNoCall) return this.#rescue(fault);
    return "fault" in verdict ? this.#rescue(verdict.fault) : verdict.outcome;
  }

  #rescue(fault: Fault): Outcome | undefined {
    if (fault.fallback?.calls.length) this.#ownCall ??= fault.fallback;
    const opening = fault.isFinal ? undefined : this.#rescues.take(fault.name, fault.tool);
    if (!opening) {
      if (fault.fallback) return this.#ownCall ?? fault.fallback;
      throw this.#rescues.giveUp("broken_turn", fault.problem);
    }
    this.#outbox.repair(fault.name);
    if (opening.at !== "resume") this.#draft.rejectCalls();
    this.#next = { opening, fault, after: this.#draft.messages.length };
    return undefined;
  }

  #failOver(result: Attempt, failure: OriginFailure): undefined {
    const { route } = this.#setup;
    result.member.markFailed(failure);
    if (result.usage.output) {
      if (!this.#rescues.take("failover")) throw this.#rescues.giveUp(failure.code, failure.message);
    } else {
      // Nothing was generated, so this costs no follow-up: the number of origins bounds it.
      if (!this.#rescues.isOn("failover") || !route.strike(result.member)) throw failure;
      // A grammar can crash an engine, and must not be given the chance to crash the next one too.
      const mayBeCause = failure.kind === "broken" || failure.kind === "silent" || this.#outbox.hasStarted;
      if (result.hasGrammar && mayBeCause) this.#allowsGrammar = false;
    }
    this.#outbox.repair("failover");
    return this.#resume(result);
  }

  /** Goes on from where an attempt broke off. If it got nowhere, it is made again as it was. */
  #resume({ hasGrammar }: Attempt): undefined {
    const draft = this.#draft;
    // A grammar cannot start in the middle of a value, so a held call starts over.
    if (hasGrammar && draft.open?.kind === "call") draft.messages.pop();
    draft.rewind();
    const canContinue = this.#setup.dialect.ownsPrompt || draft.open?.kind !== "reasoning";
    if (canContinue && draft.messages.length > this.#next.after) this.#next.opening = { at: "resume" };
    return undefined;
  }

  /** The origin found fault with the request itself. Only a part that the proxy chose is worth changing. */
  #afterRefusal({ hasGrammar }: Attempt, error: TurnError): undefined {
    if (error.code === "context_length_exceeded" && this.#setup.dialect.refit()) return;
    if (error.code !== "invalid_request" || !hasGrammar || !this.#next.fault) throw error;
    this.#allowsGrammar = false;
  }

  #finish({ reason, calls, repair }: Outcome): void {
    const outbox = this.#outbox;
    const { answer, reasoningTokens } = this.#draft;
    const { usage, generations } = this.#meter;
    outbox.start();
    this.#draft.close();
    answer.end();
    if (repair) outbox.repair(repair);
    for (const call of calls) {
      const id = newId("call_");
      outbox.add({ type: "call-open", id, name: call.name });
      outbox.add({ type: "call-delta", id, text: call.arguments });
      outbox.add({ type: "call", call: { id, ...call } });
    }
    outbox.add({
      type: "finish",
      reason,
      stopString: reason === "stop" ? answer.stops.found : undefined,
      usage: { ...usage, reasoning: Math.min(reasoningTokens, usage.output) },
      report: { repairs: [...outbox.repairs], generations },
    });
  }
}
