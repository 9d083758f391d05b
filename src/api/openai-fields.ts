// Request fields that Chat Completions and Responses have in common.
import * as z from "zod";
import { TurnError } from "../turn/error.ts";
import type { AnswerFormat } from "../turn/turn.ts";
import { flag, jsonObject, longInteger, numeric, word } from "./field-types.ts";

export const samplingFields = {
  temperature: numeric().optional(),
  top_p: numeric().optional(),
  top_k: numeric().optional(),
  min_p: numeric().optional(),
  seed: z.union([longInteger, numeric()], "expected a number").optional(),
  presence_penalty: numeric().optional(),
  frequency_penalty: numeric().optional(),
  repetition_penalty: numeric().optional(),
};

/** How many alternatives to give for each token. OpenAI and vLLM both stop at 20. */
export const topLogprobs = numeric(z.int().min(0).max(20)).default(0);

export const formatType = word(["text", "json_object", "json_schema"]);

/** A `json_schema` format's own fields. Chat nests them, and Responses puts them beside the type. */
export const schemaFormat = z.object({
  name: z.string().nullish(),
  description: z.string().nullish(),
  schema: jsonObject.nullish(),
  strict: flag.nullish(),
});

/** @param param Where the schema belongs in the request, for the error that says it is missing. */
export function readAnswerFormat(
  type: z.output<typeof formatType> | undefined,
  fields: z.output<typeof schemaFormat> | null | undefined,
  param: string,
): AnswerFormat | undefined {
  if (!type || type === "text") return undefined;
  if (type === "json_object") return { name: "answer", strict: false };
  if (!fields?.schema) throw new TurnError("invalid_request", `${param}: a json_schema format needs a schema.`, param);
  const { name, description, schema, strict } = fields;
  return { name: name ?? "answer", description: description ?? undefined, schema, strict: strict ?? false };
}
