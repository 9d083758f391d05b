import * as z from "zod";
import { readEffort } from "../../turn/effort.ts";
import type { JsonObject, Message, Turn } from "../../turn/turn.ts";
import { formatType, readAnswerFormat, samplingFields, schemaFormat } from "../openai-fields.ts";
import { parseBody, refuseUnsupported, requestSchema } from "../parse-body.ts";
import { type InputItem, type Item, inputItem, toMessages } from "./input.ts";
import { declaredTool, Toolbox, toolChoice } from "./tools.ts";

const textFormat = z.object({ type: formatType, ...schemaFormat.shape });

const responsesRequest = requestSchema({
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
  ...samplingFields,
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
  refuseUnsupported(body, UNSUPPORTED);
  const toolbox = new Toolbox(body.tools);
  const settings = {
    model: body.model,
    ...toolbox.choose(body.tool_choice),
    parallelCalls: body.parallel_tool_calls,
    format: readAnswerFormat(body.text?.format?.type, body.text?.format, "text.format.schema"),
    effort: readEffort(body.reasoning?.effort),
    maxTokens: body.max_output_tokens,
    stop: [],
    sampling: Object.fromEntries(Object.entries(body).filter(([field]) => Object.hasOwn(samplingFields, field))),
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
