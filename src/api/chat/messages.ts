import * as z from "zod";
import { type Content, type JsonObject, type Message, type Part, type ToolCall, textOf } from "../../turn/turn.ts";
import { jsonObject, withFewFields, word } from "../field-types.ts";
import { freeTextArguments } from "../free-text.ts";

const callId = z.string().nullish();

const pastCall = z.union([
  z.object({
    id: callId,
    function: z.object({ name: z.string(), arguments: z.union([z.string(), jsonObject]).nullish() }),
  }),
  z.object({ id: callId, custom: z.object({ name: z.string(), input: z.string() }) }),
]);

const fields = {
  role: word(["system", "developer", "user", "assistant", "tool", "function"]),
  content: z.union([z.string(), z.array(z.union([z.string(), jsonObject]))]).nullish(),
  reasoning: z.unknown().optional(),
  reasoning_content: z.unknown().optional(),
  tool_calls: z.array(pastCall).nullish(),
  tool_call_id: z.string().nullish(),
};

/** One entry of a Chat request's `messages`. */
export const chatMessage = withFewFields(
  z.looseObject(fields).refine(({ role, content }) => role !== "user" || content !== undefined, {
    path: ["content"],
    error: "a user message needs content",
  }),
);

type ChatMessage = z.output<typeof chatMessage>;

/** Reads one message. Fields that it does not know are kept for the origin's chat route. */
export function toMessage(message: ChatMessage): Message {
  const content = toContent(message.content);
  const extra = unknownFields(message);
  switch (message.role) {
    case "system":
    case "developer":
      return { role: "system", content, extra };
    case "user":
      return { role: "user", content, extra };
    case "tool":
    case "function": {
      const name = typeof message.name === "string" ? message.name : undefined;
      return { role: "tool", callId: message.tool_call_id ?? "", name, content, extra };
    }
    case "assistant": {
      const reasoning = [message.reasoning, message.reasoning_content].find((text) => text && typeof text === "string");
      const calls = (message.tool_calls ?? []).map(toCall);
      return { role: "assistant", content: textOf(content), reasoning: String(reasoning ?? ""), calls, extra };
    }
  }
}

function toCall(call: z.output<typeof pastCall>): ToolCall {
  const id = call.id ?? "";
  if ("custom" in call) return { id, name: call.custom.name, arguments: freeTextArguments(call.custom.input) };
  const { name, arguments: sent } = call.function;
  return { id, name, arguments: typeof sent === "string" ? sent : JSON.stringify(sent ?? {}) };
}

function unknownFields(message: ChatMessage): JsonObject | undefined {
  let extra: JsonObject | undefined;
  for (const field in message) {
    if (Object.hasOwn(fields, field) || message[field] === null) continue;
    extra ??= {};
    extra[field] = message[field];
  }
  return extra;
}

function toContent(content: ChatMessage["content"]): Content {
  return Array.isArray(content) ? content.map(toPart) : (content ?? "");
}

function toPart(part: string | JsonObject): Part {
  const text = typeof part === "string" ? part : (part.text ?? part.refusal);
  if (typeof text === "string") return { type: "text", text };
  const media = part as JsonObject;
  const kind = (["image", "audio", "video"] as const).find((name) => String(media.type).includes(name)) ?? "file";
  return { type: "media", kind, part: media };
}
