import * as z from "zod";
import { readEffort } from "../../turn/effort.ts";
import { TurnError } from "../../turn/error.ts";
import { mustCall, type Tool, type ToolChoice, type Turn } from "../../turn/turn.ts";
import { byType } from "../by-type.ts";
import { jsonObject, parseBody, refuseUnsupported, requestSchema, word } from "../parse-body.ts";
import { sentMessage, textContent, toContent, toMessages } from "./history.ts";

/** Anthropic's own tool types come with no schema: only its models know them. */
const tool = byType(
  [
    z.object({
      type: z.literal("custom"),
      name: z.string().trim(),
      description: z.string().nullish(),
      input_schema: jsonObject.nullish(),
      strict: z.boolean().nullish(),
    }),
    z.object({ type: z.literal("hosted"), sentType: z.string().default("hosted"), name: z.string().nullish() }),
  ],
  (type = "custom") => (type === "custom" || type === "function" ? "custom" : "hosted"),
);

const serial = { disable_parallel_tool_use: z.boolean().nullish() };

const toolChoice = byType([
  z.object({ type: z.literal(["auto", "any", "none"]), ...serial }),
  z.object({ type: z.literal("tool"), name: z.string().trim(), ...serial }),
]);

const thinking = z.object({
  type: word(["enabled", "adaptive", "between_tools", "disabled"]),
  budget_tokens: z.int().min(0).nullish(),
  display: z.string().trim().toLowerCase().nullish(),
});

const outputFormat = z.object({ type: word(["json_schema"]), schema: jsonObject });

const messagesRequest = requestSchema({
  model: z.string().trim().min(1),
  messages: z.array(sentMessage),
  system: textContent.optional(),
  max_tokens: z.int().min(1).optional(),
  tools: z.array(tool).default([]),
  tool_choice: toolChoice.default({ type: "auto" }),
  thinking: thinking.optional(),
  output_config: z.object({ effort: z.unknown().optional(), format: outputFormat.nullish() }).optional(),
  output_format: outputFormat.optional(),
  stop_sequences: z.array(z.string()).default([]),
  temperature: z.number().optional(),
  top_p: z.number().optional(),
  top_k: z.number().optional(),
  stream: z.boolean().default(false),
  store: z.boolean().default(true),
});

type MessagesBody = z.output<typeof messagesRequest>;

/** Fields that would change the reply if they were honoured, and why they are not. */
const UNSUPPORTED = new Map([
  ["thread", "send the whole history instead"],
  ["mcp_servers", "the proxy runs no tools of its own"],
  ["container", "the proxy runs no tools of its own"],
  ["compaction", "the proxy does not summarize a history"],
]);

/** Claude Code opens its system blocks with this line, whose value can change with every request. */
const BILLING_LINE = /^x-anthropic-billing-header:[^\n]*$/;

export interface MessagesRequest {
  turn: Turn;
  stream: boolean;
  /**
   * How reasoning appears: as a block with its text, as a block with only a signature, as a redacted block
   * that comes only before a call, or not at all.
   */
  thinking: "shown" | "omitted" | "redacted" | "hidden";
  /** The types of the tools that only Anthropic's models know. */
  toolsLeftOut: string[];
}

/** Reads the body of `POST /v1/messages`, or of its `count_tokens`. */
export function readMessagesRequest(sent: unknown, hasStorage: boolean): MessagesRequest {
  const body = parseBody(messagesRequest, sent);
  refuseUnsupported(body, UNSUPPORTED);
  const turn = toTurn(body);
  return {
    turn,
    stream: body.stream,
    thinking: readDisplay(body, turn, hasStorage),
    toolsLeftOut: body.tools.flatMap((entry) => (entry.type === "hosted" ? [entry.sentType] : [])),
  };
}

function toTurn(body: MessagesBody): Turn {
  const schema = (body.output_config?.format ?? body.output_format)?.schema;
  const { temperature, top_p, top_k } = body;
  return {
    model: body.model,
    ...readConversation(body),
    tools: body.tools.flatMap(toTools),
    toolChoice: readToolChoice(body),
    parallelCalls: !body.tool_choice.disable_parallel_tool_use,
    format: schema && { name: "answer", schema, strict: true },
    effort: body.thinking?.type === "disabled" ? "none" : readEffort(body.output_config?.effort),
    reasoningBudget: body.thinking?.budget_tokens ?? undefined,
    maxTokens: body.max_tokens,
    stop: body.stop_sequences.filter(Boolean),
    sampling: { temperature, top_p, top_k },
    store: body.store,
    extra: {},
  };
}

/** An assistant's message at the end is the start of the answer. */
function readConversation({ system, messages: sent }: MessagesBody): Pick<Turn, "messages" | "prefill"> {
  const messages = toMessages(sent);
  const last = messages.at(-1);
  const isPrefill = last?.role === "assistant" && !last.calls.length;
  if (isPrefill) messages.pop();
  // The billing line means nothing to the model, and would defeat the prefix cache from the prompt's first lines.
  const instructions = Array.isArray(system) ? system.filter(({ text }) => !BILLING_LINE.test(text)) : system;
  if (instructions?.length) messages.unshift({ role: "system", content: toContent(instructions) });
  return { messages, prefill: (isPrefill && last.content) || undefined };
}

function toTools(entry: z.output<typeof tool>): Tool[] {
  if (entry.type === "hosted") return [];
  const { name, description, input_schema, strict } = entry;
  return [
    { name, description: description ?? undefined, parameters: input_schema ?? undefined, strict: strict ?? false },
  ];
}

function readToolChoice({ tool_choice: choice, tools }: MessagesBody): ToolChoice {
  if (choice.type !== "tool") return choice.type === "any" ? "required" : choice.type;
  if (tools.find(({ name }) => name === choice.name)?.type === "hosted") {
    const message = `tool_choice asks for ${choice.name}, one of Anthropic's own tools, which these models do not know.`;
    throw new TurnError("unsupported_parameter", message, "tool_choice");
  }
  return { name: choice.name };
}

/**
 * Code that never asked for thinking takes `content[0]` to be the answer, or the call that it forced.
 * Before any other call, reasoning that storage will not keep has to travel with the client.
 */
function readDisplay({ thinking: asked }: MessagesBody, turn: Turn, hasStorage: boolean): MessagesRequest["thinking"] {
  if (asked && asked.type !== "disabled") return asked.display === "omitted" ? "omitted" : "shown";
  const isKept = hasStorage && turn.store;
  return isKept || mustCall(turn) ? "hidden" : "redacted";
}
