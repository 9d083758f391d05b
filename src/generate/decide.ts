// What becomes of a turn when a generation has ended. Nothing here has a side effect.

import { identityOf } from "../calls/call-identity.ts";
import { members } from "../json/json-text.ts";
import type { Loops } from "../prompt/loops.ts";
import { TurnError } from "../turn/error.ts";
import type { Finish } from "../turn/events.ts";
import type { Opening } from "../turn/plan.ts";
import type { RepairName } from "../turn/repairs.ts";
import { allowedTools, mustCall, type Turn } from "../turn/turn.ts";
import type { CallState } from "./call-state.ts";
import { faultyOf, hasGoneOut, validOf } from "./call-state.ts";
import { checkAnswer } from "./check-answer.ts";
import { type Fault, isInArguments, type TurnFaultName, turnFault } from "./fault.ts";
import {
  callBeingMended,
  followUpsOf,
  type History,
  isAfterAnswer,
  isFinishing,
  nextStep,
  openingFor,
  openingToMend,
  type Retry,
} from "./retries.ts";
import type { CheckedCall } from "./review-call.ts";

/** Why the proxy hung up: a fault to rescue, or a turn that is `complete` though the origin went on. */
export type Interruption = Exclude<TurnFaultName, "empty_turn" | "announced_call"> | "invalid_arguments" | "complete";

/** How a generation ended. */
export type Ending =
  | { type: "stop" | "length" | "content_filter" }
  | { type: "interrupted"; cause: Interruption }
  /** Nothing is wrong, but the turn is not over: the model got as far as it was asked to, or the request never arrived. */
  | { type: "paused" }
  /** The origin failed. `hasOrigin` says whether any is still worth asking. */
  | { type: "failed"; error: TurnError; hadTokens: boolean; hasOrigin: boolean; blamesGrammar: boolean }
  /** The request was refused. `isAdapted` says that the next one will differ in what the refusal named. */
  | { type: "refused"; error: TurnError; isAdapted: boolean; hadGrammar: boolean };

/** What the model has written so far. */
export interface Progress {
  calls: readonly CallState[];
  hasProse: boolean;
  hasAnswer: boolean;
  /** The answer, where it must be JSON. */
  json: string | undefined;
  hasStopString: boolean;
  /** The turn follows a tool's result, and its text ends by saying what the model will do next. */
  hasAnnounced: boolean;
  isInMessage: boolean;
  /** Whether the last generation added a message. */
  hasAdvanced: boolean;
}

export interface TurnState extends History {
  turn: Pick<Turn, "tools" | "toolChoice" | "parallelCalls" | "answerFormat">;
  progress: Progress;
  /** Whether any origin has begun to answer. */
  hasStarted: boolean;
  /** What is left of the client's limit, if it set one. */
  tokensLeft: number | undefined;
  loops: Loops;
}

export interface Finishing {
  type: "finish";
  reason: Finish["reason"];
  calls: { id: number; call: CheckedCall }[];
  repairs: RepairName[];
}

export interface Retrying {
  type: "retry";
  retry: Retry;
  /** What went wrong, if the reply is to name it. */
  fault?: Fault;
  /** No more grammars are to be sent in this turn. */
  dropsGrammar?: boolean;
}

export type Decision = Finishing | Retrying | { type: "fail"; error: TurnError };

export function decide(state: TurnState, ending: Ending): Decision {
  const wanted = decideFreely(state, ending);
  const decision = wanted.type === "retry" && state.tokensLeft === 0 ? finishAtLimit(state, true) : wanted;
  if (decision.type === "finish" && isPastLoopLimit(state, decision)) {
    const problem = `The model is in a loop: its last ${state.loops.current} steps only repeated earlier calls, with the same results, and it has made such a call again. The operator's MAX_REPEATED_TURNS ends the job there.`;
    return giveUp(state, { rescue: "repeated_turns", problem });
  }
  return isAfterAnswer(state) && !bringsCall(decision) ? AS_IT_WAS : decision;
}

function isPastLoopLimit({ loops, policy }: TurnState, { calls }: Finishing): boolean {
  if (loops.current < (policy.repeatedTurns ?? Number.POSITIVE_INFINITY) || !calls.length) return false;
  return calls.every(({ call }) => loops.calls.has(identityOf(call)));
}

const AS_IT_WAS: Finishing = { type: "finish", reason: "stop", calls: [], repairs: [] };

/** Whether a decision delivers a call, or is on the way to one. */
function bringsCall(decision: Decision): boolean {
  if (decision.type === "finish") return decision.calls.length > 0;
  return decision.type === "retry" && (decision.retry.call !== undefined || !decision.fault);
}

/** The decision, if tokens were no object. */
function decideFreely(state: TurnState, ending: Ending): Decision {
  switch (ending.type) {
    case "stop":
      return afterStop(state, "complete");
    case "interrupted":
      return afterStop(state, ending.cause);
    case "length":
      return finishAtLimit(state, mendedCall(state) !== undefined);
    case "content_filter":
      return finish(state, "content_filter");
    case "paused":
      return { type: "retry", retry: resumed(state) };
    case "failed":
      return afterFailure(state, ending);
    case "refused":
      return afterRefusal(state, ending);
  }
}

/** In this order: a call that can be mended is worth it; then one valid call is enough; else there must be an answer. */
function afterStop(state: TurnState, cause: Interruption): Decision {
  const { turn, progress } = state;
  const faulty = callsToMend(state);
  for (const call of faulty) {
    const mending = call.first.mayBeMention
      ? chooseAgain(state, call)
      : (mend(state, call) ?? finishStoppedCall(state, call));
    if (mending) return mending;
  }
  if (deliverable(state).length) return finish(state, "tool_calls");
  const unmended = faultyOf(faulty[0]);
  if (unmended) return giveUp(state, unmended.fault);

  // Even after an answer, the model meant to go on with a call.
  const faults = progress.calls.map((call) => faultyOf(call)?.fault);
  const unaddressed = faults.find((fault) => fault?.rescue === "missing_recipient");
  const asking = unaddressed && rescue(state, unaddressed);
  if (asking) return asking;
  if (cause === "filler" && progress.isInMessage) {
    const fault = turnFault("filler");
    return rescue(state, fault) ?? giveUp(state, fault);
  }
  if (progress.hasStopString && !mustCall(turn)) return finish(state, "stop");
  if (mustCall(turn) || !(turn.answerFormat ? progress.json : progress.hasAnswer)) {
    const fault = faults[0] ?? turnFault(whyUnanswered(state, cause));
    return rescue(state, fault) ?? giveUp(state, fault);
  }
  const goingOn = cause === "complete" && progress.hasAnnounced ? letGoOn(state) : undefined;
  if (goingOn) return goingOn;
  // The client already has the answer, so asking again cannot help.
  const { problem, repair } = turn.answerFormat ? checkAnswer(progress.json ?? "", turn.answerFormat) : {};
  return problem
    ? giveUp(state, { rescue: "response_format", problem })
    : finish(state, "stop", repair ? [repair] : []);
}

/** The turn is whole as it stands, so it is never cut or failed for this. */
function letGoOn(state: TurnState): Retrying | undefined {
  const { turn, progress, tokensLeft } = state;
  if (turn.answerFormat || !allowedTools(turn).length || progress.calls.length || tokensLeft === 0) return undefined;
  if (!nextStep(state, "announced_call")) return undefined;
  const retry: Retry = { rescue: "announced_call", opening: { at: "message", followsText: true } };
  return { type: "retry", fault: turnFault("announced_call"), retry };
}

function whyUnanswered({ turn, progress }: TurnState, cause: Interruption): TurnFaultName {
  if (cause !== "complete" && cause !== "filler" && cause !== "invalid_arguments") return cause;
  if (mustCall(turn)) return "tool_choice";
  return turn.answerFormat && progress.hasProse ? "response_format" : "empty_turn";
}

function rescue(state: TurnState, fault: Fault): Retrying | undefined {
  const step = nextStep(state, fault.rescue);
  return (
    step && { type: "retry", fault, retry: { rescue: fault.rescue, opening: openingFor(step, state.turn, state) } }
  );
}

/** The calls with faulty arguments that the client is still owed. One that it is in the middle of comes first. */
function callsToMend({ turn, progress }: TurnState): CallState[] {
  const calls = meantCalls(progress);
  const faulty = calls.filter((call) => isInArguments(faultyOf(call)?.fault));
  const streaming = faulty.filter(({ standing }) => standing.is === "streaming");
  if (turn.parallelCalls) return [...new Set([...streaming, ...faulty])];
  return streaming.length || calls.some(validOf) ? streaming : faulty.slice(0, 1);
}

/** The calls, less the false starts: those that the model gave up on, and wrote again. */
function meantCalls({ calls }: Progress): CallState[] {
  function isWrittenAgain(state: CallState): boolean {
    const { isEmpty, isRetractable, isBotched = false } = state.first;
    const written = validOf(state);
    if (!isRetractable && (written || !isEmpty)) return false;
    return calls.some((other) => {
      const again = other.tool === state.tool ? validOf(other) : undefined;
      if (!again || !written) return again && (isEmpty || other.id > state.id);
      return other.id > state.id && repeats(again, written, isBotched);
    });
  }
  // Beside a call that the model did make, one that it may only have mentioned is not worth the risk of running it.
  const hasValidCall = calls.some(validOf);
  const isMeant = (call: CallState): boolean => !isWrittenAgain(call) && !(call.first.mayBeMention && hasValidCall);
  return calls.filter((call) => hasGoneOut(call) || isMeant(call));
}

/** Whether a call is an earlier one again. One that needed a repair need only begin alike, as with the same path. */
function repeats(later: CheckedCall, earlier: CheckedCall, isBotched: boolean): boolean {
  if (!isBotched) return identityOf(later) === identityOf(earlier);
  const [first] = members(earlier.arguments);
  return !first || members(later.arguments).get(first[0]) === first[1];
}

/** Forcing the arguments of such a call would run a tool that the model only named. So it is asked once, and freely. */
function chooseAgain(state: TurnState, call: CallState): Retrying | undefined {
  const { retries, progress } = state;
  const isAlone = progress.calls.every(({ first }) => first.mayBeMention);
  if (!isAlone || retries.some(({ choosesAgain }) => choosesAgain) || !nextStep(state, "invalid_arguments"))
    return undefined;
  const opening: Opening = { at: progress.hasProse ? "resume" : "message" };
  return {
    type: "retry",
    fault: faultyOf(call)?.fault,
    retry: { rescue: "invalid_arguments", opening, choosesAgain: true },
  };
}

function mend(state: TurnState, call: CallState): Retrying | undefined {
  const faulty = faultyOf(call);
  const step = faulty && nextStep(state, faulty.fault.rescue, call.id);
  if (!step || !call.tool) return undefined;
  const opening = openingToMend(step, call.tool, faulty, state);
  return { type: "retry", fault: faulty.fault, retry: { rescue: faulty.fault.rescue, call: call.id, opening } };
}

/** With no proxy, a tool that is not strict would have had the call that the proxy stopped. So the model finishes it. */
function finishStoppedCall(state: TurnState, call: CallState): Retrying | undefined {
  const { id, tool } = call;
  const stoppedAt = faultyOf(call)?.stoppedAt;
  if (!tool || tool.strict || stoppedAt === undefined || isFinishing(state, id)) return undefined;
  return { type: "retry", retry: { call: id, opening: { at: "call", tool, begun: stoppedAt, hadArguments: true } } };
}

/** The call that the last generation was asked to mend. */
function mendedCall(state: TurnState): CallState | undefined {
  const id = callBeingMended(state);
  return state.progress.calls.find((call) => call.id === id);
}

/** Goes on from where a generation broke off. If it got nowhere, it is asked for again as it was. */
function resumed({ retries, progress }: TurnState): Retry {
  const opening: Opening = retries.at(-1)?.opening ?? { at: "resume" };
  return { opening: opening.at === "resume" || !progress.hasAdvanced ? opening : { at: "resume", restart: opening } };
}

function afterFailure(state: TurnState, ending: Extract<Ending, { type: "failed" }>): Decision {
  const { error, hadTokens, hasOrigin, blamesGrammar } = ending;
  // Failing over before any token costs no follow-up: the number of origins bounds it.
  const isAllowed = hadTokens ? nextStep(state, "failover") : !state.policy.off.has("failover");
  if (!hasOrigin || !isAllowed) {
    return afterError(
      state,
      hadTokens ? withCount(state, error.code, error.message).because(error.why) : error,
      hasOrigin,
    );
  }
  const retry = { ...resumed(state), rescue: hadTokens ? ("failover" as const) : undefined };
  return { type: "retry", retry, fault: { rescue: "failover", problem: error.message }, dropsGrammar: blamesGrammar };
}

function afterRefusal(
  state: TurnState,
  { error, isAdapted, hadGrammar }: Extract<Ending, { type: "refused" }>,
): Decision {
  if (isAdapted) return { type: "retry", retry: resumed(state) };
  // A follow-up that no longer fits the context is a reply that has run out of room.
  if (error.code === "context_length_exceeded" && state.hasStarted) return finishAtLimit(state, true);
  // Only a part of the request that the proxy chose is worth changing.
  if (error.code === "invalid_request" && hadGrammar && followUpsOf(state) > 0) {
    return { type: "retry", retry: resumed(state), dropsGrammar: true };
  }
  return afterError(state, error, true);
}

/** A rescue must never make a turn worse, so a follow-up's failure does not cost the calls that the model had made. */
function afterError(state: TurnState, error: TurnError, hasOrigin: boolean): Decision {
  const mended = mendedCall(state);
  if (!mended) return { type: "fail", error };
  const finishing = hasOrigin ? finishStoppedCall(state, mended) : undefined;
  if (finishing) return finishing;
  const decision = finish(state, "tool_calls");
  return decision.type === "finish" && decision.calls.length ? decision : { type: "fail", error };
}

/** @param hadEnded The model had ended its turn, and it is only a follow-up that there is no room for. */
function finishAtLimit(state: TurnState, hadEnded: boolean): Decision {
  const isWhole = hadEnded && !state.progress.isInMessage && deliverable(state).length > 0;
  return finish(state, isWhole ? "tool_calls" : "length");
}

/** The calls that the client can get: the valid ones, and the model's own JSON for those that were not mended. */
function deliverable({ turn, progress }: TurnState): Finishing["calls"] {
  const callOf = (state: CallState): CheckedCall | undefined => validOf(state) ?? faultyOf(state)?.fallback;
  const usable = meantCalls(progress).filter(callOf);
  const best = usable.find(hasGoneOut) ?? usable.find(validOf) ?? usable[0];
  return usable.flatMap((state) => {
    const call = callOf(state);
    return call && (turn.parallelCalls || state === best) ? [{ id: state.id, call }] : [];
  });
}

function finish(state: TurnState, reason: Finish["reason"], repairs: RepairName[] = []): Decision {
  const calls = deliverable(state);
  const { calls: written } = state.progress;
  // Clients complete partial JSON and run it, so a call that has begun to go out must never be left open in silence.
  const cut = written.find(({ id, standing }) => standing.is === "streaming" && !calls.some((call) => call.id === id));
  if (!cut) {
    return {
      type: "finish",
      reason,
      calls,
      repairs: calls.length < written.length ? [...repairs, "call_dropped"] : repairs,
    };
  }
  const cause = reason === "length" ? "The token limit was reached." : faultyOf(cut)?.fault.problem;
  return giveUp(state, {
    rescue: "invalid_arguments",
    problem: `The call to ${cut.tool?.name} was sent in part, and must not be run. ${cause}`,
  });
}

function giveUp(state: TurnState, { rescue: fault, problem }: Fault): Decision {
  return { type: "fail", error: withCount(state, "broken_turn", problem).because({ fault }) };
}

function withCount(state: TurnState, code: TurnError["code"], problem: string): TurnError {
  const count = followUpsOf(state);
  const times = count === 1 ? "once" : `${count} times`;
  return new TurnError(code, count ? `${problem} (Asked again ${times}.)` : problem);
}
