import type { TurnError } from "../../turn/error.ts";
import type { Finish, SampledToken, Usage } from "../../turn/events.ts";
import type { JsonObject, ToolCall } from "../../turn/turn.ts";
import { freeTextOf } from "../free-text.ts";
import type { ReasoningTokens } from "../reasoning-token.ts";
import { withToolsLeftOut } from "../tools-left-out.ts";
import { responseError } from "./error.ts";
import { itemId, newResponseId } from "./ids.ts";
import type { Toolbox } from "./tools.ts";

export type OutputItem = JsonObject & { id: string };
export type CallItem = OutputItem &
  ({ type: "function_call"; arguments: string } | { type: "custom_tool_call"; input: string });
export type ResponseObject = JsonObject & { id: string; status: string; output: OutputItem[] };

/** The two kinds of item that hold streamed text. */
export type TextKind = "reasoning" | "text";

/** The text of one such item. */
export interface ItemText {
  type: TextKind;
  text: string;
  tokens?: SampledToken[];
}

/** How an item's text ends: with more of the turn to come, as the turn's answer, or cut short. */
export type ItemEnding = "followed" | "answer" | "cut";

const MESSAGE_FIELDS: Record<ItemEnding, JsonObject> = {
  followed: { status: "completed", phase: "commentary" },
  answer: { status: "completed", phase: "final_answer" },
  cut: { status: "incomplete" },
};

const INCOMPLETE_REASONS: Partial<Record<Finish["reason"], string>> = {
  length: "max_output_tokens",
  content_filter: "content_filter",
};

/** The ending of a turn's last text. */
export function endingAt({ reason }: Finish): ItemEnding {
  if (INCOMPLETE_REASONS[reason]) return "cut";
  return reason === "stop" ? "answer" : "followed";
}

/** The content part of an item that holds text. */
export function contentPart(kind: TextKind, text: string, logprobs: SampledToken[] = []): JsonObject {
  if (kind === "reasoning") return { type: "reasoning_text", text };
  return { type: "output_text", text, annotations: [], logprobs };
}

/** Most clients show only a summary, so it repeats the reasoning. */
export function summaryPart(text: string): JsonObject {
  return { type: "summary_text", text };
}

/** The fields of a reasoning item that show its text. */
export function shownReasoning(text: string): JsonObject {
  return { content: [contentPart("reasoning", text)], summary: [summaryPart(text)] };
}

/** A response in the making. Whole and streamed replies both build theirs here. Its output holds only ended items. */
export class ResponseDraft {
  readonly output: OutputItem[] = [];
  readonly #id = newResponseId();
  readonly #createdAt = now();
  readonly #echo: JsonObject;
  readonly #toolbox: Toolbox;
  readonly #tokens: ReasoningTokens;

  /** @param echo The request's fields that the response repeats. */
  constructor(echo: JsonObject, toolbox: Toolbox, tokens: ReasoningTokens) {
    this.#tokens = tokens;
    this.#echo = echo;
    this.#toolbox = toolbox;
  }

  /** The next item, as it looks before any of its text. */
  emptyItem(kind: TextKind): OutputItem {
    if (kind === "reasoning") return { id: this.#nextId("rs"), type: "reasoning", summary: [], content: [] };
    return { id: this.#nextId("msg"), type: "message", role: "assistant", status: "in_progress", content: [] };
  }

  /** The next item if it is a call, as it looks before any of its arguments. */
  emptyCall(call: Pick<ToolCall, "id" | "name">): CallItem {
    const { name, namespace, isCustom } = this.#toolbox.address(call.name);
    const id = this.#nextId(isCustom ? "ctc" : "fc");
    const fields = { id, status: "in_progress", call_id: call.id, name, namespace };
    return isCustom
      ? { type: "custom_tool_call", ...fields, input: "" }
      : { type: "function_call", ...fields, arguments: "" };
  }

  addText({ type, text, tokens }: ItemText, ending: ItemEnding): OutputItem {
    const rest =
      type === "reasoning"
        ? { ...shownReasoning(text), encrypted_content: this.#tokens.seal(text) }
        : { content: [contentPart(type, text, tokens)], ...MESSAGE_FIELDS[ending] };
    const item = { ...this.emptyItem(type), ...rest };
    this.output.push(item);
    return item;
  }

  addCall(call: ToolCall): CallItem {
    const empty = this.emptyCall(call);
    const text = empty.type === "function_call" ? { arguments: call.arguments } : { input: freeTextOf(call) };
    const item = { ...empty, status: "completed", ...text };
    this.output.push(item);
    return item;
  }

  inProgress(): ResponseObject {
    return {
      id: this.#id,
      object: "response",
      created_at: this.#createdAt,
      completed_at: null,
      status: "in_progress",
      error: null,
      incomplete_details: null,
      ...this.#echo,
      output: this.output,
      usage: null,
    };
  }

  finished({ reason, usage, report }: Finish): ResponseObject {
    const cause = INCOMPLETE_REASONS[reason];
    return {
      ...this.inProgress(),
      ...(cause
        ? { status: "incomplete", incomplete_details: { reason: cause } }
        : { status: "completed", completed_at: now() }),
      usage: usageOf(usage),
      harmony_edge: withToolsLeftOut(report, this.#toolbox.leftOut),
    };
  }

  failed(error: TurnError): ResponseObject {
    return { ...this.inProgress(), status: "failed", error: responseError(error), store: false };
  }

  #nextId(prefix: string): string {
    return itemId(prefix, { responseId: this.#id, side: "output", index: this.output.length });
  }
}

function now(): number {
  return Math.floor(Date.now() / 1000);
}

function usageOf({ input, cached, output, reasoning }: Usage): JsonObject {
  return {
    input_tokens: input,
    input_tokens_details: { cached_tokens: cached, cache_write_tokens: 0 },
    output_tokens: output,
    output_tokens_details: { reasoning_tokens: reasoning },
    total_tokens: input + output,
  };
}
