import * as z from "zod";
import { TurnError } from "../../turn/error.ts";
import type { PastTurn } from "../../turn/store.ts";
import { type Content, type Message, type Part, textOf } from "../../turn/turn.ts";
import { byType } from "../by-type.ts";
import { flag, jsonObject, optionalText, word } from "../field-types.ts";
import { addReasoning, addText, currentTurn } from "../past-turn.ts";
import type { ReasoningTokens } from "../reasoning-token.ts";
import { type RequestTools, toolChanges } from "./tools.ts";

const textBlock = z.object({ type: z.literal("text"), text: z.string() });

/** Content that can only be text, such as a request's `system`. */
export const textContent = z.union([z.string(), z.array(byType([textBlock], (type) => type ?? "text"))]);

const linked = [
  z.object({ type: z.literal("base64"), media_type: z.string(), data: z.string() }),
  z.object({ type: z.literal("url"), url: z.string() }),
] as const;

const imageBlock = z.object({ type: z.literal("image"), source: byType(linked) });
const textOrImage = byType([textBlock, imageBlock], (type) => type ?? "text");

const documentSource = byType([
  ...linked,
  z.object({ type: z.literal("text"), data: z.string() }),
  z.object({ type: z.literal("content"), content: z.union([z.string(), z.array(textOrImage)]) }),
]);

const readable = [
  textBlock,
  imageBlock,
  z.object({ type: z.literal("document"), source: documentSource, title: optionalText, context: optionalText }),
  z.object({ type: z.literal("search_result"), source: z.string(), title: z.string(), content: textContent }),
  z.object({ type: z.literal("tool_reference"), tool_name: z.string().trim() }),
  ...toolChanges,
] as const;

const toolResult = z.object({
  type: z.literal("tool_result"),
  tool_use_id: z.string(),
  content: z.union([z.string(), z.array(byType(readable, (type) => type ?? "text"))]).nullish(),
  is_error: flag.nullish(),
  // Not `running`: these models take one result for each call.
  status: word(["completed", "failed"]).nullish(),
});

const block = byType(
  [
    ...readable,
    toolResult,
    z.object({ type: z.literal("thinking"), thinking: optionalText, signature: optionalText }),
    z.object({ type: z.literal("redacted_thinking"), data: optionalText }),
    z.object({ type: z.literal("tool_use"), id: z.string(), name: z.string(), input: jsonObject.nullish() }),
  ],
  (type) => type ?? "text",
);

/** One entry of a request's `messages`. */
export const sentMessage = z.object({
  role: word(["user", "assistant", "system"]),
  content: z.union([z.string(), z.array(block)]),
});

type SentMessage = z.output<typeof sentMessage>;
type Block = z.output<typeof block>;
type Readable = z.output<(typeof readable)[number]>;

/** Reads a conversation. Tool results become messages of their own, and a run of the assistant's becomes one. */
export function toMessages(sent: SentMessage[], tools: RequestTools, tokens: ReasoningTokens): Message[] {
  const messages: Message[] = [];
  for (const [index, { role, content }] of sent.entries()) {
    const path = `messages[${index}].content`;
    if (role === "assistant") addToTurn(currentTurn(messages), content, path, tools, tokens);
    else if (typeof content === "string") messages.push({ role, content });
    else addBlocks(messages, role, content, path, tools);
  }
  return messages;
}

function addToTurn(
  turn: PastTurn,
  content: SentMessage["content"],
  path: string,
  tools: RequestTools,
  tokens: ReasoningTokens,
): void {
  const blocks: Block[] = typeof content === "string" ? [{ type: "text", text: content }] : content;
  for (const entry of blocks) {
    switch (entry.type) {
      case "tool_use":
        turn.calls.push({ id: entry.id, name: entry.name, arguments: JSON.stringify(entry.input ?? {}) });
        break;
      case "thinking":
        addReasoning(turn, entry.thinking ?? "", tokens.open(entry.signature));
        break;
      case "redacted_thinking":
        addReasoning(turn, "", tokens.open(entry.data));
        break;
      case "tool_result":
        throw misplaced(entry, "user", path);
      default:
        addText(turn, textOf(toParts(entry, tools)));
    }
  }
}

function addBlocks(
  messages: Message[],
  role: "user" | "system",
  blocks: Block[],
  path: string,
  tools: RequestTools,
): void {
  const parts: Part[] = [];
  for (const entry of blocks) {
    switch (entry.type) {
      case "tool_result":
        messages.push({ role: "tool", callId: entry.tool_use_id, content: resultOf(entry, tools) });
        break;
      case "tool_use":
      case "thinking":
      case "redacted_thinking":
        throw misplaced(entry, "assistant", path);
      default:
        for (const part of toParts(entry, tools)) parts.push(part);
    }
  }
  // An empty message stays, or the answer before it would pass for one to continue.
  if (parts.length || !blocks.length) messages.push({ role, content: parts });
}

function misplaced({ type }: Block, role: string, path: string): TurnError {
  return new TurnError("invalid_request", `${path}: a ${type} block belongs in a message of the ${role}'s.`, path);
}

/** These models have no flag for a failed call, so the text must say it. */
function resultOf({ content, is_error, status }: z.output<typeof toolResult>, tools: RequestTools): Content {
  const result = Array.isArray(content) ? content.flatMap((entry) => toParts(entry, tools)) : (content ?? "");
  if (!is_error && status !== "failed") return result;
  const notice = "The tool failed.";
  return typeof result === "string" ? `${notice}\n${result}` : [{ type: "text", text: notice }, ...result];
}

function toParts(entry: Readable, tools: RequestTools): Part[] {
  switch (entry.type) {
    case "text":
      return [entry];
    case "image":
      return [{ type: "media", kind: "image", part: { type: "image_url", image_url: { url: urlOf(entry.source) } } }];
    case "search_result":
      return lines(entry.title, entry.source, textOf(entry.content));
    case "tool_reference":
      return lines(tools.load(entry.tool_name));
    case "tool_addition":
    case "tool_removal":
      return lines(tools.change(entry));
    case "document":
      return [...lines(entry.title, entry.context), ...documentParts(entry.source, tools)];
  }
}

function documentParts(source: z.output<typeof documentSource>, tools: RequestTools): Part[] {
  if (source.type === "text") return lines(source.data);
  if (source.type !== "content") {
    return [{ type: "media", kind: "file", part: { type: "file", file: { file_data: urlOf(source) } } }];
  }
  const { content } = source;
  return typeof content === "string" ? lines(content) : content.flatMap((entry) => toParts(entry, tools));
}

function lines(...texts: (string | null | undefined)[]): Part[] {
  return texts.flatMap((text) => (text ? [{ type: "text", text }] : []));
}

function urlOf(source: z.output<(typeof linked)[number]>): string {
  return source.type === "url" ? source.url : `data:${source.media_type};base64,${source.data}`;
}
