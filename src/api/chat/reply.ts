import type { Reply } from "../../turn/collect.ts";
import type { TurnError } from "../../turn/error.ts";
import type { CallStep, Finish, Report, SampledToken, TurnEvent } from "../../turn/events.ts";
import { newId } from "../../turn/id.ts";
import type { JsonObject, ToolCall } from "../../turn/turn.ts";
import { FreeTextReader, freeTextOf } from "../free-text.ts";
import { openAiError } from "../openai-error.ts";
import type { StreamEncoder } from "../stream-reply.ts";
import type { ReplyOptions } from "./request.ts";

/** A whole `chat.completion`. */
export function chatCompletion(options: ReplyOptions, replies: Reply[]): JsonObject {
  const finishes = replies.map(({ finish }) => finish);
  const choices = replies.map((reply, index) => ({
    index,
    message: messageOf(options, reply),
    logprobs: options.includeLogprobs ? wireLogprobs(tokensOf(reply)) : null,
    finish_reason: reply.finish.reason,
  }));
  return {
    ...envelope(options, "chat.completion"),
    choices,
    usage: usageOf(finishes),
    harmony_edge: reportOf(finishes),
  };
}

/** How one choice of a stream stands. */
interface Choice {
  index: number;
  calls: number;
  /** Set while the latest call is a custom tool's. */
  freeText?: FreeTextReader;
  finish?: Finish;
}

/** Encodes the choices of one request as `chat.completion.chunk` events. */
export class ChunkEncoder implements StreamEncoder {
  readonly #options: ReplyOptions;
  /** The fields that every chunk repeats, printed once, with the object left open. */
  readonly #head: string;
  readonly #choices: Choice[];

  constructor(options: ReplyOptions) {
    this.#options = options;
    this.#head = `data: ${JSON.stringify(envelope(options, "chat.completion.chunk")).slice(0, -1)},`;
    this.#choices = Array.from({ length: options.choices }, (_, index) => ({ index, calls: 0 }));
  }

  open(): string {
    return this.#choices.map((choice) => this.#delta(choice, { role: "assistant", content: "" })).join("");
  }

  encode(events: TurnEvent[], index: number): string {
    const choice = this.#choices[index] as Choice;
    let out = "";
    for (const event of events) {
      if (event.type === "text") out += this.#delta(choice, { content: event.text }, event.tokens);
      else if (event.type === "call") out += this.#call(choice, event);
      else if (event.type === "finish") out += this.#finish(choice, event);
      else if (event.type === "reasoning" && this.#options.includeReasoning)
        out += this.#delta(choice, reasoningFields(event.text));
    }
    return out;
  }

  /** An empty delta, for a choice that is still open. A chunk with no choice would break `chunk.choices[0]`. */
  heartbeat(): string {
    const open = this.#choices.find(({ finish }) => !finish);
    return open ? this.#delta(open, {}) : "";
  }

  fail(error: TurnError): string {
    return `data: ${JSON.stringify(openAiError(error))}\n\n`;
  }

  #call(choice: Choice, step: CallStep): string {
    const { opening } = step;
    if (opening) {
      choice.calls++;
      choice.freeText = this.#options.customTools.has(opening.name) ? new FreeTextReader() : undefined;
    }
    const text = choice.freeText?.read(step) ?? step.text;
    if (!opening && !text) return "";
    const call = wireCall(choice.freeText !== undefined, opening, text);
    return this.#delta(choice, { tool_calls: [{ index: choice.calls - 1, ...call }] });
  }

  #finish(choice: Choice, finish: Finish): string {
    choice.finish = finish;
    const choices = [{ index: choice.index, delta: {}, logprobs: null, finish_reason: finish.reason }];
    const finishes = this.#choices.flatMap((each) => each.finish ?? []);
    if (finishes.length < this.#choices.length) return this.#chunk({ choices });
    const harmony_edge = reportOf(finishes);
    const last = this.#options.includeUsage
      ? this.#chunk({ choices }) + this.#chunk({ choices: [], usage: usageOf(finishes), harmony_edge })
      : this.#chunk({ choices, harmony_edge });
    return `${last}data: [DONE]\n\n`;
  }

  #delta({ index }: Choice, delta: JsonObject, tokens?: SampledToken[]): string {
    const logprobs = tokens ? wireLogprobs(tokens) : null;
    return this.#chunk({ choices: [{ index, delta, logprobs, finish_reason: null }] });
  }

  #chunk(fields: JsonObject): string {
    return `${this.#head}${JSON.stringify(fields).slice(1)}\n\n`;
  }
}

function messageOf({ includeReasoning, customTools }: ReplyOptions, { parts, finish }: Reply): JsonObject {
  const joined = (type: "reasoning" | "text"): string =>
    parts.map((part) => (part.type === type ? part.text : "")).join("");
  const reasoning = includeReasoning && joined("reasoning");
  const calls = parts.flatMap((part) => {
    if (part.type !== "call") return [];
    const isCustom = customTools.has(part.call.name);
    return wireCall(isCustom, part.call, isCustom ? freeTextOf(part.call) : part.call.arguments);
  });
  return {
    role: "assistant",
    content: joined("text") || (finish.reason === "stop" ? "" : null),
    refusal: null,
    ...(reasoning && reasoningFields(reasoning)),
    ...(calls.length > 0 && { tool_calls: calls }),
  };
}

function tokensOf({ parts }: Reply): SampledToken[] {
  return parts.flatMap((part) => (part.type === "text" ? (part.tokens ?? []) : []));
}

function wireLogprobs(content: SampledToken[]): JsonObject {
  return { content, refusal: null };
}

function envelope({ model }: ReplyOptions, object: string): JsonObject {
  return { id: newId("chatcmpl-"), object, created: Math.floor(Date.now() / 1000), model };
}

/** Clients are split on which of the two names they read. */
function reasoningFields(text: string): JsonObject {
  return { reasoning: text, reasoning_content: text };
}

/** A call, or with no `head`, more of its text. */
function wireCall(isCustom: boolean, head: Pick<ToolCall, "id" | "name"> | undefined, text: string): JsonObject {
  const [type, field] = isCustom ? ["custom", "input"] : ["function", "arguments"];
  return { ...(head && { id: head.id, type }), [type]: { name: head?.name, [field]: text } };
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
