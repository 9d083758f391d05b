// A reply is `{ reasoning, text, args }`, each a list of tokens. This writes one as vLLM streams it.
import { TOOL_NAME } from "./workload.mjs";

const NEXT = ["<|end|>", "<|start|>", "assistant"];
const CALL_HEADER = ["commentary", " to", "=", "functions", `.${TOOL_NAME}`, " ", "<|constrain|>", "json"];

/** The steps of a reply on the completions route. `token` is set on those that the client is to see. */
export function harmonySteps({ reasoning, text, args }) {
  const markup = (pieces) => pieces.map((piece) => ({ fields: { text: piece } }));
  const message = (header, tokens, ending) => [
    ...markup(["<|channel|>", ...header, "<|message|>"]),
    ...tokens.map((token) => ({ fields: { text: token }, token })),
    ...markup(ending),
  ];
  const last = args.length ? message(CALL_HEADER, args, ["<|call|>"]) : message(["final"], text, ["<|return|>"]);
  return [...message(["analysis"], reasoning, NEXT), ...last];
}

/** The same on the chat route. */
export function chatSteps({ reasoning, text, args }) {
  const step = (delta, token) => ({ fields: { delta }, token });
  const opening = { index: 0, id: "chatcmpl-tool-1", type: "function", function: { name: TOOL_NAME, arguments: "" } };
  return [
    step({ role: "assistant", content: "" }),
    ...reasoning.map((token) => step({ reasoning: token }, token)),
    ...text.map((token) => step({ content: token }, token)),
    ...(args.length ? [step({ tool_calls: [opening] })] : []),
    ...args.map((token) => step({ tool_calls: [{ index: 0, function: { arguments: token } }] }, token)),
    step({ content: "" }),
  ];
}

/**
 * Gives each step its event as `data`. Usage is in it only as far as the request asked. Each is printed when it is due:
 * printing a whole reply at once would pause every other stream, and be taken for the proxy's delay.
 */
export function* withEvents(steps, { body, promptTokens: input }) {
  const object = body.messages ? "chat.completion.chunk" : "text_completion";
  const id = "cmpl-5b0c7a1e9d2f4c68a3e1b7d94f06c2aa";
  const event = (choices, usage) =>
    `data: ${JSON.stringify({ id, object, created: 1_760_000_000, model: body.model, choices, usage })}\n\n`;
  const usage = (output) => ({ prompt_tokens: input, total_tokens: input + output, completion_tokens: output });
  const { include_usage, continuous_usage_stats } = body.stream_options ?? {};
  const choiceOf = body.messages ? chatChoice : completionChoice;
  const finish = steps.some(({ fields }) => fields.delta?.tool_calls) ? "tool_calls" : "stop";

  let output = 0;
  for (const [at, { fields, token }] of steps.entries()) {
    if (!fields.delta?.role) output++;
    const isLast = at === steps.length - 1;
    const soFar = include_usage && continuous_usage_stats ? usage(output) : undefined;
    let data = event([choiceOf(fields, isLast ? finish : null)], soFar);
    if (isLast) data += `${include_usage ? event([], usage(output)) : ""}data: [DONE]\n\n`;
    yield { at, token, data };
  }
}

function chatChoice({ delta }, finish_reason) {
  return { index: 0, delta, logprobs: null, finish_reason, token_ids: null };
}

function completionChoice({ text }, finish_reason) {
  return { index: 0, text, logprobs: null, finish_reason, stop_reason: null, prompt_token_ids: null, token_ids: null };
}
