import type { Ask, Dialect, Opening } from "../dialects/dialect.ts";
import { OriginFailure } from "../origin/failure.ts";
import { Generation } from "../origin/generation.ts";
import type { Member } from "../origin/member.ts";
import type { Timeouts } from "../origin/origin.ts";
import type { Route } from "../origin/route.ts";
import { TurnError } from "../turn/error.ts";
import type { TurnEvent } from "../turn/events.ts";
import { newId } from "../turn/id.ts";
import type { RescuePolicy } from "../turn/repairs.ts";
import { allowedTools, type Turn } from "../turn/turn.ts";
import { Draft, type Interruption, type Watch } from "./draft.ts";
import { type Fault, judge, type Outcome } from "./judge.ts";
import { Outbox } from "./outbox.ts";
import { Rescues } from "./rescues.ts";

export interface RunSetup {
  dialect: Dialect;
  route: Route;
  rescues: RescuePolicy;
  timeouts: Timeouts;
  signal: AbortSignal;
}

/** One request to one origin, and how it ended. */
interface Attempt {
  member: Member;
  hasGrammar: boolean;
  hasTokens: boolean;
  ending: "stop" | "length" | "paused" | Interruption | TurnError;
}

const CUT: Outcome = { reason: "length", calls: [] };

/** The one loop: run a generation, judge it, and finish or ask for the rest. */
export class TurnRun {
  readonly #turn: Turn;
  readonly #setup: RunSetup;
  readonly #outbox = new Outbox();
  readonly #rescues: Rescues;
  readonly #draft: Draft;
  readonly #usage = { input: 0, cached: 0, output: 0 };
  #opening: Opening = { at: "resume" };
  /** How many messages the draft had when the current opening was chosen. */
  #openedAfter = 0;
  #lastFault: Fault | undefined;
  /** What the client gets if nothing better comes, so that a rescue never makes a turn worse. */
  #fallback: Outcome | undefined;
  #allowsGrammar = true;
  #lastLength: number | undefined;
  #generations = 0;
  #hasStarted = false;

  constructor(turn: Turn, setup: RunSetup) {
    this.#turn = turn;
    this.#setup = setup;
    this.#rescues = new Rescues(turn, setup.rescues);
    this.#draft = new Draft(turn, this.#outbox, this.#rescues.isOn("filler"));
  }

  async *run(): AsyncGenerator<TurnEvent[]> {
    let outcome: Outcome | undefined;
    try {
      while (!outcome) outcome = this.#decide(yield* this.#attempt()) ?? this.#outOfTokens();
    } catch (thrown) {
      outcome = this.#setup.signal.aborted ? undefined : this.#fallback;
      if (!outcome) {
        yield this.#outbox.take();
        throw thrown;
      }
    }
    yield this.#finish(outcome);
  }

  async *#attempt(): AsyncGenerator<TurnEvent[], Attempt> {
    const { dialect, route, timeouts, signal } = this.#setup;
    const member = route.pick();
    if (!member) throw new TurnError("origin_unavailable", "No origin serves the model any more.");
    let ask: Ask | undefined;
    let generation: Generation | undefined;
    let ending: Attempt["ending"] | undefined;
    try {
      const plan = { kept: this.#draft.kept, opening: this.#opening, maxTokens: this.#tokensLeft() };
      ask = await dialect.ask(
        { ...plan, allowsGrammar: this.#allowsGrammar, lastLength: this.#lastLength },
        member.client,
      );
      generation = new Generation(ask);
      const watch = this.#begin(member, ask);
      yield this.#outbox.take();
      for await (const chunks of generation.read(member.client, timeouts, signal)) {
        if (!this.#hasStarted) this.#outbox.add({ type: "start" });
        this.#hasStarted = true;
        ending = this.#draft.take(await ask.read(chunks), watch);
        if (ending) break;
        yield this.#outbox.take();
      }
      member.markWell();
    } catch (thrown) {
      if (!(thrown instanceof TurnError)) throw thrown;
      if (!this.#draft.hasEnded || signal.aborted) ending = thrown;
    }
    if (generation) this.#count(generation);
    ending ??= this.#draft.hasEnded ? "stop" : (generation?.finish ?? "stop");
    return { member, ending, hasGrammar: ask?.hasGrammar ?? false, hasTokens: generation?.hasTokens ?? false };
  }

  #begin(member: Member, ask: Ask): Watch {
    const { format, reasoningBudget = Number.POSITIVE_INFINITY, trace } = this.#turn;
    const { ownsPrompt } = this.#setup.dialect;
    const rescues = this.#rescues;
    this.#generations++;
    member.counts.generations++;
    this.#draft.begin();
    this.#outbox.add({ type: "generation", origin: member.client.name, prompt: trace ? ask.describe() : undefined });
    // A chat model that still thinks after being told not to cannot be stopped, so it is left to finish.
    const keepsBudget = rescues.canTake("reasoning_budget") && (ownsPrompt || !rescues.timesTaken("reasoning_budget"));
    const canConstrain = ownsPrompt && this.#allowsGrammar && rescues.canTake("response_format");
    return {
      loops: rescues.isOn("reasoning_loop"),
      reasoningBudget: keepsBudget ? reasoningBudget : Number.POSITIVE_INFINITY,
      constrainsAnswer: format !== undefined && canConstrain && this.#opening.at !== "answer",
    };
  }

  /** Output is summed. The prompt counts once, as the client sent it. */
  #count({ usage }: Generation): void {
    this.#usage.output += usage.output;
    if (!usage.input) return;
    this.#lastLength = usage.input + usage.output;
    if (!this.#usage.input) Object.assign(this.#usage, { input: usage.input, cached: usage.cached });
  }

  /** Gives the turn's outcome, or sets up the next attempt, or throws. */
  #decide(attempt: Attempt): Outcome | undefined {
    const { ending } = attempt;
    if (ending instanceof OriginFailure) return this.#failOver(attempt, ending);
    if (ending instanceof TurnError) return this.#afterRefusal(attempt, ending);
    if (ending === "paused") {
      this.#setup.dialect.refit();
      return this.#resume(attempt);
    }
    if (ending === "filler") this.#draft.rewind();
    else this.#draft.close();
    const verdict = judge(this.#turn, this.#draft, ending);
    if ("fault" in verdict) return this.#rescue(verdict.fault);
    const { outcome } = verdict;
    if (outcome.calls.length) return outcome;
    if (outcome.reason === "length") return this.#fallback ?? outcome;
    // A chat origin can ignore the demand for a call, and that must not pass for a turn with none.
    return this.#opening.at === "call" && this.#lastFault ? this.#rescue(this.#lastFault) : outcome;
  }

  #rescue(found: Fault): Outcome | undefined {
    const wasIgnored = this.#opening.at === "call" && found.name === "empty_turn";
    const fault = (wasIgnored && this.#lastFault) || found;
    this.#lastFault = fault;
    this.#fallback = this.#fallback?.calls.length ? this.#fallback : fault.fallback;
    const opening = fault.isFinal ? undefined : this.#rescues.take(fault.name, fault.tool);
    if (!opening) throw new TurnError("broken_turn", `${fault.problem}${this.#effort()}`);
    this.#outbox.repair(fault.name);
    if (opening.at !== "resume") this.#rejectCalls();
    this.#opening = opening;
    this.#openedAfter = this.#draft.messages.length;
    return undefined;
  }

  #rejectCalls(): void {
    const hasTools = allowedTools(this.#turn).length > 0;
    for (const message of this.#draft.messages) {
      if (!message.call) continue;
      message.isRejected = true;
      if (message.call.declared) continue;
      message.refusal = `This tool does not exist. ${hasTools ? "Use only the tools that are listed." : "Answer without tools."}`;
    }
  }

  #failOver(attempt: Attempt, failure: OriginFailure): undefined {
    const { route } = this.#setup;
    attempt.member.markFailed(failure);
    if (attempt.hasTokens) {
      if (!this.#rescues.take("failover")) throw new TurnError(failure.code, `${failure.message}${this.#effort()}`);
    } else {
      // Nothing was generated, so this costs no follow-up: the number of origins bounds it.
      route.strike(attempt.member, failure);
      if (!this.#rescues.isOn("failover") || !route.pick()) throw failure;
      // A grammar can crash an engine, and must not be given the chance to crash the next one too.
      const mayBeCause = failure.kind === "broken" || failure.kind === "silent" || this.#hasStarted;
      if (attempt.hasGrammar && mayBeCause) this.#allowsGrammar = false;
    }
    this.#outbox.repair("failover");
    return this.#resume(attempt);
  }

  /** Goes on from where an attempt broke off. A grammar cannot start in the middle of a value, so a held call starts over. */
  #resume({ hasGrammar }: Attempt): undefined {
    const draft = this.#draft;
    if (hasGrammar && draft.open?.kind === "call") draft.messages.pop();
    draft.rewind();
    const hasProgress = draft.messages.length > this.#openedAfter;
    if (hasProgress && (this.#setup.dialect.ownsPrompt || draft.open?.kind !== "reasoning"))
      this.#opening = { at: "resume" };
    return undefined;
  }

  /** The origin, or the dialect, found fault with the request itself. */
  #afterRefusal({ hasGrammar }: Attempt, error: TurnError): Outcome | undefined {
    if (error.code === "context_length_exceeded") {
      if (this.#setup.dialect.refit()) return undefined;
      if (this.#hasStarted) return this.#fallback ?? CUT;
    }
    // The client's request was accepted before, so it is the proxy's own grammar that was refused.
    if (error.code !== "invalid_request" || !hasGrammar || !this.#rescues.followUps) throw error;
    this.#allowsGrammar = false;
    return undefined;
  }

  #tokensLeft(): number | undefined {
    const { maxTokens } = this.#turn;
    return maxTokens === undefined ? undefined : maxTokens - this.#usage.output;
  }

  #outOfTokens(): Outcome | undefined {
    return (this.#tokensLeft() ?? 1) > 0 ? undefined : (this.#fallback ?? CUT);
  }

  #effort(): string {
    const { followUps } = this.#rescues;
    return followUps ? ` (Asked again ${followUps === 1 ? "once" : `${followUps} times`}.)` : "";
  }

  #finish({ reason, calls, repair }: Outcome): TurnEvent[] {
    const outbox = this.#outbox;
    const { answer, reasoningTokens } = this.#draft;
    this.#draft.close();
    answer.end();
    if (repair) outbox.repair(repair);
    for (const call of calls) outbox.add({ type: "call", call: { id: newId("call_"), ...call } });
    outbox.add({
      type: "finish",
      reason,
      stopString: reason === "stop" ? answer.stops.found : undefined,
      usage: { ...this.#usage, reasoning: Math.min(reasoningTokens, this.#usage.output) },
      report: { repairs: [...outbox.repairs], generations: this.#generations },
    });
    return outbox.take();
  }
}
