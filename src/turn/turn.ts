import type { RequestedEffort } from "./effort.ts";
import { type ExactInteger, isExactInteger } from "./exact-integer.ts";

/** A JSON object whose members nobody has checked yet. */
export type JsonObject = Record<string, unknown>;

/** Narrows a parsed JSON value to an object. */
export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !isExactInteger(value);
}

/** The items of a parsed JSON value, or none if it is not an array. */
export function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

/** A piece of a message. Media keeps its Chat Completions form, which is what an origin's chat route reads. */
export type Part = { type: "text"; text: string } | { type: "media"; kind: MediaKind; part: JsonObject };

export type MediaKind = "image" | "audio" | "video" | "file";

export type Content = string | Part[];

export interface ToolCall {
  id: string;
  name: string;
  /** JSON text. It is never parsed and printed again, which would round large numbers and reorder keys. */
  arguments: string;
}

export interface AssistantMessage {
  role: "assistant";
  content: string;
  reasoning: string;
  calls: ToolCall[];
  /** Set where storage has supplied `reasoning`: what the client itself sent. */
  sentReasoning?: string;
}

export interface ToolMessage {
  role: "tool";
  callId: string;
  name?: string;
  content: Content;
}

/** `system` stands for developer messages too. `extra` holds Chat fields that only an origin's chat route reads. */
export type Message = ({ role: "system" | "user"; content: Content } | AssistantMessage | ToolMessage) & {
  extra?: JsonObject;
};

export interface Tool {
  name: string;
  description?: string;
  parameters?: JsonObject;
  /** A strict tool never gets arguments that break its schema. */
  strict: boolean;
  /** It may be called, but the prompt's list of tools leaves it out: a message has its definition instead. */
  isDeferred?: boolean;
  /** The client asked for this tool's arguments as they are written. That counts only where `MODELS` allows it. */
  isEager?: boolean;
}

export type ToolChoice = "auto" | "none" | "required" | { name: string };

/** The JSON that the answer must be. With no schema, any object will do. */
export interface AnswerFormat {
  name: string;
  description?: string;
  schema?: JsonObject;
  strict: boolean;
}

/** The efforts that the Harmony renderer takes. */
export type Effort = "none" | "low" | "medium" | "high";

/** Sampling values, under the names that vLLM gives them. */
export interface Sampling {
  temperature?: number;
  top_p?: number;
  top_k?: number;
  min_p?: number;
  seed?: number | ExactInteger;
  presence_penalty?: number;
  frequency_penalty?: number;
  repetition_penalty?: number;
  logit_bias?: Record<string, number>;
}

/** One request for one assistant turn, whichever API it came through. */
export interface Turn {
  model: string;
  messages: Message[];
  /** The start of the answer, for the model to continue. It is not sent back. */
  prefill?: string;
  tools: Tool[];
  toolChoice: ToolChoice;
  parallelCalls: boolean;
  answerFormat?: AnswerFormat;
  effort?: RequestedEffort;
  /** Whether the request asks for thinking or for none, apart from any effort. A template's own switch overrules it. */
  thinking?: boolean;
  /** The most tokens of reasoning before the model is made to move on. */
  reasoningBudget?: number;
  maxTokens?: number;
  stop: string[];
  sampling: Sampling;
  /** Turns that share this key share an origin, and so its prefix cache. */
  cacheKey?: string;
  /** False when the client asked that nothing be kept. */
  store: boolean;
  /** The reply gives the client its reasoning in a token, which comes back with the answer. */
  carriesReasoning?: boolean;
  /** Whether the client reads the reply as it is written. */
  isStreamed?: boolean;
  /** The request's `tool_stream`: whether a long call's arguments go out as they are written. */
  streamsCalls?: boolean;
  /** Asks for the log probability of each token of the answer, with this many alternatives. */
  logprobs?: number;
  /** Chat fields that the proxy does not read itself. */
  extra: JsonObject;
  /** Adds each prompt and the model's raw text to the events. */
  trace?: boolean;
}

/** Whether the turn must end in a call. */
export function mustCall({ toolChoice }: Pick<Turn, "toolChoice">): boolean {
  return toolChoice === "required" || typeof toolChoice === "object";
}

/** The tools that the turn may call. */
export function allowedTools({ tools, toolChoice }: Pick<Turn, "tools" | "toolChoice">): Tool[] {
  if (toolChoice === "none") return [];
  return typeof toolChoice === "object" ? tools.filter(({ name }) => name === toolChoice.name) : tools;
}

export function namesOf(tools: readonly Tool[]): string[] {
  return tools.map(({ name }) => name);
}

/** The tools that the prompt lists. */
export function listedTools(tools: readonly Tool[]): Tool[] {
  return tools.filter(({ isDeferred }) => !isDeferred);
}

/** Whether the request asks for no thinking, and no effort or template switch has overruled that. */
export function wantsNoThought({ thinking, effort }: Pick<Turn, "thinking" | "effort">): boolean {
  return thinking === false && effort === "none";
}

/** How many system messages open a conversation. */
export function countInstructions(messages: readonly Message[]): number {
  const firstSpoken = messages.findIndex(({ role }) => role !== "system");
  return firstSpoken < 0 ? messages.length : firstSpoken;
}

export function isAnswer(message: Message): boolean {
  return message.role === "assistant" && !message.calls.length && message.content !== "";
}

/** Where the last answer stands, or -1. Most models are shown only the reasoning after it. */
export function lastAnswerIndex(messages: readonly Message[]): number {
  return messages.findLastIndex(isAnswer);
}

/** Gives each result to the latest call that has its id. Some clients use the same ids in every step, or none. */
export function pairResults(messages: readonly Message[]): Map<ToolCall, ToolMessage> {
  const results = new Map<ToolCall, ToolMessage>();
  const waiting = new Map<string, ToolCall[]>();
  for (const entry of messages) {
    if (entry.role === "assistant") {
      for (const { id } of entry.calls) waiting.set(id, []);
      for (const call of entry.calls.toReversed()) waiting.get(call.id)?.push(call);
    } else if (entry.role === "tool") {
      const call = waiting.get(entry.callId)?.pop();
      if (call) results.set(call, entry);
    }
  }
  return results;
}

export function hasPastCalls(messages: readonly Message[]): boolean {
  return messages.some((message) => message.role === "assistant" && message.calls.length > 0);
}

export function hasMedia(content: Content): boolean {
  return typeof content !== "string" && content.some(({ type }) => type === "media");
}

/** A message's text for a model that reads nothing else: media becomes a note that it was left out. */
export function textOf(content: Content): string {
  if (typeof content === "string") return content;
  return content
    .map((part) => (part.type === "text" ? part.text : `[${part.kind} left out: this model reads only text]`))
    .join("\n");
}

/** One content for several, with a blank line between texts. */
export function joinContent(contents: Content[]): Content {
  if (!contents.some(hasMedia)) return contents.map(textOf).filter(Boolean).join("\n\n");
  return contents.flatMap((content): Part[] =>
    typeof content === "string" ? [{ type: "text", text: content }] : content,
  );
}

/** Whether a request's field asks for anything. False, zero, empty text and an empty list do not. */
export function isSet(value: unknown): boolean {
  return Array.isArray(value) ? value.length > 0 : Boolean(value);
}
