import type { RescueName } from "../turn/repairs.ts";

/** Something wrong with a turn, under the name of the rescue that may mend it. */
export interface Fault {
  rescue: RescueName;
  /** What the client is told if it cannot be mended. */
  problem: string;
}

const PROBLEMS = {
  empty_turn: "The model ended its turn with neither an answer nor a call.",
  tool_choice: "The model did not make the call that tool_choice asks for.",
  response_format: "The model did not write an answer in the format that was asked for.",
  announced_call: "The model said what it would do next, and ended its turn.",
  filler: "The model's answer decayed into filler.",
  reasoning_loop: "The model's reasoning went round in a loop.",
  reasoning_budget: "The model's reasoning passed its budget.",
};

/** The faults of a turn as a whole, as against those of one call. */
export type TurnFaultName = keyof typeof PROBLEMS;

export function turnFault(rescue: TurnFaultName): Fault {
  return { rescue, problem: PROBLEMS[rescue] };
}

/** @param problem What is wrong, as the end of a sentence that begins "The model's arguments for f". */
export function argumentsFault(tool: string, problem: string): Fault {
  return { rescue: "invalid_arguments", problem: `The model's arguments for ${tool} ${problem}` };
}

/** Whether a fault is in a call's arguments alone, so that the same call can be asked for again. */
export function isInArguments(fault: Fault | undefined): boolean {
  return fault?.rescue === "invalid_arguments" || fault?.rescue === "argument_decay";
}
