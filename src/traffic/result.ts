import { RESCUES, type RepairName } from "../turn/repairs.ts";
import type { TurnFacts } from "./log-lines.ts";

/** How a turn went. An observed turn is `mended` or `rescued` if it would have been. */
export const RESULTS = ["clean", "mended", "rescued", "failed"] as const;
export type Result = (typeof RESULTS)[number];

const FINISHES = ["stop", "tool_calls", "length", "content_filter"];

export function isRescue(name: RepairName): boolean {
  return RESCUES.some((rescue) => rescue === name);
}

export function hasFinished({ outcome }: Pick<TurnFacts, "outcome">): boolean {
  return FINISHES.includes(outcome);
}

/** Undefined if the client left, and so never learnt how the turn would have gone. */
export function resultOf(facts: TurnFacts): Result | undefined {
  if (facts.outcome === "client_left") return undefined;
  if (!hasFinished(facts) || facts.would_fail === "broken_turn") return "failed";
  const names = facts.would_repair ?? facts.repairs;
  if (names.some(isRescue)) return "rescued";
  return names.length ? "mended" : "clean";
}
