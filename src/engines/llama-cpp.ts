import { isObject, type JsonObject } from "../turn/turn.ts";
import type { Engine } from "./engine.ts";
import { ENDING_TOKENS, FINAL_USAGE, FINISHES, idsIn, tokenizedIn } from "./wire.ts";

const ENDING_CHARACTERS = 4 * ENDING_TOKENS;

export const LLAMA_CPP: Engine = {
  name: "llama.cpp",
  recognizes: ({ owned_by }) => owned_by === "llamacpp",
  contextLength: ({ meta }) => (isObject(meta) ? meta.n_ctx : undefined),
  // Timings are its only running count of tokens.
  streaming: { ...FINAL_USAGE, timings_per_token: true },
  normalizeEvent,
  finishes: FINISHES,
  // It stops at every token that the checkpoint marks as an end, and takes no other ids.
  rawRequest({ prompt, maxTokens, specialTokens, grammar, logprobs, fields }) {
    const { repetition_penalty, ...rest } = fields;
    const body = {
      ...rest,
      repeat_penalty: repetition_penalty,
      prompt,
      max_tokens: maxTokens,
      preserved_tokens: specialTokens,
      json_schema: grammar,
      // Only this gives the ids of the tokens.
      verbose: true,
      // Here 0 means none at all, not the sampled token's alone.
      ...(logprobs !== undefined && { logprobs: Math.max(1, logprobs) }),
    };
    return { path: "/v1/completions", body };
  },
  // Its chat route discards a request's `preserved_tokens`, and keeps those that it finds in the template.
  keepsSpecialTokens: {},
  tokenize: async (post, model, content) => tokenizedIn(await post("/tokenize", { model, content })),
  async render(post, request) {
    const answer = await post("/apply-template", request);
    if (!isObject(answer) || typeof answer.prompt !== "string") return undefined;
    // The template's start token is left out of this text, for the tokenizer to add.
    const tokenized = await post("/tokenize", { model: request.model, content: answer.prompt, add_special: true });
    const ids = idsIn(tokenized, "tokens");
    return ids && { ids, ending: answer.prompt.slice(-ENDING_CHARACTERS) };
  },
  continuesRendered: true,
  continuesLastMessage: true,
  hasFewSlots: true,
  parsesCalls: true,
  // Without `--jinja` it cannot render tools either, so the raw route would not help.
  lacksToolParser: () => false,
  isOverflow: (message) => /exceeds the available context|larger than the max context size/i.test(message),
};

function normalizeEvent(event: JsonObject, counted: number): void {
  const { timings, choices, __verbose: details } = event;
  if (isObject(timings) && typeof timings.prompt_n === "number" && !isObject(event.usage)) {
    const cached_tokens = typeof timings.cache_n === "number" ? Math.max(0, timings.cache_n) : 0;
    event.usage = {
      prompt_tokens: timings.prompt_n + cached_tokens,
      completion_tokens: timings.predicted_n,
      prompt_tokens_details: { cached_tokens },
    };
  }
  const choice: unknown = Array.isArray(choices) ? choices[0] : undefined;
  const ids = idsIn(details, "tokens");
  // Of a character that takes several tokens, such as 🌧, only the last id is sent.
  if (ids && isObject(choice) && isObject(details) && details.tokens_predicted === counted + ids.length) {
    choice.token_ids = ids;
  }
}
