import { type EffortLevel, levelNamed, nearestEffort, type RequestedEffort } from "../turn/effort.ts";
import { isObject, type JsonObject } from "../turn/turn.ts";
import type { TemplateRules } from "./description.ts";

/** How much a model is to think. */
export interface Thinking {
  effort: RequestedEffort | undefined;
  /** The request or the operator asks for thinking, whether or not there is an effort. */
  isAsked: boolean;
  /** The client's own `chat_template_kwargs`. */
  options: unknown;
}

/** The fields of a chat request that set thinking, in one template's own words. */
export interface ThinkingFields {
  reasoning_effort?: EffortLevel;
  chat_template_kwargs?: JsonObject;
}

export function thinkingFields({ effort, isAsked, options }: Thinking, rules: TemplateRules): ThinkingFields {
  const { off, on, isGuess } = rules.thinkingSwitch ?? {};
  const own = isObject(options) ? { ...options } : {};
  // vLLM takes only words as `reasoning_effort`, so a number can reach a template only among its options.
  const level = effort === undefined || typeof effort === "number" ? undefined : effortOnScale(effort, rules);
  if (typeof effort === "number") own.reasoning_effort ??= effort;
  else if (rules.efforts && levelNamed(String(own.reasoning_effort))) own.reasoning_effort = level;
  const isOn = isAsked || (effort !== undefined && !isGuess);
  // Where the switch is itself an effort, as Hy3's is, one that was asked for takes its place.
  const turnsOn = isOn && !(level && on?.reasoning_effort);
  const merged = effort === "none" ? { ...own, ...off } : { ...(turnsOn && on), ...own };
  // An effort among the options is the template's own word for it, such as `no_think`, and must not be overruled.
  const isInOptions = merged.reasoning_effort !== undefined && merged.reasoning_effort !== level;
  return {
    reasoning_effort: isInOptions ? undefined : level,
    chat_template_kwargs: Object.keys(merged).length ? merged : undefined,
  };
}

/** Whether a request turns thinking off or on, or leaves that to the template. */
export type ThinkingMode = "default" | "on" | "off";

export function thinkingModeOf(fields: ThinkingFields, { thinkingSwitch }: TemplateRules): ThinkingMode {
  const options = fields.chat_template_kwargs ?? {};
  const off = Object.entries(thinkingSwitch?.off ?? {});
  if (fields.reasoning_effort === "none" || off.some(([key, value]) => options[key] === value)) return "off";
  return fields.reasoning_effort !== undefined || off.some(([key]) => key in options) ? "on" : "default";
}

function effortOnScale(effort: EffortLevel, { efforts }: TemplateRules): EffortLevel | undefined {
  if (efforts) return nearestEffort(effort, efforts);
  // vLLM took `none` only from March 2026, and the switch says the same.
  return effort === "none" ? "low" : effort;
}

/** The options by which templates are asked to print all past thoughts, each with the value that asks for it. */
export const THOUGHT_SWITCHES: Readonly<Record<string, boolean>> = {
  preserve_thinking: true,
  preserved_thinking: true,
  keep_past_thinking: true,
  clear_thinking: false,
  drop_thinking: false,
  truncate_history_thinking: false,
};
