import * as z from "zod";
import { readEffort } from "../../turn/effort.ts";
import { TurnError } from "../../turn/error.ts";
import { LIMITS } from "../../turn/limits.ts";
import { isObject, type JsonObject, type Tool, type Turn } from "../../turn/turn.ts";
import { formatType, readAnswerFormat, samplingFields, schemaFormat } from "../openai-fields.ts";
import { jsonObject, parseBody, refuseUnsupported, requestSchema, word } from "../parse-body.ts";
import { chatMessage, toMessage } from "./messages.ts";

const named = z.object({ function: z.object({ name: z.string().trim() }) });

const tool = z.object({
  type: word(["function"]).nullish(),
  function: z.object({
    name: z.string().trim(),
    description: z.string().nullish(),
    parameters: jsonObject.nullish(),
    strict: z.boolean().nullish(),
  }),
});

const toolChoice = z.union([
  word(["auto", "none", "required"]),
  named,
  z.object({ allowed_tools: z.object({ mode: word(["auto", "required"]), tools: z.array(named) }) }),
]);

const responseFormat = z.object({ type: formatType, json_schema: schemaFormat.nullish() });

const sampling = { ...samplingFields, logit_bias: z.record(z.string(), z.number()).optional() };

const chatRequest = requestSchema({
  model: z.string().trim().min(1),
  messages: z.array(chatMessage),
  tools: z.array(tool).default([]),
  tool_choice: toolChoice.default("auto"),
  parallel_tool_calls: z.boolean().default(true),
  response_format: responseFormat.optional(),
  n: z.int().min(1).max(LIMITS.choices).default(1),
  stop: z.union([z.string(), z.array(z.string())]).default([]),
  max_tokens: z.int().min(1).optional(),
  max_completion_tokens: z.int().min(1).optional(),
  reasoning_effort: z.unknown().optional(),
  reasoning: z.unknown().optional(),
  thinking_token_budget: z.int().min(-1).optional(),
  include_reasoning: z.boolean().default(true),
  continue_final_message: z.boolean().default(false),
  stream: z.boolean().default(false),
  stream_options: z.object({ include_usage: z.boolean().nullish() }).optional(),
  prompt_cache_key: z.string().optional(),
  store: z.boolean().default(true),
  ...sampling,
});

type ChatBody = z.output<typeof chatRequest>;

/** Fields whose effect a repaired reply cannot have, and why. */
const UNSUPPORTED = new Map([
  ["logprobs", "repairs change the tokens that it would describe"],
  ["top_logprobs", "repairs change the tokens that it would describe"],
  ["prompt_logprobs", "the proxy may send more than one prompt"],
  ["return_token_ids", "repairs change the tokens that it would list"],
  ["echo", "a reply holds only the assistant's turn"],
  ["use_beam_search", "the origin is always streamed"],
  ["audio", "replies are text"],
  ["web_search_options", "the proxy runs no tools of its own"],
  ["functions", "send tools instead"],
  ["function_call", "send tool_choice instead"],
]);

export interface ChatRequest {
  turn: Turn;
  choices: number;
  stream: boolean;
  includeUsage: boolean;
  includeReasoning: boolean;
}

/** Reads the body of `POST /v1/chat/completions`. */
export function readChatRequest(input: unknown): ChatRequest {
  const body = parseBody(chatRequest, input);
  refuseUnsupported(body, UNSUPPORTED);
  return {
    turn: toTurn(body),
    choices: body.n,
    stream: body.stream,
    includeUsage: body.stream_options?.include_usage ?? false,
    includeReasoning: body.include_reasoning,
  };
}

function toTurn(body: ChatBody): Turn {
  const fields = Object.entries(body);
  const { response_format: format, thinking_token_budget: budget } = body;
  return {
    model: body.model,
    ...readConversation(body),
    ...readTools(body),
    parallelCalls: body.parallel_tool_calls,
    format: readAnswerFormat(format?.type, format?.json_schema, "response_format.json_schema.schema"),
    effort: readEffort(body.reasoning_effort ?? effortIn(body.reasoning) ?? effortIn(body.chat_template_kwargs)),
    reasoningBudget: budget === -1 ? Number.POSITIVE_INFINITY : budget,
    maxTokens: body.max_completion_tokens ?? body.max_tokens,
    stop: [body.stop].flat().filter(Boolean),
    sampling: Object.fromEntries(fields.filter(([field]) => Object.hasOwn(sampling, field))),
    cacheKey: body.prompt_cache_key,
    store: body.store,
    extra: Object.fromEntries(fields.filter(([field]) => !Object.hasOwn(chatRequest.shape, field))) as JsonObject,
  };
}

function effortIn(options: unknown): unknown {
  return isObject(options) ? (options.effort ?? options.reasoning_effort) : undefined;
}

function readConversation(body: ChatBody): Pick<Turn, "messages" | "prefill"> {
  const messages = body.messages.map(toMessage);
  if (!body.continue_final_message) return { messages };
  const last = messages.pop();
  if (last?.role === "assistant") return { messages, prefill: last.content };
  const message = "continue_final_message needs an assistant message at the end of messages.";
  throw new TurnError("invalid_request", message, "continue_final_message");
}

function readTools({ tools: declared, tool_choice: choice }: ChatBody): Pick<Turn, "tools" | "toolChoice"> {
  const tools = declared.map(
    ({ function: { name, description, parameters, strict } }): Tool => ({
      name,
      description: description ?? undefined,
      parameters: parameters ?? undefined,
      strict: strict ?? false,
    }),
  );
  if (typeof choice === "string") return { tools, toolChoice: choice };
  if ("function" in choice) return { tools, toolChoice: { name: choice.function.name } };
  const allowed = new Set(choice.allowed_tools.tools.map((entry) => entry.function.name));
  return { tools: tools.filter(({ name }) => allowed.has(name)), toolChoice: choice.allowed_tools.mode };
}
