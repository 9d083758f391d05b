// What an entry of `MODELS` does to a turn.

import type { Model } from "../origin/find-model.ts";
import type { ModelSetting } from "../origin/origin.ts";
import { OPTIONAL_REPAIRS, RESCUES, type RescuePolicy } from "../turn/repairs.ts";
import { type Tool, type Turn, wantsNoThought } from "../turn/turn.ts";

/** A model that cannot be told not to think is made to move on while there is still room for its answer. */
const UNWANTED_THOUGHT = { reasoningBudget: { share: 0.25 } };

/** A turn with its model's defaults wherever the request names nothing, and within the model's cap on output. */
export function withDefaults(turn: Turn, { setting, format }: Model): Turn {
  const limits = [turn.maxTokens, setting.maxTokens].filter((limit) => limit !== undefined);
  const maxTokens = limits.length ? Math.min(...limits) : undefined;
  const effort =
    turn.effort ??
    format.ownPrompt?.effortIn(turn.messages) ??
    defaultEffort(turn, setting, format.template.thinkingSwitch?.off);
  const isUnwanted = wantsNoThought({ thinking: turn.thinking, effort });
  return {
    ...turn,
    maxTokens,
    effort,
    sampling: { ...setting.sampling, ...turn.sampling },
    reasoningBudget: turn.reasoningBudget ?? budgetOf(isUnwanted ? UNWANTED_THOUGHT : setting, maxTokens),
  };
}

/** The operator's rescues, less those that the model's entry or the request turns off. */
export function policyFor(
  { extra }: Turn,
  { repairs, rescuesOff = [] }: ModelSetting,
  policy: RescuePolicy,
): RescuePolicy {
  // Under `ignore_eos` a model writes on in nonsense, and a load test wants every token of it.
  const mendsNothing = repairs === false || Boolean(extra.ignore_eos);
  const off = mendsNothing ? [...RESCUES.filter((name) => name !== "failover"), ...OPTIONAL_REPAIRS] : [];
  return off.length || rescuesOff.length ? { ...policy, off: new Set([...policy.off, ...off, ...rescuesOff]) } : policy;
}

/** Whether a long call to this tool goes out as it is written. Some clients send Anthropic's eager flags unasked. */
export function streamsCallsTo(
  { isEager }: Tool,
  { isStreamed, streamsCalls }: Turn,
  { toolStream }: ModelSetting,
): boolean {
  return Boolean(isStreamed) && (streamsCalls ?? (toolStream === true || (toolStream === "eager" && Boolean(isEager))));
}

/** A request that sets the template's own switch has said how much to think. */
function defaultEffort(turn: Turn, { effort, thinking }: ModelSetting, switches: object = {}): Turn["effort"] {
  const options = Object(turn.extra.chat_template_kwargs);
  if (Object.keys(switches).some((key) => key in options)) return undefined;
  if ((turn.thinking ?? thinking) === false) return "none";
  return turn.thinking && effort === "none" ? undefined : effort;
}

/** A share is of the client's limit, so without a limit there is no budget. */
function budgetOf({ reasoningBudget: budget }: ModelSetting, maxTokens: number | undefined): number | undefined {
  if (typeof budget !== "object") return budget;
  return maxTokens === undefined ? undefined : Math.floor(budget.share * maxTokens);
}
