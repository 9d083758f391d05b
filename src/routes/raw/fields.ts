// What becomes of a chat request's further fields on the raw route. They have vLLM's names, and engines translate them.
import type { Plan } from "../../turn/plan.ts";
import { isSet, type JsonObject, type Turn } from "../../turn/turn.ts";

/** These mean the same for a raw prompt. */
const FORWARDED = [
  "cache_salt",
  "priority",
  "user",
  "session_id",
  "bad_words",
  "ignore_eos",
  "length_penalty",
  "repetition_detection",
  "watermarking",
  "vllm_xargs",
  "kv_transfer_params",
  "ec_transfer_params",
];

/** A client's own grammar. It is for the answer, so it waits until the model has done its thinking. */
const GRAMMAR_FIELDS = ["structured_outputs", "guided_json", "guided_regex", "guided_choice", "guided_grammar"];

/** These act on a template, or would act on markers and reasoning too. Only the chat route can honour them. */
export const TEMPLATE_FIELDS = [
  "structural_tag",
  "allowed_token_ids",
  "stop_token_ids",
  "truncate_prompt_tokens",
  "chat_template",
  "documents",
];

/**
 * Fields of a raw request that the proxy adds, and can do without. A server that refuses what it does not know, as
 * Dynamo and TensorRT-LLM do, is asked again without those that it names.
 */
export const DISPENSABLE_FIELDS = [
  "add_special_tokens",
  "spaces_between_special_tokens",
  "include_stop_str_in_output",
  "stop_token_ids",
  "return_token_ids",
  "min_tokens",
];

export function hasOwnGrammar({ extra }: Turn): boolean {
  return GRAMMAR_FIELDS.some((field) => isSet(extra[field]));
}

/** The turn's sampling values, and those of its further fields that hold for this generation. */
export function rawFields(turn: Turn, { opening, lastLength }: Plan): JsonObject {
  const fields = [
    ...FORWARDED,
    // Once the model has written, it has had its chance to reach this many.
    ...(lastLength === undefined ? ["min_tokens"] : []),
    ...(opening.at === "answer" ? GRAMMAR_FIELDS : []),
  ];
  const given = fields.filter((field) => turn.extra[field] !== undefined);
  return { ...Object.fromEntries(given.map((field) => [field, turn.extra[field]])), ...turn.sampling };
}
