import type { TemplateRules } from "../../formats/template-rules.ts";
import { type EffortLevel, nearestEffort, type RequestedEffort } from "../../turn/effort.ts";
import { isObject, type JsonObject } from "../../turn/turn.ts";

/** How much a model is to think. */
export interface Thinking {
  effort: RequestedEffort | undefined;
  /** The operator wants thinking on where the request does not say. */
  isOnByDefault: boolean;
  /** The client's own `chat_template_kwargs`. */
  options: unknown;
}

/** The fields of a chat request that set thinking, in one template's own words. */
export interface ThinkingFields {
  reasoning_effort?: RequestedEffort;
  chat_template_kwargs?: JsonObject;
}

export function thinkingFields({ effort, isOnByDefault, options }: Thinking, rules: TemplateRules): ThinkingFields {
  const own = isObject(options) ? options : undefined;
  const { off, on } = rules.thinkingSwitch ?? {};
  const level = effort === undefined ? undefined : effortOnScale(effort, rules);
  const merged =
    effort === "none" ? { ...own, ...off } : { ...((effort !== undefined || isOnByDefault) && on), ...own };
  // An effort among the options goes straight to the template, so it must be on the scale too.
  if ("reasoning_effort" in merged && (rules.efforts || rules.effortNumbers)) merged.reasoning_effort = level;
  return { reasoning_effort: level, chat_template_kwargs: Object.keys(merged).length ? merged : undefined };
}

/** Whether these fields turn thinking off. */
export function turnsThinkingOff(fields: ThinkingFields, { thinkingSwitch }: TemplateRules): boolean {
  const isOff = ([key, value]: [string, unknown]): boolean => fields.chat_template_kwargs?.[key] === value;
  return fields.reasoning_effort === "none" || Object.entries(thinkingSwitch?.off ?? {}).some(isOff);
}

function effortOnScale(
  effort: RequestedEffort,
  { efforts, effortNumbers }: TemplateRules,
): RequestedEffort | undefined {
  if (effortNumbers) {
    if (typeof effort === "number") return effort;
    const level = nearestEffort(effort, Object.keys(effortNumbers) as EffortLevel[]);
    return level && effortNumbers[level];
  }
  if (efforts) return nearestEffort(effort, efforts);
  // vLLM took `none` only from March 2026, and the switch says the same.
  return effort === "none" ? "low" : effort;
}
