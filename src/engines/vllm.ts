import { isObject, type JsonObject } from "../turn/turn.ts";
import type { Engine, Post, RawWishes, RenderedPrompt } from "./engine.ts";
import { textOfTokens } from "./token-text.ts";
import { ENDING_TOKENS, FINISHES, idsIn, idsOf, logprobsOf, RUNNING_USAGE, stopTokenIds } from "./wire.ts";

/** The wording has changed three times between 0.10 and 0.35. */
const OVERFLOW = /maximum context length|context length is only|max_model_len|maximum model length/i;

export const VLLM: Engine = {
  name: "vLLM",
  recognizes: ({ owned_by }) => owned_by === "vllm",
  contextLength: ({ max_model_len }) => max_model_len,
  versionPath: "/version",
  streaming: RUNNING_USAGE,
  // Releases before 0.27 ignore it.
  streamInterval: (tokens) => ({ stream_interval: tokens }),
  finishes: new Map([...FINISHES, ["repetition", "length"]]),
  logprobsOf,
  idsOf,
  rawRequest(wishes) {
    const { grammar } = wishes;
    // No one field works on every release, and each ignores the other.
    const constraint = grammar && { guided_json: grammar, structured_outputs: { json: grammar } };
    return { path: "/v1/completions", body: { ...completionBody(wishes), ...constraint } };
  },
  keepSpecialTokens: (tokens) =>
    tokens.length ? { skip_special_tokens: false, spaces_between_special_tokens: false } : {},
  tokenize: async (post, model, prompt) =>
    idsIn(await post("/tokenize", { model, prompt, add_special_tokens: false }), "tokens"),
  render,
  continuesRendered: true,
  lacksToolParser: (message) => /--enable-auto-tool-choice|--tool-call-parser/.test(message),
  isOverflow: (message) => OVERFLOW.test(message),
  // Release 0.10 labels even a dead engine as a bad request.
  isOwnFailure: (message) => /EngineCore encountered|EngineDeadError/.test(message),
};

/** A request for the model's text exactly as it wrote it, with no grammar. */
export function completionBody(wishes: RawWishes): JsonObject {
  const { prompt, maxTokens, returnsIds, logprobs, fields } = wishes;
  return {
    ...fields,
    prompt,
    max_tokens: maxTokens,
    add_special_tokens: false,
    skip_special_tokens: false,
    spaces_between_special_tokens: false,
    include_stop_str_in_output: true,
    ...stopTokenIds(wishes),
    ...(returnsIds && { return_token_ids: true }),
    logprobs,
  };
}

async function render(post: Post, request: JsonObject): Promise<RenderedPrompt | undefined> {
  const { reasoning_effort, chat_template_kwargs: options } = request;
  const ask = (fields?: JsonObject): Promise<unknown> =>
    post("/tokenize", { ...request, ...fields, return_token_strs: true });
  // Until 0.30 this route shows the template an effort only among its options, which Mistral's tokenizer refuses.
  const withEffort = { chat_template_kwargs: { reasoning_effort, ...(isObject(options) && options) } };
  const answer = reasoning_effort === undefined ? await ask() : ((await ask(withEffort)) ?? (await ask()));
  const ids = idsIn(answer, "tokens");
  if (!ids || !isObject(answer)) return undefined;
  const spellings: unknown[] = Array.isArray(answer.token_strs) ? answer.token_strs : [];
  return { ids, ending: textOfTokens(spellings.slice(-ENDING_TOKENS).map(String)) };
}
