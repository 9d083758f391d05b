import { parseJson } from "../repair/json-text.ts";
import { findViolation } from "../schema/violation.ts";
import type { WrittenCall } from "../turn/piece.ts";
import type { RepairName, RescueName } from "../turn/repairs.ts";
import { type AnswerFormat, allowedTools, isObject, mustCall, type Tool, type Turn } from "../turn/turn.ts";
import type { Draft, DraftMessage, Interruption } from "./draft.ts";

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

const INTERRUPTIONS = {
  reasoning_loop: "The model's reasoning went round in a loop.",
  reasoning_budget: "The model's reasoning passed its budget.",
  response_format: "The model did not write an answer in the format that was asked for.",
};

/** Decides, when a generation has ended, whether the turn is well formed. One valid call is enough. */
export function judge(turn: Turn, draft: Draft, ending: "stop" | "length" | Interruption): Verdict {
  const written = draft.messages.flatMap(({ call, isRejected }) => (call && !isRejected ? [call] : []));
  const faults = written.map((call) => faultOf(call, turn));
  const valid = written.flatMap(({ name, arguments: json }, at) =>
    json && !faults[at] ? [{ name, arguments: json }] : [],
  );
  const calls = turn.parallelCalls ? valid : valid.slice(0, 1);
  const repair = calls.length < written.length ? "call_dropped" : undefined;
  if (calls.length) return { outcome: { reason: ending === "length" ? "length" : "tool_calls", calls, repair } };
  if (ending === "length")
    return { outcome: faults.find((fault) => fault?.fallback)?.fallback ?? { reason: "length", calls, repair } };

  const stop: Outcome = { reason: "stop", calls, repair };
  if (ending === "reasoning_loop" || ending === "reasoning_budget" || ending === "response_format") {
    if (!isAnswered(turn, draft)) return { fault: { name: ending, problem: INTERRUPTIONS[ending] } };
  }
  if (ending === "filler" && draft.open) {
    const fallback = turn.format || mustCall(turn) ? undefined : { ...stop, repair: "filler" as const };
    return { fault: { name: "filler", problem: "The model's answer decayed into filler.", fallback } };
  }
  // A call that only lacks the right arguments is nearer to success than one to the wrong tool.
  const fault = faults.find((candidate) => candidate?.name === "invalid_arguments") ?? faults[0];
  if (fault && !(isAnswered(turn, draft) && fault.name !== "invalid_arguments")) return { fault };
  if (mustCall(turn))
    return { fault: { name: "tool_choice", problem: "The model did not make the call that tool_choice asks for." } };
  if (draft.answer.stops.found !== undefined) return { outcome: stop };
  if (!isAnswered(turn, draft)) return { fault: unanswered(turn, draft) };
  return turn.format ? judgeJson(draft.answer.json?.text ?? "", turn.format, stop) : { outcome: stop };
}

function faultOf({ name, declared, arguments: json }: WrittenCall, turn: Turn): Fault | undefined {
  const tool = allowedTools(turn).find((allowed) => declared && allowed.name === name);
  const shown = name.slice(0, 200) || "a tool with no name";
  if (!declared) return { name: "unknown_tool", problem: `The model called ${shown}, which is not one of the tools.` };
  if (!tool) return { name: "tool_choice", problem: `The model called ${name}, which tool_choice does not allow.` };
  if (!json)
    return { name: "invalid_arguments", tool, problem: `The model's arguments for ${name} are not a JSON object.` };
  const violation = findViolation(json, tool.parameters, tool.strict);
  if (!violation) return undefined;
  const lenient: Outcome = { reason: "tool_calls", calls: [{ name, arguments: json }], repair: "schema_mismatch" };
  const problem = `The model's arguments for ${name} break its schema at ${violation}`;
  return { name: "invalid_arguments", tool, problem, fallback: tool.strict ? undefined : lenient };
}

/** Commentary is an answer too, unless it only announced a call that came to nothing. */
function isAnswered(turn: Turn, { messages, answer }: Draft): boolean {
  if (mustCall(turn)) return false;
  if (turn.format) return Boolean(answer.json?.text);
  const isSpoken = ({ kind }: DraftMessage): boolean => kind !== "reasoning";
  return messages.some(({ kind }) => kind === "answer") || messages.findLast(isSpoken)?.kind === "commentary";
}

function unanswered(turn: Turn, { messages }: Draft): Fault {
  if (turn.format && messages.some(({ kind }) => kind === "answer" || kind === "commentary")) {
    return { name: "response_format", problem: INTERRUPTIONS.response_format };
  }
  return { name: "empty_turn", problem: "The model ended its turn with neither an answer nor a call." };
}

function judgeJson(json: string, { schema, strict }: AnswerFormat, stop: Outcome): Verdict {
  const final = (problem: string): Verdict => ({ fault: { name: "response_format", problem, isFinal: true } });
  const value = parseJson(json);
  if (value === undefined) return final("The model's answer is not valid JSON.");
  if (!schema && !isObject(value)) return final("The model's answer is not a JSON object.");
  const violation = findViolation(json, schema, strict);
  if (!violation) return { outcome: stop };
  return strict
    ? final(`The model's answer breaks its schema at ${violation}`)
    : { outcome: { ...stop, repair: "schema_mismatch" } };
}
