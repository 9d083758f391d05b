import { TurnError } from "../turn/error.ts";
import { isObject, type JsonObject, listOf } from "../turn/turn.ts";
import type { Engine, Post, RawCompletion, RenderedPrompt } from "./engine.ts";
import { textOfTokens } from "./token-text.ts";
import { ENDING_TOKENS, FINISHES, RUNNING_USAGE, stopTokenIds, tokenizedIn } from "./wire.ts";

/** The wording has changed three times between 0.10 and 0.35. */
const OVERFLOW = /maximum context length|context length is only|max_model_len|maximum model length/i;
/** The spellings of all a prompt's tokens take more than twice the room of their ids. Past this, a round trip is cheaper. */
const MAX_SPELLED_CHARACTERS = 32_000;

/** checks/vllm/README.md has the sweep. Other parsers may lose arguments (vllm#31501). */
const GATHERED = [
  ...["hermes", "qwen3-thinking", "smollm3", "qwen-xml", "qwen3.5", "qwen3.8", "glm", "glm4.5", "glm5.2", "glm5.3"],
  ...["deepseek-v4", "kimi-k2", "kimi-k2.5", "gemma4", "minimax-m2"],
];

export const VLLM: Engine = {
  name: "vLLM",
  recognizes: ({ owned_by }) => owned_by === "vllm",
  contextLength: ({ max_model_len }) => max_model_len,
  versionPath: "/version",
  streaming: RUNNING_USAGE,
  // Releases before 0.27 ignore it.
  streamInterval: (tokens) => ({ stream_interval: tokens }),
  finishes: new Map([...FINISHES, ["repetition", "length"]]),
  rawRequest(completion) {
    const { grammar } = completion;
    // No one field works on every release, and each ignores the other.
    const constraint = grammar && { guided_json: grammar, structured_outputs: { json: grammar } };
    return { path: "/v1/completions", body: { ...completionBody(completion), ...constraint } };
  },
  keepsSpecialTokens: { skip_special_tokens: false, spaces_between_special_tokens: false },
  returnsIds: { return_token_ids: true },
  tokenize: async (post, model, prompt) =>
    tokenizedIn(await post("/tokenize", { model, prompt, add_special_tokens: false })),
  render,
  continuesRendered: true,
  parsesCalls: true,
  parserFaults: [
    // White space is trimmed off every string, so an edit loses its indent (vllm#48753).
    { from: "0.24", through: "0.25", spoils: "calls" },
    // The grammar of `response_format` forbids every call (vllm#39929).
    { through: "0.29", spoils: "calls-beside-format" },
    // A call that the answer only mentions is reported, and the answer ends there (vllm#56482).
    { through: "0.29", spoils: "calls", families: ["deepseek-v3.2", "deepseek-v4", "deepseek-v4.1"] },
    // Every value is decoded as JSON, so the string `3.10` comes as the number 3.1.
    { through: "0.35", spoils: "calls", families: ["muse"] },
  ],
  parsesGathered: { from: "0.35", formats: [...GATHERED, "magistral", "mistral"], most: 10, mistakesQuotes: true },
  // The last is how the Rust front end says it.
  lacksToolParser: (message) =>
    /--enable-auto-tool-choice|--tool-call-parser|tool parsing is (?:not available|disabled)/.test(message),
  isOverflow: (message) => OVERFLOW.test(message),
  // Release 0.10 labels even a dead engine as a bad request.
  isOwnFailure: (message) => /EngineCore encountered|EngineDeadError/.test(message),
};

/** The Rust front end has parsers of its own. */
export const VLLM_RUST: Engine = {
  ...VLLM,
  recognizes: ({ owned_by }) => owned_by === "vllm-frontend-rs",
  parsesGathered: { from: "0.36", formats: GATHERED, most: 64 },
};

/** A request for the model's text exactly as it wrote it, in the fields that all of vLLM's imitators know. */
export function plainCompletionBody(completion: RawCompletion): JsonObject {
  const { prompt, maxTokens, logprobs, fields, stopIds } = completion;
  const showsTokens = { skip_special_tokens: false, ...(stopIds && { include_stop_str_in_output: true }) };
  return { ...fields, prompt, max_tokens: maxTokens, ...showsTokens, ...stopTokenIds(completion), logprobs };
}

/** The same with vLLM's own fields. Only the ids tell a real control token from one that the model has spelled. */
export function completionBody(completion: RawCompletion): JsonObject {
  const own = { add_special_tokens: false, spaces_between_special_tokens: false, return_token_ids: true };
  return { ...plainCompletionBody(completion), ...own };
}

async function render(post: Post, request: JsonObject): Promise<RenderedPrompt | undefined> {
  const lengths = listOf(request.messages).map((message) => (isObject(message) ? String(message.content).length : 0));
  return renderAs(post, request, lengths.reduce((sum, length) => sum + length, 0) < MAX_SPELLED_CHARACTERS);
}

async function renderAs(post: Post, request: JsonObject, isSpelled: boolean): Promise<RenderedPrompt | undefined> {
  const { reasoning_effort, chat_template_kwargs: options } = request;
  const ask = (fields?: JsonObject): Promise<unknown> =>
    post("/tokenize", { ...request, ...fields, return_token_strs: isSpelled });
  // Until 0.30 this route shows the template an effort only among its options, which Mistral's tokenizer refuses.
  const withEffort = { chat_template_kwargs: { reasoning_effort, ...(isObject(options) && options) } };
  const askWithout = (error: unknown): Promise<unknown> =>
    error instanceof TurnError && error.status === 400 ? ask() : Promise.reject(error);
  const answer = await (reasoning_effort === undefined ? ask() : ask(withEffort).catch(askWithout));
  const prompt = tokenizedIn(answer);
  if (!prompt || !isObject(answer)) return undefined;
  if (Array.isArray(answer.token_strs)) {
    const spellings = answer.token_strs.slice(-ENDING_TOKENS).map(String);
    return { ...prompt, spellings, ending: textOfTokens(spellings) };
  }
  const asked = post("/detokenize", { model: request.model, tokens: prompt.ids.slice(-ENDING_TOKENS) });
  const ending = await (isSpelled ? asked : asked.catch(() => undefined));
  if (isObject(ending) && typeof ending.prompt === "string") return { ...prompt, ending: ending.prompt };
  // A gateway may pass the one route and not the other.
  return isSpelled ? undefined : renderAs(post, request, true);
}
