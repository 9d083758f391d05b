import type { TurnError } from "../../turn/error.ts";
import type { Finish, Usage } from "../../turn/events.ts";
import type { JsonObject, ToolCall } from "../../turn/turn.ts";
import { reasoningToken } from "../reasoning-token.ts";
import { withToolsLeftOut } from "../tools-left-out.ts";
import { itemId, newResponseId } from "./ids.ts";
import type { ResponsesRequest } from "./request.ts";

export type OutputItem = JsonObject & { id: string };
export type CallItem = OutputItem &
  ({ type: "function_call"; arguments: string } | { type: "custom_tool_call"; input: string });
export type ResponseObject = JsonObject & { id: string; status: string; output: OutputItem[] };

/** The two kinds of item that hold streamed text. */
export type TextKind = "reasoning" | "text";

/** The content part of an item that holds text. */
export function contentPart(kind: TextKind, text: string): JsonObject {
  if (kind === "reasoning") return { type: "reasoning_text", text };
  return { type: "output_text", text, annotations: [], logprobs: [] };
}

/** Most clients show only a summary, so it repeats the reasoning. */
export function summaryPart(text: string): JsonObject {
  return { type: "summary_text", text };
}

/** The fields of a reasoning item that show its text. */
export function shownReasoning(text: string): JsonObject {
  return { content: [contentPart("reasoning", text)], summary: [summaryPart(text)] };
}

/** A response in the making. Whole and streamed replies both build theirs here. */
export class Draft {
  readonly output: OutputItem[] = [];
  readonly #id = newResponseId();
  readonly #createdAt = Math.floor(Date.now() / 1000);
  readonly #request: ResponsesRequest;

  constructor(request: ResponsesRequest) {
    this.#request = request;
  }

  /** The next item, as it looks before any of its text. */
  emptyItem(kind: TextKind): OutputItem {
    const id = itemId(kind === "reasoning" ? "rs" : "msg", this.#id, this.output.length);
    if (kind === "reasoning") return { id, type: "reasoning", summary: [], content: [] };
    return { id, type: "message", role: "assistant", status: "in_progress", content: [] };
  }

  addText(kind: TextKind, text: string, isCut: boolean): OutputItem {
    const rest =
      kind === "reasoning"
        ? { ...shownReasoning(text), encrypted_content: reasoningToken(text) }
        : { content: [contentPart(kind, text)], status: isCut ? "incomplete" : "completed" };
    const item = { ...this.emptyItem(kind), ...rest };
    this.output.push(item);
    return item;
  }

  addCall(call: ToolCall): CallItem {
    const { name, namespace, isCustom } = this.#request.toolbox.address(call.name);
    const id = itemId(isCustom ? "ctc" : "fc", this.#id, this.output.length);
    const fields = { id, status: "completed", call_id: call.id, name, namespace };
    const item: CallItem = isCustom
      ? { type: "custom_tool_call", ...fields, input: JSON.parse(call.arguments).input }
      : { type: "function_call", ...fields, arguments: call.arguments };
    this.output.push(item);
    return item;
  }

  inProgress(): ResponseObject {
    return {
      id: this.#id,
      object: "response",
      created_at: this.#createdAt,
      status: "in_progress",
      error: null,
      incomplete_details: null,
      ...this.#request.echo,
      output: this.output,
      usage: null,
    };
  }

  finished({ reason, usage, report }: Finish): ResponseObject {
    const isCut = reason === "length";
    return {
      ...this.inProgress(),
      status: isCut ? "incomplete" : "completed",
      incomplete_details: isCut ? { reason: "max_output_tokens" } : null,
      usage: usageOf(usage),
      harmony_edge: withToolsLeftOut(report, this.#request.toolbox.leftOut),
    };
  }

  failed({ code, message }: TurnError): ResponseObject {
    return { ...this.inProgress(), status: "failed", error: { code, message }, store: false };
  }
}

function usageOf({ input, cached, output, reasoning }: Usage): JsonObject {
  return {
    input_tokens: input,
    input_tokens_details: { cached_tokens: cached },
    output_tokens: output,
    output_tokens_details: { reasoning_tokens: reasoning },
    total_tokens: input + output,
  };
}
