/** Faults that are mended by hanging up on the origin, asking it again, or telling the model. An operator can turn each one off. */
export const RESCUES = [
  "empty_turn",
  "unknown_tool",
  "tool_choice",
  "invalid_arguments",
  "response_format",
  "filler",
  "reasoning_loop",
  "reasoning_budget",
  "repeated_calls",
  "repeated_turns",
  "announced_call",
  "missing_recipient",
  "argument_decay",
  "failover",
] as const;

export type RescueName = (typeof RESCUES)[number];

/** Repairs that change a call's values, though not what they mean. An operator can turn each one off. */
export const OPTIONAL_REPAIRS = ["argument_type", "null_argument"] as const;

export type OptionalRepairName = (typeof OPTIONAL_REPAIRS)[number];

/** Faults that are mended in place, as the reply streams. */
export const REPAIRS = [
  ...OPTIONAL_REPAIRS,
  "call_token_missing",
  "malformed_header",
  "constrain_as_recipient",
  "call_channel",
  "unchanneled_text",
  "stray_text",
  "stray_token",
  "text_after_end",
  "tool_name",
  "argument_syntax",
  "call_cut",
  "call_dropped",
  "wrapped_arguments",
  "schema_mismatch",
  "schema_unchecked",
  "invisible_characters",
  "think_tags",
  "leaked_call",
  "leaked_harmony",
  "forced_json",
  "text_around_json",
] as const;

/** Every name that `harmony_edge.repairs` can hold. docs/rescues.md explains each. */
export type RepairName = (typeof REPAIRS)[number] | RescueName;

/** How far the operator lets a turn be rescued. */
export interface RescuePolicy {
  off: ReadonlySet<RescueName | OptionalRepairName>;
  /** The most times that one turn may be asked to go on. */
  followUps: number;
  /** After so many stale steps in a row, a turn that only repeats earlier calls is an error. */
  repeatedTurns?: number;
}
