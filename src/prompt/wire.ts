// A conversation and its tools as an origin's chat route takes them.
import { grammarFor } from "../schema/grammar.ts";
import {
  type AnswerFormat,
  type Content,
  type JsonObject,
  listedTools,
  type Message,
  type Tool,
  type Turn,
  textOf,
} from "../turn/turn.ts";

/** Many templates read only one system message, so the leading ones join. */
export function wireMessages(messages: readonly Message[]): JsonObject[] {
  const firstSpoken = messages.findIndex(({ role }) => role !== "system");
  if (firstSpoken < 2) return messages.map(wireMessage);
  const instructions = messages.slice(0, firstSpoken).map(({ content }) => textOf(content));
  return [{ role: "system", content: instructions.join("\n\n") }, ...messages.slice(firstSpoken).map(wireMessage)];
}

/** What a request declares beside its conversation, where nothing is forced. */
export function wireSchemas({ tools, answerFormat }: Pick<Turn, "tools" | "answerFormat">): JsonObject {
  const listed = listedTools(tools);
  return {
    tools: listed.length ? listed.map(wireTool) : undefined,
    response_format: answerFormat && wireFormat(answerFormat),
  };
}

/** A tool with its whole schema. It is never `strict`, which would make a new vLLM compile that schema as it is. */
export function wireTool({ name, description, parameters }: Tool): JsonObject {
  return { type: "function", function: { name, description, parameters } };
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
    ...(calls.length > 0 && { tool_calls: calls.map(({ id, ...call }) => ({ id, type: "function", function: call })) }),
  };
}

/** Many templates cannot take a list of parts, so a list goes out only if it has media in it. */
function wireContent(content: Content): unknown {
  if (typeof content === "string" || content.every(({ type }) => type === "text")) return textOf(content);
  return content.map((part) => (part.type === "text" ? part : part.part));
}

/** `response_format`, with a schema that is safe as a grammar. */
export function wireFormat({ name, description, schema, strict }: AnswerFormat): JsonObject {
  if (!schema) return { type: "json_object" };
  return {
    type: "json_schema",
    json_schema: { name, description, schema: grammarFor(schema, true), ...(strict && { strict }) },
  };
}
