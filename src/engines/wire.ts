import type { Logprob, SampledToken } from "../turn/events.ts";
import { isObject, type JsonObject, listOf } from "../turn/turn.ts";
import type { FinishReason, RawCompletion, Tokenized } from "./engine.ts";

/** How many of a prompt's last tokens are turned back into text. */
export const ENDING_TOKENS = 1024;

/** OpenAI's finish reasons, and `eos_token`, which Hugging Face's servers give for a model that ended its turn. */
export const FINISHES: ReadonlyMap<unknown, FinishReason> = new Map([
  ["stop", "stop"],
  ["tool_calls", "stop"],
  ["function_call", "stop"],
  ["eos_token", "stop"],
  ["length", "length"],
  ["content_filter", "content_filter"],
]);

/** Usage comes once, after the last token. */
export const FINAL_USAGE = { stream: true, stream_options: { include_usage: true } };
/** Usage comes with every event, so it is known even after hanging up. */
export const RUNNING_USAGE = { stream: true, stream_options: { include_usage: true, continuous_usage_stats: true } };

/** A member of a server's answer, if it is a list of token ids. */
export function idsIn(answer: unknown, key: string): number[] | undefined {
  const ids = isObject(answer) ? answer[key] : undefined;
  return Array.isArray(ids) && ids.every(Number.isInteger) ? ids : undefined;
}

/** The answer of a `/tokenize` route. */
export function tokenizedIn(answer: unknown): Tokenized | undefined {
  const ids = idsIn(answer, "tokens");
  const length = isObject(answer) ? answer.max_model_len : undefined;
  return ids && { ids, contextLength: typeof length === "number" && length > 0 ? length : undefined };
}

/** `stop_token_ids`: those that the format needs, and any that the client sent. */
export function stopTokenIds({ stopIds = [], fields }: RawCompletion): JsonObject {
  const ids = new Set([...stopIds, ...listOf(fields.stop_token_ids)]);
  return ids.size ? { stop_token_ids: [...ids] } : {};
}

/** Reads both of OpenAI's shapes: the chat route's entry for each token, and the completions route's parallel lists. */
export function logprobsOf({ logprobs }: JsonObject): SampledToken[] {
  if (!isObject(logprobs)) return [];
  if (Array.isArray(logprobs.content)) {
    return logprobs.content.filter(isObject).map((entry) => ({
      ...logprobOf(entry),
      top_logprobs: listOf(entry.top_logprobs).filter(isObject).map(logprobOf),
    }));
  }
  return listOf(logprobs.tokens).map((token, index) => {
    const top = listOf(logprobs.top_logprobs)[index];
    const alternatives = Object.entries(isObject(top) ? top : {});
    return {
      ...logprobOf({ token, logprob: listOf(logprobs.token_logprobs)[index] }),
      top_logprobs: alternatives
        .map(([token, logprob]) => logprobOf({ token, logprob }))
        .sort((a, b) => b.logprob - a.logprob),
    };
  });
}

/** What OpenAI gives for a token too unlikely to measure. */
const LEAST_LOGPROB = -9999;
const encoder = new TextEncoder();

function logprobOf({ token, logprob, bytes }: JsonObject): Logprob {
  const text = typeof token === "string" ? token : "";
  return {
    token: text,
    logprob: typeof logprob === "number" ? logprob : LEAST_LOGPROB,
    bytes: Array.isArray(bytes) ? bytes : [...encoder.encode(text)],
  };
}
