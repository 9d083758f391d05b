import * as z from "zod";
import { readEffort } from "../../turn/effort.ts";
import { TurnError } from "../../turn/error.ts";
import { LIMITS } from "../../turn/limits.ts";
import type { JsonObject, Turn } from "../../turn/turn.ts";
import { withoutBillingLine } from "../billing-line.ts";
import { flag, modelName, numeric, withFewFields } from "../field-types.ts";
import { formatType, readAnswerFormat, samplingFields, schemaFormat, topLogprobs } from "../openai-fields.ts";
import { parseBody, refuseUnsupported, requestSchema } from "../parse-body.ts";
import { effortIn, fieldsAmong, readSharedFields, sharedFields } from "../shared-fields.ts";
import { chatMessage, toMessage } from "./messages.ts";
import { chatTool, customNames, readTools, toolChoice } from "./tools.ts";

const responseFormat = z.object({ type: formatType, json_schema: schemaFormat.nullish() });

const logitBias = withFewFields(z.record(z.string(), numeric()), LIMITS.mapEntries);
const sampling = { ...samplingFields, logit_bias: logitBias.optional() };

/** These go on to the origin with the unknown fields, but the proxy reads them too, so they must have their types. */
const lengthFields = { min_tokens: numeric(z.int().min(0)).optional(), ignore_eos: flag.optional() };

const chatRequest = requestSchema({
  model: modelName,
  messages: z.array(chatMessage),
  tools: z.array(chatTool).default([]),
  tool_choice: toolChoice.default("auto"),
  parallel_tool_calls: flag.default(true),
  response_format: responseFormat.optional(),
  n: numeric(z.int().min(1).max(LIMITS.choices)).default(1),
  stop: z.union([z.string(), z.array(z.string())]).default([]),
  max_tokens: numeric(z.int().min(1)).optional(),
  max_completion_tokens: numeric(z.int().min(1)).optional(),
  reasoning_effort: z.unknown().optional(),
  reasoning: z.unknown().optional(),
  thinking_token_budget: numeric(z.int().min(-1)).optional(),
  include_reasoning: flag.default(true),
  continue_final_message: flag.default(false),
  logprobs: flag.optional(),
  top_logprobs: topLogprobs,
  stream_options: z.object({ include_usage: flag.nullish() }).optional(),
  prompt_cache_key: z.string().optional(),
  ...sharedFields,
  // vLLM itself refuses a wrong value in these, on this route.
  ...lengthFields,
  ...sampling,
});

type ChatBody = z.output<typeof chatRequest>;

/** Fields whose effect a repaired reply cannot have, and why. */
const UNSUPPORTED = new Map([
  ["prompt_logprobs", "the proxy may send more than one prompt"],
  ["return_token_ids", "repairs change the tokens that it would list"],
  ["echo", "a reply holds only the assistant's turn"],
  ["use_beam_search", "the origin is always streamed"],
  ["audio", "replies are text"],
  ["web_search_options", "the proxy runs no tools of its own"],
  ["functions", "send tools instead"],
  ["function_call", "send tool_choice instead"],
]);

/** What the reply needs to know of its request. It holds nothing of the conversation. */
export interface ReplyOptions {
  model: string;
  choices: number;
  includeUsage: boolean;
  includeReasoning: boolean;
  includeLogprobs: boolean;
  /** The tools that take free text. */
  customTools: ReadonlySet<string>;
}

/** Reads the body of `POST /v1/chat/completions`. */
export function readChatRequest(input: unknown): { turn: Turn; options: ReplyOptions } {
  const body = parseBody(chatRequest, input);
  refuseUnsupported(body, UNSUPPORTED);
  const turn = toTurn(body);
  const options = {
    model: body.model,
    choices: body.n,
    includeUsage: body.stream_options?.include_usage ?? false,
    includeReasoning: body.include_reasoning,
    includeLogprobs: turn.logprobs !== undefined,
    customTools: customNames(body.tools),
  };
  return { turn, options };
}

function toTurn(body: ChatBody): Turn {
  const { response_format: format, thinking_token_budget: budget } = body;
  const shared = readSharedFields(body);
  return {
    model: body.model,
    ...readConversation(body),
    ...readTools(body.tools, body.tool_choice),
    parallelCalls: body.parallel_tool_calls,
    answerFormat: readAnswerFormat(format?.type, format?.json_schema, "response_format.json_schema.schema"),
    effort: readEffort(body.reasoning_effort ?? effortIn(body.reasoning) ?? effortIn(body.chat_template_kwargs)),
    reasoningBudget: budget === -1 ? Number.POSITIVE_INFINITY : budget,
    maxTokens: body.max_completion_tokens ?? body.max_tokens,
    stop: [body.stop].flat().filter(Boolean),
    sampling: fieldsAmong(body, sampling),
    logprobs: readLogprobs(body),
    cacheKey: body.prompt_cache_key,
    ...shared,
    extra: { ...unknownFields(body), ...fieldsAmong(body, lengthFields), ...shared.extra },
  };
}

function unknownFields(body: ChatBody): JsonObject {
  return Object.fromEntries(Object.entries(body).filter(([field]) => !Object.hasOwn(chatRequest.shape, field)));
}

function readLogprobs({ logprobs, top_logprobs: alternatives }: ChatBody): number | undefined {
  if (logprobs === false && alternatives) {
    throw new TurnError("invalid_request", "top_logprobs is set, but logprobs is false.", "top_logprobs");
  }
  return logprobs || alternatives ? alternatives : undefined;
}

function readConversation(body: ChatBody): Pick<Turn, "messages" | "prefill"> {
  const messages = withoutBillingLine(body.messages.map(toMessage));
  if (!body.continue_final_message) return { messages };
  const last = messages.pop();
  if (last?.role === "assistant") return { messages, prefill: last.content };
  const message = "continue_final_message needs an assistant message at the end of messages.";
  throw new TurnError("invalid_request", message, "continue_final_message");
}
