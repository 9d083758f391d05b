import { type ThinkingFields, type ThinkingMode, thinkingFields, thinkingModeOf } from "../families/thinking.ts";
import { formatOf, type Serving } from "../profile/profile.ts";
import type { EffortLevel } from "../turn/effort.ts";
import type { Turn } from "../turn/turn.ts";

export interface ThinkingChanges {
  /** A follow-up turns thinking off. */
  skipsThinking?: boolean;
  /** The scale that a refusal has named. */
  efforts?: EffortLevel[];
}

/** The fields that set a turn's thinking. */
export function thinkingFor(
  turn: Turn,
  { profile, setting }: Omit<Serving, "engine">,
  changes: ThinkingChanges = {},
): ThinkingFields {
  const { template } = formatOf(profile);
  const thinking = {
    effort: changes.skipsThinking ? "none" : turn.effort,
    isAsked: (turn.thinking ?? setting.thinking) === true,
    options: turn.extra.chat_template_kwargs,
  };
  const fields = thinkingFields(thinking, { ...template, efforts: changes.efforts ?? template.efforts });
  // A follow-up brings in no field that the client did not send, unless it is the one way to stop the thinking.
  const isUnasked = turn.effort === undefined && fields.reasoning_effort !== "none";
  return isUnasked ? { ...fields, reasoning_effort: undefined } : fields;
}

export function thinkingModeFor(turn: Turn, serving: Serving, changes?: ThinkingChanges): ThinkingMode {
  return thinkingModeOf(thinkingFor(turn, serving, changes), formatOf(serving.profile).template);
}
