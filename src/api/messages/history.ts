import * as z from "zod";
import { type Content, type Message, type Part, textOf } from "../../turn/turn.ts";
import { byType } from "../by-type.ts";
import { jsonObject, word } from "../parse-body.ts";
import { addReasoning, addText, currentTurn } from "../past-turn.ts";

const textBlock = z.object({ type: z.literal("text"), text: z.string() });

/** Content that can only be text, such as a request's `system`. */
export const textContent = z.union([z.string(), z.array(byType([textBlock], (type) => type ?? "text"))]);

const linked = [
  z.object({ type: z.literal("base64"), media_type: z.string(), data: z.string() }),
  z.object({ type: z.literal("url"), url: z.string() }),
] as const;

const documentSource = byType([
  ...linked,
  z.object({ type: z.literal("text"), data: z.string() }),
  z.object({ type: z.literal("content"), content: textContent }),
]);

const readable = [
  textBlock,
  z.object({ type: z.literal("image"), source: byType(linked) }),
  z.object({ type: z.literal("document"), source: documentSource, title: z.string().nullish() }),
  z.object({ type: z.literal("search_result"), source: z.string(), title: z.string(), content: textContent }),
  z.object({ type: z.literal("tool_reference"), tool_name: z.string() }),
] as const;

const toolResult = z.object({
  type: z.literal("tool_result"),
  tool_use_id: z.string(),
  content: z.union([z.string(), z.array(byType(readable))]).nullish(),
  is_error: z.boolean().nullish(),
});

const block = byType(
  [
    ...readable,
    toolResult,
    z.object({ type: z.literal("thinking"), thinking: z.string().nullish(), signature: z.string().nullish() }),
    z.object({ type: z.literal("redacted_thinking") }),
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
type Readable = z.output<(typeof readable)[number]>;

/** Reads a conversation. Tool results become messages of their own, and a run of the assistant's becomes one. */
export function toMessages(sent: SentMessage[]): Message[] {
  const messages: Message[] = [];
  for (const message of sent) addMessage(messages, message);
  return messages;
}

/** Reads content that holds no calls, results or thinking. */
export function toContent(content: string | Readable[]): Content {
  return typeof content === "string" ? content : content.map(toPart);
}

function addMessage(messages: Message[], { role, content }: SentMessage): void {
  if (typeof content === "string") {
    if (role === "assistant") addText(currentTurn(messages), content);
    else messages.push({ role, content });
    return;
  }
  const parts: Part[] = [];
  for (const entry of content) {
    switch (entry.type) {
      case "tool_result":
        messages.push({ role: "tool", callId: entry.tool_use_id, content: resultOf(entry) });
        break;
      case "tool_use":
        currentTurn(messages).calls.push({
          id: entry.id,
          name: entry.name,
          arguments: JSON.stringify(entry.input ?? {}),
        });
        break;
      case "thinking":
        addReasoning(currentTurn(messages), entry.thinking ?? "", entry.signature);
        break;
      case "redacted_thinking":
        // Only Anthropic can read it.
        break;
      default:
        if (role === "assistant") addText(currentTurn(messages), textOf([toPart(entry)]));
        else parts.push(toPart(entry));
    }
  }
  if (role !== "assistant" && parts.length) messages.push({ role, content: parts });
}

/** These models have no flag for a failed call, so the text must say it. */
function resultOf({ content, is_error }: z.output<typeof toolResult>): Content {
  const result = toContent(content ?? "");
  if (!is_error) return result;
  const notice = "The tool failed.";
  return typeof result === "string" ? `${notice}\n${result}` : [{ type: "text", text: notice }, ...result];
}

function toPart(entry: Readable): Part {
  switch (entry.type) {
    case "text":
      return entry;
    case "image":
      return { type: "media", kind: "image", part: { type: "image_url", image_url: { url: urlOf(entry.source) } } };
    case "search_result":
      return lines(entry.title, entry.source, textOf(entry.content));
    case "tool_reference":
      return lines(entry.tool_name);
    case "document": {
      const { source, title } = entry;
      if (source.type === "text") return lines(title, source.data);
      if (source.type === "content") return lines(title, textOf(source.content));
      return { type: "media", kind: "file", part: { type: "file", file: { file_data: urlOf(source) } } };
    }
  }
}

function lines(...texts: (string | null | undefined)[]): Part {
  return { type: "text", text: texts.filter(Boolean).join("\n") };
}

function urlOf(source: z.output<(typeof linked)[number]>): string {
  return source.type === "url" ? source.url : `data:${source.media_type};base64,${source.data}`;
}
