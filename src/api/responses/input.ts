import * as z from "zod";
import {
  type Content,
  hasMedia,
  type JsonObject,
  joinContent,
  type Message,
  type Part,
  type ToolCall,
  textOf,
} from "../../turn/turn.ts";
import { byType } from "../by-type.ts";
import { jsonObject, optionalText, word } from "../field-types.ts";
import { freeTextArguments } from "../free-text.ts";
import { addReasoning, addText, currentTurn } from "../past-turn.ts";
import type { ReasoningTokens } from "../reasoning-token.ts";
import { additionalTools, toolsIn } from "./additional-tools.ts";
import { foreignItem, isForeign } from "./foreign-items.ts";
import type { Toolbox } from "./tools.ts";

const part = byType(
  [
    z.object({ type: z.literal(["input_text", "output_text", "text"]), text: z.string() }),
    z.object({ type: z.literal("refusal"), refusal: z.string() }),
    z.object({ type: z.literal("encrypted_content"), encrypted_content: z.string() }),
    z.object({ type: z.literal("input_image"), image_url: optionalText, detail: optionalText }),
    z.object({ type: z.literal("input_audio"), input_audio: z.object({ data: z.string(), format: optionalText }) }),
    z.object({ type: z.literal("input_file"), filename: optionalText, file_data: optionalText, file_id: optionalText }),
  ],
  (type) => type ?? "text",
);

const content = z.union([z.string(), z.array(part)]).nullish();
const texts = z.array(z.object({ text: z.string() })).nullish();
// Nothing is kept as free-form JSON, whose objects could fill the isolate once a chain has added them up.
const argumentText = z.union([z.string(), jsonObject.transform((value) => JSON.stringify(value))]).nullish();
const call = { call_id: z.string(), name: z.string().trim(), namespace: z.string().trim().nullish() };

/** One entry of a request's `input`. The proxy's output items, and its own results, parse as well. */
export const inputItem = byType(
  [
    z.object({
      type: z.literal("message"),
      role: word(["system", "developer", "user", "assistant"]),
      content,
      phase: optionalText,
    }),
    additionalTools,
    z.object({ type: z.literal("agent_message"), content }),
    z.object({ type: z.literal("reasoning"), content: texts, summary: texts, encrypted_content: optionalText }),
    z.object({ type: z.literal("function_call"), ...call, arguments: argumentText }),
    z.object({ type: z.literal("custom_tool_call"), ...call, input: z.string() }),
    z.object({
      type: z.literal(["function_call_output", "custom_tool_call_output"]),
      call_id: optionalText,
      name: optionalText,
      output: content,
    }),
    z.object({
      type: z.literal("configuration_update"),
      reasoning: z
        .object({ effort: z.union([z.string(), z.number()]) })
        .optional()
        .catch(undefined),
    }),
    foreignItem,
    z.object({ type: z.literal("item_reference"), id: z.string().trim() }),
  ],
  kindOf,
);

function kindOf(type: string | undefined, { id, role, content, tools }: JsonObject): string {
  if (type === undefined) return id && !role && !content ? "item_reference" : "message";
  if (type === "tool_search_output") return Array.isArray(tools) ? "additional_tools" : "foreign";
  return isForeign(type) ? "foreign" : type;
}

export type InputItem = z.output<typeof inputItem>;

export type SentContent = z.output<typeof content>;

/** An item that holds its own content. */
export type Item = Exclude<InputItem, { type: "item_reference" }>;

type Result = Extract<Item, { type: `${string}_output` }>;

/** Reads a conversation's items. Each run of the assistant's items becomes one message. */
export function toMessages(items: Item[], toolbox: Toolbox, tokens: ReasoningTokens): Message[] {
  const messages: Message[] = [];
  const answered = new Set(items.map((item) => ("output" in item ? item.call_id : undefined)));
  for (const item of items) {
    switch (item.type) {
      case "message":
        if (item.role === "assistant") addText(currentTurn(messages), textOf(toContent(item.content)));
        else messages.push({ role: item.role === "user" ? "user" : "system", content: toContent(item.content) });
        break;
      case "agent_message":
        // What one of Codex's agents tells another. The text names the sender.
        messages.push({ role: "user", content: toContent(item.content) });
        break;
      case "additional_tools": {
        const definitions = toolbox.add(toolsIn(item));
        if (definitions) messages.push({ role: "system", content: definitions });
        break;
      }
      case "reasoning": {
        const parts = item.content?.length ? item.content : (item.summary ?? []);
        addReasoning(
          currentTurn(messages),
          parts.map(({ text }) => text).join("\n"),
          tokens.open(item.encrypted_content),
        );
        break;
      }
      case "function_call":
      case "custom_tool_call": {
        const text = item.type === "function_call" ? (item.arguments ?? "{}") : freeTextArguments(item.input);
        currentTurn(messages).calls.push({ id: item.call_id, name: toolbox.flatName(item), arguments: text });
        break;
      }
      case "configuration_update":
        break;
      default:
        messages.push(toResult(item, messages, answered));
    }
  }
  return messages;
}

/**
 * A result with no id is for a call that has none. With no such call, as when one of Codex's scheduled tasks wakes a
 * thread, it is the next thing for the model to answer or, in the middle of a step, a reminder.
 *
 * @param answered The ids of the calls that have a result.
 */
function toResult({ call_id, name, output }: Result, before: Message[], answered: Set<unknown>): Message {
  const content = toContent(output);
  if (call_id) return { role: "tool", callId: call_id, content };
  const speaker = before.findLast(({ role }) => role === "assistant" || role === "user");
  const calls = speaker?.role === "assistant" ? speaker.calls : [];
  const isNamed = (call: ToolCall): boolean => !name || call.name === name || call.name.endsWith(`__${name}`);
  const call = calls.find((one) => (!one.id || !answered.has(one.id)) && isNamed(one));
  answered.add(call?.id);
  if (call) return { role: "tool", callId: call.id, content };
  const told = joinContent([`[Output of ${name || "a tool"}, which you did not call:]`, content]);
  return { role: calls.length && !hasMedia(told) ? "system" : "user", content: told };
}

function toContent(sent: SentContent): Content {
  return Array.isArray(sent) ? sent.map(toPart) : (sent ?? "");
}

function toPart(sent: z.output<typeof part>): Part {
  switch (sent.type) {
    case "input_image":
      return media("image", "image_url", { url: sent.image_url, detail: sent.detail === "low" ? "low" : undefined });
    case "input_audio":
      return media("audio", "input_audio", sent.input_audio);
    case "input_file":
      return media("file", "file", { filename: sent.filename, file_data: sent.file_data, file_id: sent.file_id });
    case "encrypted_content":
      // Codex copies an argument of the model's call here. Only OpenAI's servers would have encrypted it.
      return { type: "text", text: sent.encrypted_content };
    case "refusal":
      return { type: "text", text: sent.refusal };
    default:
      return { type: "text", text: sent.text };
  }
}

function media(kind: "image" | "audio" | "file", type: string, fields: JsonObject): Part {
  return { type: "media", kind, part: { type, [type]: fields } };
}
