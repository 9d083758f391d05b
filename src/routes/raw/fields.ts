// What becomes of a chat request's further fields on the raw route. They have vLLM's names, and engines translate them.
import type { Plan } from "../../turn/plan.ts";
import { isSet, type JsonObject, type Turn } from "../../turn/turn.ts";

/** These mean the same for a raw prompt. */
const FORWARDED = ["cache_salt", "priority", "user", "bad_words", "ignore_eos"];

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
