import * as z from "zod";
import { readEffort } from "../../turn/effort.ts";
import { mustCall, type Turn } from "../../turn/turn.ts";
import { withoutBillingLine } from "../billing-line.ts";
import { jsonObject, modelName, numeric, word } from "../field-types.ts";
import { parseBody, refuseUnsupported, requestSchema } from "../parse-body.ts";
import type { ReasoningTokens } from "../reasoning-token.ts";
import { effortIn, readSharedFields, sharedFields } from "../shared-fields.ts";
import { withLeftOutNote } from "../tools-left-out.ts";
import { sentMessage, textContent, toMessages } from "./history.ts";
import { declaredTool, RequestTools, toolChoice } from "./tools.ts";

const thinking = z.object({
  type: word(["enabled", "adaptive", "between_tools", "disabled"]),
  budget_tokens: numeric(z.int().min(0)).nullish(),
  display: z.string().trim().toLowerCase().nullish(),
});

const outputFormat = z.object({ type: word(["json_schema"]), schema: jsonObject });

const messagesRequest = requestSchema({
  model: modelName,
  messages: z.array(sentMessage),
  system: textContent.optional(),
  max_tokens: numeric(z.int().min(0)).optional(),
  tools: z.array(declaredTool).default([]),
  tool_choice: toolChoice.default({ type: "auto" }),
  thinking: thinking.optional(),
  output_config: z.object({ effort: z.unknown().optional(), format: outputFormat.nullish() }).optional(),
  output_format: outputFormat.optional(),
  stop_sequences: z.array(z.string()).default([]),
  temperature: numeric().optional(),
  top_p: numeric().optional(),
  top_k: numeric().optional(),
  ...sharedFields,
});

type MessagesBody = z.output<typeof messagesRequest>;

/** Fields that would change the reply if they were honoured, and why they are not. */
const UNSUPPORTED = new Map([
  ["thread", "send the whole history instead"],
  ["mcp_servers", "the proxy runs no tools of its own"],
  ["container", "the proxy runs no tools of its own"],
  ["compaction", "the proxy does not summarize a history"],
]);

/** Anthropic's least budget for thinking. A request that asks for none, and allows less, has no room for any. */
const LEAST_THINKING_TOKENS = 1024;

/** The beta that asks for every tool's arguments as they are written. */
const EAGER_BETA = /fine-grained-tool-streaming/i;

/** What the reply needs to know of its request. It holds nothing of the conversation. */
export interface ReplyOptions {
  model: string;
  /**
   * How reasoning appears: as a block with its text, as a block with only a signature, as a redacted block
   * that comes only before a call, or not at all.
   */
  thinking: "shown" | "omitted" | "redacted" | "hidden";
  /** The types of the tools that only Anthropic's models know. */
  toolsLeftOut: string[];
  tokens: ReasoningTokens;
  /** `max_tokens` is 0: the origin is to cache the prompt, and the reply is empty. */
  onlyFillsCache?: boolean;
}

interface Context {
  hasStorage: boolean;
  tokens: ReasoningTokens;
  /** The request's `anthropic-beta` header. */
  betas?: string;
}

/** Reads the body of `POST /v1/messages`, or of its `count_tokens`. */
export function readMessagesRequest(
  sent: unknown,
  { hasStorage, tokens, betas = "" }: Context,
): { turn: Turn; options: ReplyOptions } {
  const body = parseBody(messagesRequest, sent);
  refuseUnsupported(body, UNSUPPORTED);
  const tools = new RequestTools(body.tools, EAGER_BETA.test(betas));
  const turn = toTurn(body, tools, tokens);
  const thinking = readDisplay(body, turn, hasStorage);
  turn.carriesReasoning = thinking === "shown" || thinking === "omitted";
  const onlyFillsCache = body.max_tokens === 0;
  return { turn, options: { model: body.model, thinking, toolsLeftOut: tools.leftOut, tokens, onlyFillsCache } };
}

function toTurn(body: MessagesBody, tools: RequestTools, tokens: ReasoningTokens): Turn {
  const schema = (body.output_config?.format ?? body.output_format)?.schema;
  const { temperature, top_p, top_k } = body;
  // First, since the conversation may add tools and remove them.
  const conversation = readConversation(body, tools, tokens);
  return {
    model: body.model,
    ...conversation,
    ...tools.choose(body.tool_choice),
    parallelCalls: !body.tool_choice.disable_parallel_tool_use,
    answerFormat: schema && { name: "answer", schema, strict: true },
    ...readThinking(body),
    reasoningBudget: body.thinking?.budget_tokens ?? undefined,
    // No server takes a limit of 0, so one token is asked for, and never shown.
    maxTokens: body.max_tokens === 0 ? 1 : body.max_tokens,
    stop: body.stop_sequences.filter(Boolean),
    sampling: { temperature, top_p, top_k },
    ...readSharedFields(body),
  };
}

function readThinking(body: MessagesBody): Pick<Turn, "effort" | "thinking"> {
  const { thinking: asked, max_tokens: limit } = body;
  if (asked?.type === "disabled") return { effort: "none" };
  const templateEffort = effortIn(body.chat_template_kwargs);
  // With a limit of 0, the prompt must be that of the request which follows.
  if (!asked && limit && limit < LEAST_THINKING_TOKENS) return { effort: readEffort(templateEffort), thinking: false };
  return { effort: readEffort(body.output_config?.effort ?? templateEffort), thinking: asked && true };
}

/** An assistant's message at the end is the start of the answer. */
function readConversation(
  { system, messages: sent }: MessagesBody,
  tools: RequestTools,
  tokens: ReasoningTokens,
): Pick<Turn, "messages" | "prefill"> {
  const messages = toMessages(sent, tools, tokens);
  const last = messages.at(-1);
  const isPrefill = last?.role === "assistant" && !last.calls.length;
  if (isPrefill) messages.pop();
  if (system?.length) messages.unshift({ role: "system", content: system });
  return {
    messages: withLeftOutNote(withoutBillingLine(messages), tools.leftOut),
    prefill: (isPrefill && last.content) || undefined,
  };
}

/**
 * Code that never asked for thinking takes `content[0]` to be the answer, or the call that it forced.
 * Before any other call, reasoning that storage will not keep has to travel with the client.
 */
function readDisplay({ thinking: asked }: MessagesBody, turn: Turn, hasStorage: boolean): ReplyOptions["thinking"] {
  if (asked && asked.type !== "disabled") return asked.display === "omitted" ? "omitted" : "shown";
  const isKept = hasStorage && turn.store;
  return isKept || mustCall(turn) ? "hidden" : "redacted";
}
