// Clients send a conversation back as some other server garbled it. A model copies what it sees, so it is put right.

import { bareName } from "../calls/tool-name.ts";
import { type Format, GENERIC } from "../families/index.ts";
import { repairArguments } from "../json/arguments.ts";
import { parseJson } from "../json/json-text.ts";
import { type AssistantMessage, isObject, type Message, pairResults, type ToolCall } from "../turn/turn.ts";

/** Puts results in order, files a past think block as reasoning, and takes a second layer of JSON off past arguments. */
export function tidyHistory(messages: readonly Message[], format: Format): Message[] {
  const markers = [format.think, GENERIC.think].flatMap((think) => think ?? []);
  return inOrderOfCalls(messages).map((message) => {
    if (message.role !== "assistant") return message;
    return { ...markers.reduce(withThoughtFiled, message), calls: message.calls.map(withArgumentsDecoded) };
  });
}

/**
 * A past call as a template can print it. A server parses the arguments first, so one call that was cut short would
 * fail every later request. Text that cannot be mended stays, as a string.
 */
export function printableCall({ id, name, arguments: text }: ToolCall): ToolCall {
  const json = isObject(parseJson(text)) ? text : repairArguments(text, false)?.json;
  const clean = name.includes("<") ? bareName(name) : name;
  return { id, name: clean || "unknown", arguments: json ?? JSON.stringify({ unparsed_arguments: text }) };
}

/** A client may send results as they finish, and most templates print no ids, so the model pairs them by place. */
function inOrderOfCalls(messages: readonly Message[]): readonly Message[] {
  const steps: Message[][] = [[]];
  for (const message of messages) {
    if (message.role === "tool") steps.at(-1)?.push(message);
    else if (message.role === "assistant") steps.push([]);
  }
  if (steps.every(({ length }) => length < 2)) return messages;
  const results = pairResults(messages);
  const places = new Map<Message | undefined, number>();
  for (const message of messages) {
    if (message.role === "assistant") for (const call of message.calls) places.set(results.get(call), places.size);
  }
  const placeOf = (result: Message): number => places.get(result) ?? places.size;
  const next = steps.flatMap((step) => step.sort((a, b) => placeOf(a) - placeOf(b))).values();
  return messages.map((message) => (message.role === "tool" ? (next.next().value ?? message) : message));
}

function withThoughtFiled(
  message: AssistantMessage,
  { open, close }: { open: string; close: string },
): AssistantMessage {
  const text = message.content.trimStart();
  const end = text.startsWith(open) ? text.indexOf(close) : -1;
  if (end < 0) return message;
  const thought = text.slice(open.length, end).trim();
  const reasoning = message.reasoning.includes(thought) ? message.reasoning : `${message.reasoning}\n${thought}`.trim();
  return { ...message, reasoning, content: text.slice(end + close.length).trimStart() };
}

function withArgumentsDecoded(call: ToolCall): ToolCall {
  const json = /^\s*"/.test(call.arguments) ? repairArguments(call.arguments, false)?.json : undefined;
  return json ? { ...call, arguments: json } : call;
}
