import { isObject } from "../turn/turn.ts";
import type { Engine } from "./engine.ts";
import { ENDING_TOKENS, FINISHES, RUNNING_USAGE, stopTokenIds, tokenizedIn } from "./wire.ts";

export const SGLANG: Engine = {
  name: "SGLang",
  recognizes: ({ owned_by }) => owned_by === "sglang",
  contextLength: ({ max_model_len }) => max_model_len,
  streaming: RUNNING_USAGE,
  finishes: FINISHES,
  rawRequest(completion) {
    const { prompt, maxTokens, grammar, logprobs, fields } = completion;
    const body = {
      ...fields,
      prompt,
      max_tokens: maxTokens,
      skip_special_tokens: false,
      ...(completion.stopIds && { no_stop_trim: true }),
      ...stopTokenIds(completion),
      return_token_ids: true,
      ...(grammar && { json_schema: JSON.stringify(grammar) }),
      logprobs,
    };
    return { path: "/v1/completions", body };
  },
  keepsSpecialTokens: { skip_special_tokens: false },
  tokenize: async (post, model, prompt) =>
    tokenizedIn(await post("/tokenize", { model, prompt, add_special_tokens: false })),
  async render(post, request) {
    const prompt = tokenizedIn(await post("/tokenize", request));
    if (!prompt) return undefined;
    const tokens = prompt.ids.slice(-ENDING_TOKENS);
    const answer = await post("/detokenize", { model: request.model, tokens, skip_special_tokens: false });
    return isObject(answer) && typeof answer.text === "string" ? { ...prompt, ending: answer.text } : undefined;
  },
  continuesRendered: true,
  // With no parser it takes the request, and leaves the calls in the content.
  parsesCalls: false,
  lacksToolParser: () => false,
  isOverflow: (message) => /model's (maximum )?context length|the maximum allowed length/i.test(message),
};
