import type { Ask } from "./script.ts";

/** One step of a generation: a chat `delta`, or a completion's `text`. */
export interface Step {
  delta?: Record<string, unknown>;
  text?: string;
  token_ids?: number[];
  /** How many tokens it stands for; 1 by default. */
  tokens?: number;
}

const ID = "cmpl-5b0c7a1e9d2f4c68a3e1b7d94f06c2aa";

/**
 * Prints each step as vLLM's event, with usage as far as the request asked for it. The last step's text also ends the
 * stream. Each is printed only when it is taken, so that a long reply does not pause the other streams of a benchmark.
 */
export function* printEvents(
  steps: Step[],
  finish: string,
  { body, promptTokens }: Ask,
  cached?: number,
): Generator<string> {
  const object = body.messages ? "chat.completion.chunk" : "text_completion";
  const event = (choices: object[], usage?: object): string =>
    `data: ${JSON.stringify({ id: ID, object, created: 1_760_000_000, model: body.model, choices, usage })}\n\n`;
  const { include_usage, continuous_usage_stats } = body.stream_options ?? {};

  let output = 0;
  for (const [position, step] of steps.entries()) {
    output += step.tokens ?? 1;
    const usage = {
      prompt_tokens: promptTokens,
      total_tokens: promptTokens + output,
      completion_tokens: output,
      prompt_tokens_details: cached === undefined ? undefined : { cached_tokens: cached },
    };
    const isLast = position === steps.length - 1;
    const ending = isLast ? `${include_usage ? event([], usage) : ""}data: [DONE]\n\n` : "";
    const soFar = include_usage && continuous_usage_stats ? usage : undefined;
    yield event([choiceOf(step, isLast ? finish : null)], soFar) + ending;
  }
}

function choiceOf({ delta, text, token_ids: ids }: Step, finish_reason: string | null): object {
  const token_ids = ids ?? null;
  if (delta) return { index: 0, delta, logprobs: null, finish_reason, token_ids };
  return { index: 0, text, logprobs: null, finish_reason, stop_reason: null, prompt_token_ids: null, token_ids };
}
