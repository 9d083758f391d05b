import type { Candidates } from "../origin/candidates.ts";
import { OriginFailure } from "../origin/failure.ts";
import type { Model } from "../origin/find-model.ts";
import type { PoolMember } from "../origin/member.ts";
import type { Timeouts } from "../origin/origin.ts";
import { isToldOfLoop, type Loops } from "../prompt/loops.ts";
import type { Routes } from "../routes/index.ts";
import type { PreparedRequest } from "../routes/route.ts";
import { contextOverflow, TurnError } from "../turn/error.ts";
import type { Sink, Usage } from "../turn/events.ts";
import { newId } from "../turn/id.ts";
import type { Plan } from "../turn/plan.ts";
import type { RescueName, RescuePolicy } from "../turn/repairs.ts";
import type { Tool, Turn } from "../turn/turn.ts";
import { AnswerLogprobs } from "./answer-logprobs.ts";
import { runAttempt } from "./attempt.ts";
import { Calls } from "./calls.ts";
import { decide, type Ending, type Finishing, type Retrying } from "./decide.ts";
import { Draft, type Watch } from "./draft.ts";
import { Meter } from "./meter.ts";
import { streamsCallsTo } from "./model-settings.ts";
import { Outbox } from "./outbox.ts";
import {
  callBeingMended,
  followUpsOf,
  type History,
  isAfterAnswer,
  isFinishing,
  nextStep,
  type Retry,
} from "./retries.ts";

export interface RunSetup {
  turn: Turn;
  model: Model;
  loops: Loops;
  routes: Routes;
  candidates: Candidates;
  policy: RescuePolicy;
  timeouts: Timeouts;
  signal: AbortSignal;
  traceparent: string | undefined;
}

/** About what a token holds of a call's arguments. */
const CHARACTERS_PER_TOKEN = 3;
const ROOM_FACTOR = 4;

/** The one loop: run a generation, have `decide` say what becomes of the turn, and do that. */
export class TurnRun {
  readonly #setup: RunSetup;
  readonly #outbox: Outbox;
  readonly #calls: Calls;
  readonly #draft: Draft;
  readonly #meter: Meter;
  readonly #logprobs: AnswerLogprobs | undefined;
  readonly #history: History & { retries: Retry[] };
  /** The fault that the next generation is to mend. */
  #rescue: RescueName | undefined;
  #allowsGrammar = true;
  #isContextFull = false;

  constructor(setup: RunSetup, sink: Sink) {
    const { turn, model, policy } = setup;
    const outbox = new Outbox(sink);
    this.#setup = setup;
    this.#outbox = outbox;
    // A call that has begun to go out can fail the turn, which one that follows a whole answer must not.
    const streams = (tool: Tool): boolean => !this.#draft.isAfterAnswer && streamsCallsTo(tool, turn, model.setting);
    this.#calls = new Calls({ turn, policy }, outbox, streams);
    this.#draft = new Draft(turn, outbox, this.#calls);
    this.#meter = new Meter(turn.maxTokens);
    this.#history = { policy, retries: [] };
    this.#logprobs = turn.logprobs === undefined ? undefined : new AnswerLogprobs();
    outbox.logprobs = this.#logprobs;
  }

  async run(): Promise<void> {
    const release = this.#setup.candidates.occupy();
    try {
      for (;;) {
        const ending = await this.#generate();
        const { turn, loops } = this.#setup;
        const state = { ...this.#history, turn, progress: this.#draft.progress, hasStarted: this.#outbox.hasStarted };
        const decision = decide({ ...state, loops, tokensLeft: this.#meter.tokensLeft }, ending);
        if (decision.type === "finish") return this.#finish(decision);
        if (decision.type === "fail") throw this.#withCause(decision.error);
        this.#retry(decision);
      }
    } finally {
      release();
      await this.#outbox.send();
    }
  }

  /** Runs one generation, and leaves the draft as a follow-up would build on it. */
  async #generate(): Promise<Ending> {
    const draft = this.#draft;
    const ending = await this.#attempt().catch((error: unknown): Ending => {
      if (!(error instanceof TurnError) || this.#setup.signal.aborted) throw error;
      return { type: "refused", error, isAdapted: false, hadGrammar: false };
    });
    const isBrokenOff = ["paused", "failed", "refused"].includes(ending.type);
    if (isBrokenOff || (ending.type === "interrupted" && ending.cause === "filler")) draft.rewind();
    else draft.close();
    this.#logprobs?.rewind();
    if (ending.type === "length" && this.#calls.cutLoop(true)) {
      this.#outbox.repair("repeated_calls");
      return { type: "stop" };
    }
    if (ending.type === "refused") this.#isContextFull = ending.error.code === "context_length_exceeded";
    return ending;
  }

  async #attempt(): Promise<Ending> {
    const { model, routes, candidates, timeouts, signal, traceparent } = this.#setup;
    const [draft, outbox] = [this.#draft, this.#outbox];
    const member = candidates.best();
    const id = newId("gen_");
    // Some of vLLM's parsers send nothing until a parameter is whole.
    const isInCall = (): boolean => draft.open?.kind === "call";
    const request = await routes
      .prepare(this.#plan(), { member, id, traceparent, isInCall })
      .catch((error: unknown) => {
        if (error instanceof OriginFailure) return error;
        throw error;
      });
    if (request instanceof OriginFailure) return this.#failed(request, member, { hadTokens: false, hadGrammar: false });
    const { route, trace } = request;
    outbox.add({
      type: "generation",
      origin: member.client.name,
      id,
      model: model.id,
      route,
      rescue: this.#rescue,
      keepsThoughts: request.keepsThoughts,
      ...trace,
    });
    if (isToldOfLoop(this.#setup.loops) && !outbox.repairs.has("repeated_turns")) outbox.repair("repeated_turns");
    const mended = callBeingMended(this.#history);
    draft.begin(
      request,
      mended === undefined ? undefined : { id: mended, isFinishing: isFinishing(this.#history, mended) },
    );
    await outbox.send();

    const attempt = { member, request, timeouts, signal, draft, outbox, logprobs: this.#logprobs };
    const stopFaultyCall = (): boolean =>
      this.#calls.stopFaultyCall((call, written) => this.#isWorthStopping(call, written, request));
    const ending = await runAttempt({ ...attempt, watch: this.#watch(request), stopFaultyCall }).finally(() =>
      this.#count(request, member),
    );
    return ending instanceof TurnError ? this.#endingOf(ending, request, member) : ending;
  }

  #plan(): Plan {
    return {
      messages: this.#draft.messagesUpTo(callBeingMended(this.#history)),
      opening: this.#history.retries.at(-1)?.opening ?? { at: "resume" },
      maxTokens: this.#meter.tokensLeft,
      allowsGrammar: this.#allowsGrammar,
      asksForRecipient: !this.#history.policy.off.has("missing_recipient"),
      hasThought: this.#draft.hasThought,
      lastLength: this.#meter.lastLength,
    };
  }

  /** The proxy hangs up on a model that may yet write a good turn only if a follow-up remains. A last try runs to its end. */
  #watch(request: PreparedRequest): Watch {
    const { route, wantsAnswerGrammar } = request;
    const history = this.#history;
    // A chat model that still thinks after being told not to cannot be stopped, so it is left to finish.
    const canStopThinking = route === "raw" || !followUpsOf(history, "reasoning_budget");
    const budget =
      canStopThinking && nextStep(history, "reasoning_budget") ? this.#setup.turn.reasoningBudget : undefined;
    const canConstrain = this.#allowsGrammar && nextStep(history, "response_format") !== undefined;
    return {
      reasoningBudget: budget ?? Number.POSITIVE_INFINITY,
      constrainsAnswer: wantsAnswerGrammar && canConstrain && history.retries.at(-1)?.opening.at !== "answer",
      cutsLoops: nextStep(history, "reasoning_loop") !== undefined,
      cutsFiller: nextStep(history, "filler") !== undefined,
      cutsRunaway: history.policy.off.has("filler") ? undefined : (call) => this.#hasRoomToRewrite(call, request),
    };
  }

  /** A faulty call is stopped only if it would be asked for again, with tokens enough to write that much once more. */
  #isWorthStopping(call: number | undefined, written: string, { generation }: PreparedRequest): boolean {
    const tokensLeft = (this.#meter.tokensLeft ?? Number.POSITIVE_INFINITY) - generation.usage.output;
    const hasStep = nextStep(this.#history, "invalid_arguments", call ?? -1) !== undefined;
    return hasStep && !isFinishing(this.#history, call ?? -1) && tokensLeft * CHARACTERS_PER_TOKEN > written.length;
  }

  /** A call that seems to run on may only be long. So what is left of the limit must hold several times what it took. */
  #hasRoomToRewrite(call: number | undefined, { generation: { usage } }: PreparedRequest): boolean {
    const tokensLeft = (this.#meter.tokensLeft ?? Number.POSITIVE_INFINITY) - usage.output;
    return (
      nextStep(this.#history, "invalid_arguments", call ?? -1) !== undefined && tokensLeft >= ROOM_FACTOR * usage.output
    );
  }

  #count({ generation: { usage } }: PreparedRequest, member: PoolMember): void {
    const fullAt = member.fullAt(this.#setup.model) ?? Number.POSITIVE_INFINITY;
    this.#meter.add(usage);
    this.#isContextFull = usage.input + usage.output >= fullAt && this.#meter.tokensLeft !== 0;
    const wasted = Math.round(this.#meter.usage.output * this.#draft.wastedShare);
    this.#outbox.add({ type: "usage", usage: this.#usage(), wasted });
  }

  /** Tells the routes and the pool of an error, and says what they make of it. */
  async #endingOf(error: TurnError, request: PreparedRequest, member: PoolMember): Promise<Ending> {
    const { hasGrammar: hadGrammar, generation } = request;
    const isAdapted = !generation.hasTokens && this.#setup.routes.adaptTo(error, request, member);
    if (isAdapted || !(error instanceof OriginFailure)) return { type: "refused", error, isAdapted, hadGrammar };
    return this.#failed(error, member, { hadTokens: generation.hasTokens, hadGrammar });
  }

  async #failed(
    error: OriginFailure,
    member: PoolMember,
    { hadTokens, hadGrammar }: { hadTokens: boolean; hadGrammar: boolean },
  ): Promise<Ending> {
    const { candidates, signal } = this.#setup;
    const next = await candidates.failed(member, error, hadTokens, signal);
    if (next === "reconnect") return { type: "paused" };
    this.#outbox.add({ type: "origin-failure", origin: member.client.name, model: this.#setup.model.id, error });
    const hasOrigin = next === "failover";
    // A grammar can crash an engine, and must not be given the chance to crash the next one too.
    const mayBeCause = error.kind === "broken" || error.kind === "silent" || this.#outbox.hasStarted;
    return { type: "failed", error, hadTokens, hasOrigin, blamesGrammar: hadGrammar && !hadTokens && mayBeCause };
  }

  #retry({ retry, fault, dropsGrammar }: Retrying): void {
    this.#history.retries.push(retry);
    this.#rescue = fault?.rescue;
    if (fault) this.#outbox.repair(fault.rescue, fault.problem);
    this.#draft.isAfterAnswer = isAfterAnswer(this.#history);
    if (dropsGrammar) this.#allowsGrammar = false;
    if (retry.choosesAgain) this.#draft.returnToText();
    else if (retry.call === undefined && retry.opening.at !== "resume") this.#draft.rejectCalls();
  }

  /** A client that knows the context is full can make room, where any other error would only have it try again. */
  #withCause(error: TurnError): TurnError {
    return error.code === "broken_turn" && this.#isContextFull && this.#draft.hasCutCall
      ? contextOverflow(error.message)
      : error;
  }

  #finish({ reason, calls, repairs }: Finishing): void {
    const [draft, outbox] = [this.#draft, this.#outbox];
    outbox.start();
    draft.close();
    draft.answer.end();
    if (calls.length) draft.releaseHeld();
    for (const repair of repairs) outbox.repair(repair);
    this.#calls.deliver(calls);
    const hasLostCall = draft.hasCutCall || repairs.includes("call_dropped");
    outbox.add({
      type: "finish",
      reason,
      stopString: reason === "stop" ? draft.answer.stops.found : undefined,
      ...(reason === "length" && hasLostCall && this.#isContextFull && { isCallCutByContext: true }),
      usage: this.#usage(),
      report: { repairs: [...outbox.repairs], generations: this.#meter.generations },
    });
  }

  #usage(): Usage {
    const { usage } = this.#meter;
    return { ...usage, reasoning: Math.min(this.#draft.reasoningTokens, usage.output) };
  }
}
