import type { Engine } from "./engine.ts";
import { UNNAMED } from "./unnamed.ts";
import { completionBody } from "./vllm.ts";
import { FINAL_USAGE } from "./wire.ts";

/**
 * Any other server with OpenAI's routes: TensorRT-LLM, LM Studio, or a gateway. Its chat route gets no field that
 * OpenAI lacks. A gateway may have any server behind it, so every server's errors are understood.
 */
export const OPENAI: Engine = {
  ...UNNAMED,
  name: "OpenAI-compatible",
  recognizes: ({ owned_by }) => Boolean(owned_by),
  contextLength: (entry) => UNNAMED.contextLength(entry) ?? entry.context_length,
  streaming: FINAL_USAGE,
  // OpenAI has no way to ask for special tokens. TensorRT-LLM takes vLLM's, but refuses vLLM's fields for a grammar.
  rawRequest(completion) {
    const { grammar: schema } = completion;
    const response_format = schema && { type: "json_schema", json_schema: { name: "output", schema } };
    return {
      path: "/v1/completions",
      body: { ...completionBody(completion), return_token_ids: undefined, response_format },
    };
  },
  keepsSpecialTokens: {},
  isOverflow: (message) =>
    UNNAMED.isOverflow(message) ||
    /context[ _]length[ _]exceeded|exceeds the context window|max_seq_len/i.test(message),
};
