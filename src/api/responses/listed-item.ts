import type { JsonObject } from "../../turn/turn.ts";
import type { ReasoningTokens } from "../reasoning-token.ts";
import { toolsIn } from "./additional-tools.ts";
import { contentPart, type OutputItem, shownReasoning, summaryPart } from "./draft.ts";
import { wireTools } from "./echo.ts";
import { itemId, type Place } from "./ids.ts";
import type { Item, SentContent } from "./input.ts";

const PREFIXES: Record<Item["type"], string> = {
  message: "msg",
  agent_message: "msg",
  additional_tools: "at",
  configuration_update: "cfg",
  reasoning: "rs",
  function_call: "fc",
  custom_tool_call: "ctc",
  function_call_output: "fco",
  custom_tool_call_output: "ctco",
};

/** A stored input item as `input_items` lists it: with an id, and with each short form written out. */
export function listedItem(item: Item, place: Place, tokens: ReasoningTokens): OutputItem {
  return { id: listedId(item, place), ...fieldsOf(item, tokens) };
}

export function listedId({ type }: Item, place: Place): string {
  return itemId(PREFIXES[type], place);
}

function fieldsOf(item: Item, tokens: ReasoningTokens): JsonObject {
  const status = "completed";
  switch (item.type) {
    case "message":
      return { ...item, status, content: partsOf(item.content, item.role === "assistant") };
    case "agent_message":
      return { type: "message", role: "user", status, content: partsOf(item.content, false) };
    case "additional_tools":
      return { type: item.type, role: "developer", tools: wireTools(toolsIn(item)) };
    case "reasoning": {
      const carried = tokens.open(item.encrypted_content);
      if (carried !== undefined) return { ...item, ...shownReasoning(carried) };
      const content = (item.content ?? []).map(({ text }) => contentPart("reasoning", text));
      return { ...item, content, summary: (item.summary ?? []).map(({ text }) => summaryPart(text)) };
    }
    case "function_call":
      return { ...item, status, arguments: item.arguments ?? "{}" };
    case "configuration_update":
      return item;
    case "custom_tool_call":
      return { ...item, status };
    default:
      return {
        ...item,
        status,
        output: Array.isArray(item.output) ? partsOf(item.output, false) : (item.output ?? ""),
      };
  }
}

function partsOf(content: SentContent, isAssistants: boolean): JsonObject[] {
  const textPart = (text: string): JsonObject =>
    isAssistants ? contentPart("text", text) : { type: "input_text", text };
  if (!Array.isArray(content)) return typeof content === "string" ? [textPart(content)] : [];
  return content.map((part) => {
    if ("text" in part) return textPart(part.text);
    if (part.type === "encrypted_content") return textPart(part.encrypted_content);
    return part.type === "input_image" ? { ...part, detail: part.detail ?? "auto" } : part;
  });
}
