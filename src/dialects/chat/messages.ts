import { parseJson } from "../../repair/json-text.ts";
import { bareName } from "../../repair/tool-name.ts";
import { type Content, isObject, type JsonObject, type Message, type ToolCall, textOf } from "../../turn/turn.ts";
import type { Kept } from "../dialect.ts";

/** A conversation as an origin's chat route takes it. Many templates read only one system message, so the leading ones join. */
export function wireMessages(messages: readonly Message[]): JsonObject[] {
  const firstSpoken = messages.findIndex(({ role }) => role !== "system");
  if (firstSpoken < 2) return messages.map(wireMessage);
  const instructions = messages.slice(0, firstSpoken).map(({ content }) => textOf(content));
  return [{ role: "system", content: instructions.join("\n\n") }, ...messages.slice(firstSpoken).map(wireMessage)];
}

function wireMessage(message: Message): JsonObject {
  const { role, extra } = message;
  if (role !== "assistant") {
    const link = role === "tool" && { tool_call_id: message.callId };
    return { ...extra, role, content: wireContent(message.content), ...link };
  }
  const { content, reasoning, calls } = message;
  return {
    ...extra,
    role,
    content,
    // vLLM has read one name, the other, or either, by version.
    ...(reasoning && { reasoning, reasoning_content: reasoning }),
    ...(calls.length > 0 && { tool_calls: calls.map(wireCall) }),
  };
}

/** Many templates cannot take a list of parts, so a list goes out only if it has media in it. */
function wireContent(content: Content): unknown {
  if (typeof content === "string" || content.every(({ type }) => type === "text")) return textOf(content);
  return content.map((part) => (part.type === "text" ? part : part.part));
}

function wireCall({ id, name, arguments: text }: ToolCall): JsonObject {
  const clean = name.includes("<|") ? bareName(name) : name;
  return { id, type: "function", function: { name: clean, arguments: text.trim() || "{}" } };
}

/** Shows the model each call that it made to a tool which does not exist, and what came of it. */
export function refusalMessages(kept: readonly Kept[]): Message[] {
  return kept.flatMap(({ name, text, refusal }, index): Message[] => {
    if (!refusal) return [];
    const before = kept[index - 1];
    const call = { id: `refused${index}`.padEnd(9, "0"), name: name || "unknown", arguments: text };
    if (!isObject(parseJson(text))) call.arguments = "{}";
    return [
      { role: "assistant", content: before?.kind === "commentary" ? before.text : "", reasoning: "", calls: [call] },
      { role: "tool", callId: call.id, content: refusal },
    ];
  });
}
