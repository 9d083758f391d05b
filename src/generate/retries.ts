import type { CallOpening, Opening } from "../turn/plan.ts";
import type { RescueName, RescuePolicy } from "../turn/repairs.ts";
import { allowedTools, mustCall, type Tool, type Turn } from "../turn/turn.ts";
import type { Faulty } from "./call-state.ts";

/** One time that a turn was asked to go on. */
export interface Retry {
  opening: Opening;
  /** The rescue that this was a follow-up for. A retry without one is not counted against `MAX_FOLLOW_UPS`. */
  rescue?: RescueName;
  /** The id of the call that it was to mend or to finish. */
  call?: number;
  /** The model was put back to before a call that it may never have meant. */
  choosesAgain?: boolean;
}

/** What decides whether a turn may be asked again. */
export interface History {
  policy: RescuePolicy;
  retries: readonly Retry[];
}

/**
 * - `resume`: on from the last good text.
 * - `free`: a new message, which may be a call if tools may be used.
 * - `force`: the answer, or the call that `tool_choice` demands.
 * - `last`: the same, as a last try.
 * - `call`: a call to a tool of the model's choice, if tools may be used.
 * - `plain`, `gated`: the faulty call again, under that form of its grammar.
 */
type Step = "resume" | "free" | "force" | "last" | "call" | "plain" | "gated";

/** For each fault, how the follow-up opens the first time, the second time, and so on. Each call has its own count. */
const STEPS: Record<RescueName, readonly Step[] | "always-resume"> = {
  empty_turn: ["free", "force", "last"],
  unknown_tool: ["free", "force", "force"],
  tool_choice: ["force", "force", "force"],
  invalid_arguments: ["plain", "gated"],
  response_format: ["force", "force"],
  filler: ["resume"],
  reasoning_loop: ["free", "force"],
  reasoning_budget: ["free", "force"],
  repeated_calls: [],
  repeated_turns: [],
  announced_call: ["free"],
  missing_recipient: ["call", "call"],
  argument_decay: ["plain"],
  failover: "always-resume",
};

/** Less good text than this is not worth keeping: the model writes a call best from its start. */
const MIN_KEPT_ARGUMENTS = 256;

/** How many follow-ups a turn has had: all of them, or those for one rescue. */
export function followUpsOf({ retries }: Pick<History, "retries">, rescue?: RescueName): number {
  return retries.filter((retry) => retry.rescue && (!rescue || retry.rescue === rescue)).length;
}

/** The id of the call that the latest retry is for. A failover in the middle of mending a call is for that call still. */
export function callBeingMended({ retries }: History): number | undefined {
  return retries.findLast(({ call, rescue }) => call !== undefined || (rescue && rescue !== "failover"))?.call;
}

/** Whether the model has been asked to finish this call as it began it. */
export function isFinishing({ retries }: History, id: number): boolean {
  return retries.some(({ call, rescue }) => call === id && !rescue);
}

/** Whether the model had ended its turn in an answer, and is now only being given the chance to add a call. */
export function isAfterAnswer(history: Pick<History, "retries">): boolean {
  return followUpsOf(history, "announced_call") > 0;
}

/** The step that a fault would get now, or undefined if it gets no more. */
export function nextStep(history: History, rescue: RescueName, call?: number): Step | undefined {
  if (history.policy.off.has(rescue) || followUpsOf(history) >= history.policy.followUps) return undefined;
  // A call that had filler was valid, and is asked for only once.
  if (history.retries.some((retry) => retry.rescue === "argument_decay" && retry.call === call)) return undefined;
  const steps = STEPS[rescue];
  if (steps === "always-resume") return "resume";
  return steps[history.retries.filter((retry) => retry.rescue === rescue && retry.call === call).length];
}

/** Where a step has the model begin, for a fault of the turn as a whole. */
export function openingFor(
  step: Step,
  turn: Pick<Turn, "tools" | "toolChoice" | "answerFormat">,
  history: History,
): Opening {
  if (step === "resume") return { at: "resume" };
  const [tool, ...others] = allowedTools(turn);
  if (tool && !mustCall(turn) && step === "free") return { at: "message" };
  // Where the answer is JSON too, that may be what the model meant.
  if (tool && !mustCall(turn) && step === "call") return { at: turn.answerFormat ? "message" : "any-call" };
  if (!tool || !mustCall(turn)) return { at: "answer", isLastTry: step === "last" };
  return others.length ? { at: "any-call" } : callTo(tool, "plain", history);
}

/** Has the model write a faulty call again: from its last good text if that is long, or if the client has it. */
export function openingToMend(step: Step, tool: Tool, { is, good, fault }: Faulty, history: History): CallOpening {
  const opening = { ...callTo(tool, step === "gated" ? "gated" : "plain", history), hadArguments: true };
  const canGoOn = good?.missing || fault.rescue === "argument_decay";
  const isWorthKeeping = step === "plain" && good && canGoOn && good.text.length >= MIN_KEPT_ARGUMENTS;
  return good && (is === "streaming" || isWorthKeeping)
    ? { ...opening, begun: good.text, missing: good.missing }
    : opening;
}

function callTo(tool: Tool, grammar: CallOpening["grammar"], { retries }: History): CallOpening {
  const tries = retries.filter(({ rescue, opening }) => rescue && opening.at === "call" && opening.tool === tool);
  return { at: "call", tool, grammar, isSecondTry: tries.length % 2 === 1 };
}
