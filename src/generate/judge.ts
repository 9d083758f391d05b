import { parseJson } from "../repair/json-text.ts";
import { findViolation } from "../schema/violation.ts";
import type { WrittenCall } from "../turn/piece.ts";
import type { RepairName, RescueName } from "../turn/repairs.ts";
import { type AnswerFormat, allowedTools, isObject, mustCall, type Tool, type Turn } from "../turn/turn.ts";
import type { Draft, Interruption } from "./draft.ts";

/** A turn that is fit to deliver. */
export interface Outcome {
  reason: "stop" | "tool_calls" | "length";
  calls: { name: string; arguments: string }[];
  repair?: RepairName;
}

/** What is wrong with a turn so far. */
export interface Fault {
  name: RescueName;
  /** What the client is told if it cannot be mended. */
  problem: string;
  tool?: Tool;
  /** What to deliver instead of that error. */
  fallback?: Outcome;
  /** Asking again cannot help, because the client already has the faulty text. */
  isFinal?: boolean;
}

export type Verdict = { outcome: Outcome } | { fault: Fault };

const PROBLEMS = {
  empty_turn: "The model ended its turn with neither an answer nor a call.",
  tool_choice: "The model did not make the call that tool_choice asks for.",
  response_format: "The model did not write an answer in the format that was asked for.",
  filler: "The model's answer decayed into filler.",
  reasoning_loop: "The model's reasoning went round in a loop.",
  reasoning_budget: "The model's reasoning passed its budget.",
};

/**
 * Decides, when a generation has ended, whether the turn is well formed. In this order: one valid call is enough;
 * a turn that the limit cut is over; a call that can be mended is worth it; and otherwise there must be an answer.
 */
export function judge(turn: Turn, draft: Draft, ending: "stop" | "length" | Interruption): Verdict {
  const { calls, faults, repair } = sortCalls(turn, draft);
  if (calls.length) return { outcome: { reason: ending === "length" ? "length" : "tool_calls", calls, repair } };
  const mendable = faults.find(({ name }) => name === "invalid_arguments");
  if (ending === "length") return { outcome: { calls, repair, ...mendable?.fallback, reason: "length" } };
  if (mendable) return { fault: mendable };

  const stop: Outcome = { reason: "stop", calls, repair };
  if (ending === "filler" && draft.open) {
    const fallback: Outcome | undefined = turn.format || mustCall(turn) ? undefined : { ...stop, repair: "filler" };
    return { fault: { name: "filler", problem: PROBLEMS.filler, fallback } };
  }
  if (draft.answer.stops.found !== undefined && !mustCall(turn)) return { outcome: stop };
  if (!isAnswered(turn, draft)) return { fault: faults[0] ?? whyUnanswered(turn, draft, ending) };
  return turn.format ? judgeJson(draft.answer.json?.text ?? "", turn.format, stop) : { outcome: stop };
}

/** The calls that can be delivered, and what is wrong with the others. */
function sortCalls(turn: Turn, { messages }: Draft): Pick<Outcome, "calls" | "repair"> & { faults: Fault[] } {
  const checked = messages.flatMap(({ call, isRejected }) => (call && !isRejected ? [checkCall(call, turn)] : []));
  const calls = checked.filter((result) => "arguments" in result).slice(0, turn.parallelCalls ? undefined : 1);
  const faults = checked.filter((result) => "problem" in result);
  return { calls, faults, repair: calls.length < checked.length ? "call_dropped" : undefined };
}

function checkCall({ name, declared, arguments: json }: WrittenCall, turn: Turn): Outcome["calls"][number] | Fault {
  if (!declared) {
    const shown = name.slice(0, 200) || "a tool with no name";
    return { name: "unknown_tool", problem: `The model called ${shown}, which is not one of the tools.` };
  }
  const tool = allowedTools(turn).find((allowed) => allowed.name === name);
  if (!tool) return { name: "tool_choice", problem: `The model called ${name}, which tool_choice does not allow.` };
  const subject = `The model's arguments for ${name}`;
  if (!json) return { name: "invalid_arguments", tool, problem: `${subject} are not a JSON object.` };

  const call = { name, arguments: json };
  const violation = findViolation(json, tool.parameters, tool.strict);
  if (!violation) return call;
  const fallback: Outcome | undefined = tool.strict
    ? undefined
    : { reason: "tool_calls", calls: [call], repair: "schema_mismatch" };
  return { name: "invalid_arguments", tool, problem: `${subject} break its schema at ${violation}`, fallback };
}

/** Commentary is an answer too, unless it only announced a call that came to nothing. */
function isAnswered(turn: Turn, { messages, answer }: Draft): boolean {
  if (mustCall(turn)) return false;
  if (turn.format) return Boolean(answer.json?.text);
  const lastSpoken = messages.findLast(({ kind }) => kind !== "reasoning");
  return lastSpoken?.kind === "commentary" || messages.some(({ kind }) => kind === "answer");
}

function whyUnanswered(turn: Turn, { messages }: Draft, ending: "stop" | Interruption): Fault {
  const named = (name: keyof typeof PROBLEMS): Fault => ({ name, problem: PROBLEMS[name] });
  if (ending !== "stop" && ending !== "complete" && ending !== "filler") return named(ending);
  if (mustCall(turn)) return named("tool_choice");
  const hasProse = messages.some(({ kind }) => kind === "answer" || kind === "commentary");
  return named(turn.format && hasProse ? "response_format" : "empty_turn");
}

function judgeJson(json: string, { schema, strict }: AnswerFormat, stop: Outcome): Verdict {
  const final = (problem: string): Verdict => ({ fault: { name: "response_format", problem, isFinal: true } });
  const value = parseJson(json);
  if (value === undefined) return final("The model's answer is not valid JSON.");
  if (!schema && !isObject(value)) return final("The model's answer is not a JSON object.");
  const violation = findViolation(json, schema, strict);
  if (!violation) return { outcome: stop };
  if (strict) return final(`The model's answer breaks its schema at ${violation}`);
  return { outcome: { ...stop, repair: "schema_mismatch" } };
}
