import * as z from "zod";
import { readEffort } from "../../turn/effort.ts";
import { TurnError } from "../../turn/error.ts";
import type { AnswerFormat, JsonObject, Message, Turn } from "../../turn/turn.ts";
import { jsonObject, parseBody, word } from "../parse-body.ts";
import { type InputItem, type Item, inputItem, toMessages } from "./input.ts";
import { declaredTool, Toolbox, toolChoice } from "./tools.ts";

const textFormat = z.object({
  type: word(["text", "json_object", "json_schema"]),
  name: z.string().nullish(),
  description: z.string().nullish(),
  schema: jsonObject.nullish(),
  strict: z.boolean().nullish(),
});

const sampling = {
  temperature: z.number().optional(),
  top_p: z.number().optional(),
  top_k: z.number().optional(),
  min_p: z.number().optional(),
  seed: z.number().optional(),
  presence_penalty: z.number().optional(),
  frequency_penalty: z.number().optional(),
  repetition_penalty: z.number().optional(),
};

const responsesRequest = z.looseObject({
  model: z.string().trim().min(1),
  input: z.union([z.string(), z.array(inputItem)]).default([]),
  instructions: z.string().optional(),
  previous_response_id: z.string().trim().optional(),
  tools: z.array(declaredTool).default([]),
  tool_choice: toolChoice.default("auto"),
  parallel_tool_calls: z.boolean().default(true),
  text: z.object({ format: textFormat.nullish() }).optional(),
  reasoning: z.object({ effort: z.unknown().optional() }).optional(),
  max_output_tokens: z.int().min(1).optional(),
  stream: z.boolean().default(false),
  store: z.boolean().default(true),
  prompt_cache_key: z.string().optional(),
  metadata: z.record(z.string(), z.union([z.string(), z.number(), z.boolean(), z.null()])).default({}),
  ...sampling,
});

type ResponsesBody = z.output<typeof responsesRequest>;

/** Fields that would change the reply if they were honoured, and why they are not. */
const UNSUPPORTED = new Map([
  ["background", "a response lasts only as long as its request"],
  ["conversation", "send previous_response_id or the whole history instead"],
  ["prompt", "the proxy has no prompt templates; send instructions instead"],
  ["top_logprobs", "repairs change the tokens that it would describe"],
]);

export interface ResponsesRequest {
  /** The turn, but for its history, which may have to be read from storage. */
  settings: Omit<Turn, "messages">;
  instructions: string | undefined;
  input: InputItem[];
  previousId: string | undefined;
  toolbox: Toolbox;
  stream: boolean;
  /** The request's fields that a response repeats. */
  echo: JsonObject;
}

/** Reads the body of `POST /v1/responses`. */
export function readResponsesRequest(sent: unknown): ResponsesRequest {
  const body = parseBody(responsesRequest, sent);
  for (const [field, reason] of UNSUPPORTED) {
    if (body[field]) throw new TurnError("unsupported_parameter", `${field} is not supported: ${reason}.`, field);
  }
  const toolbox = new Toolbox(body.tools);
  const settings = {
    model: body.model,
    ...toolbox.choose(body.tool_choice),
    parallelCalls: body.parallel_tool_calls,
    format: readFormat(body),
    effort: readEffort(body.reasoning?.effort),
    maxTokens: body.max_output_tokens,
    stop: [],
    sampling: Object.fromEntries(Object.entries(body).filter(([field]) => Object.hasOwn(sampling, field))),
    cacheKey: body.prompt_cache_key,
    store: body.store,
    extra: {},
  };
  return {
    settings,
    instructions: body.instructions,
    input: typeof body.input === "string" ? [{ type: "message", role: "user", content: body.input }] : body.input,
    previousId: body.previous_response_id || undefined,
    toolbox,
    stream: body.stream,
    echo: echoOf(body, settings),
  };
}

/** The request's turn, given every item of its conversation. */
export function toTurn({ settings, instructions, toolbox }: ResponsesRequest, items: Item[]): Turn {
  const leading: Message[] = instructions ? [{ role: "system", content: instructions }] : [];
  return { ...settings, messages: [...leading, ...toMessages(items, toolbox)] };
}

function readFormat({ text }: ResponsesBody): AnswerFormat | undefined {
  if (!text?.format || text.format.type === "text") return undefined;
  const { type, name, description, schema, strict } = text.format;
  if (type === "json_object") return { name: "answer", strict: false };
  if (!schema) {
    const param = "text.format.schema";
    throw new TurnError("invalid_request", `${param}: a json_schema format needs a schema.`, param);
  }
  return { name: name ?? "answer", description: description ?? undefined, schema, strict: strict ?? false };
}

function echoOf(body: ResponsesBody, { effort }: Pick<Turn, "effort">): JsonObject {
  return {
    model: body.model,
    instructions: body.instructions ?? null,
    previous_response_id: body.previous_response_id ?? null,
    tools: body.tools.filter(({ type }) => type !== "hosted"),
    tool_choice: body.tool_choice,
    parallel_tool_calls: body.parallel_tool_calls,
    text: { format: body.text?.format ?? { type: "text" } },
    reasoning: { effort: effort ?? null, summary: null },
    max_output_tokens: body.max_output_tokens ?? null,
    temperature: body.temperature ?? null,
    top_p: body.top_p ?? null,
    truncation: "disabled",
    metadata: body.metadata,
  };
}
