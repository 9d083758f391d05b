import type { ErrorCode } from "../turn/error.ts";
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

/** The request's own faults. One side meets them at the origin and the other before it, so neither side counts them. */
const REFUSALS: ErrorCode[] = [
  "invalid_request",
  "unsupported_parameter",
  "limit_exceeded",
  "context_length_exceeded",
  "request_too_large",
];
/** These say nothing against a reply that the proxy would have done better with. */
const NO_FAULTS: RepairName[] = ["repeated_turns", "reasoning_budget", "schema_unchecked", "call_cut"];

export function isRefused({ outcome }: TurnFacts): boolean {
  return REFUSALS.some((code) => code === outcome);
}

/** Whether the client got an error, or a reply with a fault in it. */
export function isSpoiled(facts: TurnFacts): boolean {
  const faults = facts.would_repair ?? facts.repairs.filter((name) => name === "schema_mismatch");
  return resultOf(facts) === "failed" || faults.some((name) => !NO_FAULTS.includes(name));
}
