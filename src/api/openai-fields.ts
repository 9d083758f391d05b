// Request fields that Chat Completions and Responses have in common.
import * as z from "zod";
import { TurnError } from "../turn/error.ts";
import type { AnswerFormat } from "../turn/turn.ts";
import { jsonObject, word } from "./parse-body.ts";

export const samplingFields = {
  temperature: z.number().optional(),
  top_p: z.number().optional(),
  top_k: z.number().optional(),
  min_p: z.number().optional(),
  seed: z.number().optional(),
  presence_penalty: z.number().optional(),
  frequency_penalty: z.number().optional(),
  repetition_penalty: z.number().optional(),
};

export const formatType = word(["text", "json_object", "json_schema"]);

/** A `json_schema` format's own fields. Chat nests them, and Responses puts them beside the type. */
export const schemaFormat = z.object({
  name: z.string().nullish(),
  description: z.string().nullish(),
  schema: jsonObject.nullish(),
  strict: z.boolean().nullish(),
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
