import type { Reply } from "../../turn/collect.ts";
import type { TurnError } from "../../turn/error.ts";
import type { Finish, Report, TurnEvent } from "../../turn/events.ts";
import { newId } from "../../turn/id.ts";
import type { JsonObject, ToolCall } from "../../turn/turn.ts";
import { openAiError } from "../openai-error.ts";
import type { StreamEncoder } from "../stream-reply.ts";
import type { ChatRequest } from "./request.ts";

/** A whole `chat.completion`. */
export function chatCompletion(request: ChatRequest, replies: Reply[]): JsonObject {
  const finishes = replies.map(({ finish }) => finish);
  const choices = replies.map((reply, index) => ({
    index,
    message: messageOf(request, reply),
    logprobs: null,
    finish_reason: reply.finish.reason,
  }));
  return {
    ...envelope(request, "chat.completion"),
    choices,
    usage: usageOf(finishes),
    harmony_edge: reportOf(finishes),
  };
}

/** Encodes the choices of one request as `chat.completion.chunk` events. */
export class ChunkEncoder implements StreamEncoder {
  readonly #request: ChatRequest;
  /** The fields that every chunk repeats, printed once, with the object left open. */
  readonly #head: string;
  readonly #finishes: Finish[] = [];

  constructor(request: ChatRequest) {
    this.#request = request;
    this.#head = `data: ${JSON.stringify(envelope(request, "chat.completion.chunk")).slice(0, -1)},`;
  }

  open(): string {
    const opening = { role: "assistant", content: "" };
    return Array.from({ length: this.#request.choices }, (_, index) => this.#delta(index, opening)).join("");
  }

  encode(events: TurnEvent[], index: number): string {
    let out = "";
    let calls = 0;
    for (const event of events) {
      if (event.type === "text") out += this.#delta(index, { content: event.text });
      else if (event.type === "call")
        out += this.#delta(index, { tool_calls: [{ index: calls++, ...wireCall(event.call) }] });
      else if (event.type === "finish") out += this.#finish(index, event);
      else if (event.type === "reasoning" && this.#request.includeReasoning) {
        out += this.#delta(index, reasoningFields(event.text));
      }
    }
    return out;
  }

  heartbeat(): string {
    return ": keep-alive\n\n";
  }

  fail(error: TurnError): string {
    return `data: ${JSON.stringify(openAiError(error))}\n\n`;
  }

  #finish(index: number, finish: Finish): string {
    const choices = [{ index, delta: {}, logprobs: null, finish_reason: finish.reason }];
    if (this.#finishes.push(finish) < this.#request.choices) return this.#chunk({ choices });
    const harmony_edge = reportOf(this.#finishes);
    const last = this.#request.includeUsage
      ? this.#chunk({ choices }) + this.#chunk({ choices: [], usage: usageOf(this.#finishes), harmony_edge })
      : this.#chunk({ choices, harmony_edge });
    return `${last}data: [DONE]\n\n`;
  }

  #delta(index: number, delta: JsonObject): string {
    return this.#chunk({ choices: [{ index, delta, logprobs: null, finish_reason: null }] });
  }

  #chunk(fields: JsonObject): string {
    return `${this.#head}${JSON.stringify(fields).slice(1)}\n\n`;
  }
}

function messageOf({ includeReasoning }: ChatRequest, { parts, finish }: Reply): JsonObject {
  const joined = (type: "reasoning" | "text"): string =>
    parts.map((part) => (part.type === type ? part.text : "")).join("");
  const reasoning = includeReasoning && joined("reasoning");
  const calls = parts.flatMap((part) => (part.type === "call" ? [wireCall(part.call)] : []));
  return {
    role: "assistant",
    content: joined("text") || (finish.reason === "stop" ? "" : null),
    refusal: null,
    ...(reasoning && reasoningFields(reasoning)),
    ...(calls.length > 0 && { tool_calls: calls }),
  };
}

function envelope({ turn }: ChatRequest, object: string): JsonObject {
  return { id: newId("chatcmpl-"), object, created: Math.floor(Date.now() / 1000), model: turn.model };
}

/** Clients are split on which of the two names they read. */
function reasoningFields(text: string): JsonObject {
  return { reasoning: text, reasoning_content: text };
}

function wireCall({ id, name, arguments: text }: ToolCall): JsonObject {
  return { id, type: "function", function: { name, arguments: text } };
}

function sum(finishes: Finish[], pick: (finish: Finish) => number): number {
  return finishes.reduce((total, finish) => total + pick(finish), 0);
}

/** The choices share one prompt, which counts once. */
function usageOf(finishes: Finish[]): JsonObject {
  const input = finishes[0]?.usage.input ?? 0;
  const output = sum(finishes, ({ usage }) => usage.output);
  return {
    prompt_tokens: input,
    completion_tokens: output,
    total_tokens: input + output,
    prompt_tokens_details: { cached_tokens: finishes[0]?.usage.cached ?? 0 },
    completion_tokens_details: { reasoning_tokens: sum(finishes, ({ usage }) => usage.reasoning) },
  };
}

function reportOf(finishes: Finish[]): Report {
  return {
    repairs: [...new Set(finishes.flatMap(({ report }) => report.repairs))],
    generations: sum(finishes, ({ report }) => report.generations),
  };
}
