import type { Reply } from "../../turn/collect.ts";
import type { TurnError } from "../../turn/error.ts";
import type { Finish, TurnEvent, Usage } from "../../turn/events.ts";
import { newId } from "../../turn/id.ts";
import type { JsonObject, ToolCall } from "../../turn/turn.ts";
import { reasoningToken } from "../reasoning-token.ts";
import type { StreamEncoder } from "../stream-reply.ts";
import { withToolsLeftOut } from "../tools-left-out.ts";
import { anthropicError } from "./error.ts";
import type { MessagesRequest } from "./request.ts";

const STOP_REASONS = {
  stop: "end_turn",
  tool_calls: "tool_use",
  length: "max_tokens",
  content_filter: "refusal",
} as const;
const NO_USAGE: Usage = { input: 0, cached: 0, output: 0, reasoning: 0 };

/** A whole message, as JSON text: a call's input is spliced in as the model wrote it, so no number is rounded. */
export function messageJson(request: MessagesRequest, { parts, finish }: Reply): string {
  const blocks: string[] = [];
  let unsent = "";
  for (const [index, part] of parts.entries()) {
    if (part.type === "call") {
      if (unsent && request.thinking === "redacted") blocks.push(JSON.stringify(redacted(unsent)));
      unsent = "";
      blocks.push(withMember(toolUse(part.call), "input", part.call.arguments));
    } else if (part.type === "text") {
      // Reasoning that has no block of its own does not part the text around it.
      const goesOn =
        !hasThinkingBlocks(request) && parts[index - 2]?.type === "text" && parts[index - 1]?.type === "reasoning";
      const before = goesOn ? JSON.parse(blocks.pop() ?? "").text : "";
      blocks.push(JSON.stringify({ type: "text", text: before + part.text }));
    } else if (hasThinkingBlocks(request)) {
      const thinking = request.thinking === "shown" ? part.text : "";
      blocks.push(JSON.stringify({ type: "thinking", thinking, signature: reasoningToken(part.text) }));
    } else unsent += part.text;
  }
  const fields = { ...envelope(request), ...stopOf(finish), ...accountOf(request, finish) };
  return withMember(fields, "content", `[${blocks.join(",")}]`);
}

/** Encodes a turn as the events of a streamed message. */
export class BlockEncoder implements StreamEncoder {
  readonly #request: MessagesRequest;
  #index = -1;
  #openType: unknown;
  /** The reasoning that has not yet gone out in a token. */
  #reasoning = "";

  constructor(request: MessagesRequest) {
    this.#request = request;
  }

  /** The prompt's length is not known yet. It comes in `message_delta`. */
  open(): string {
    const unfinished = { content: [], stop_reason: null, stop_sequence: null, usage: usageOf(NO_USAGE) };
    return print({ type: "message_start", message: { ...envelope(this.#request), ...unfinished } });
  }

  encode(events: TurnEvent[]): string {
    let out = "";
    for (const event of events) {
      if (event.type === "reasoning") out += this.#think(event.text);
      else if (event.type === "text") out += this.#say(event.text);
      else if (event.type === "call") out += this.#call(event.call);
      else if (event.type === "finish") out += this.#finish(event);
    }
    return out;
  }

  heartbeat(): string {
    return print({ type: "ping" });
  }

  fail(error: TurnError): string {
    return print(anthropicError(error));
  }

  #think(text: string): string {
    this.#reasoning += text;
    if (!hasThinkingBlocks(this.#request)) return "";
    const start = this.#openType === "thinking" ? "" : this.#start({ type: "thinking", thinking: "", signature: "" });
    return this.#request.thinking === "shown" ? start + this.#delta("thinking_delta", "thinking", text) : start;
  }

  #say(text: string): string {
    const start = this.#openType === "text" ? "" : this.#start({ type: "text", text: "" });
    return start + this.#delta("text_delta", "text", text);
  }

  #call(call: ToolCall): string {
    const isRedacted = this.#request.thinking === "redacted" && this.#reasoning !== "";
    const carried = isRedacted ? this.#start(redacted(this.#takeReasoning())) : "";
    const start = this.#start({ ...toolUse(call), input: {} });
    return carried + start + this.#delta("input_json_delta", "partial_json", call.arguments);
  }

  #finish(finish: Finish): string {
    const delta = print({ type: "message_delta", delta: stopOf(finish), ...accountOf(this.#request, finish) });
    return this.#stop() + delta + print({ type: "message_stop" });
  }

  #start(block: JsonObject): string {
    const stop = this.#stop();
    this.#openType = block.type;
    return stop + print({ type: "content_block_start", index: ++this.#index, content_block: block });
  }

  #stop(): string {
    if (!this.#openType) return "";
    const stop = print({ type: "content_block_stop", index: this.#index });
    if (this.#openType !== "thinking") return stop;
    // In one delta: the SDK does not join the pieces of a signature.
    return this.#delta("signature_delta", "signature", reasoningToken(this.#takeReasoning())) + stop;
  }

  #takeReasoning(): string {
    const reasoning = this.#reasoning;
    this.#reasoning = "";
    return reasoning;
  }

  #delta(type: string, field: string, text: string): string {
    const delta = `{"type":"${type}","${field}":${JSON.stringify(text)}}`;
    return `event: content_block_delta\ndata: {"type":"content_block_delta","index":${this.#index},"delta":${delta}}\n\n`;
  }
}

function print(event: JsonObject): string {
  return `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`;
}

function withMember(fields: JsonObject, name: string, json: string): string {
  return `${JSON.stringify(fields).slice(0, -1)},"${name}":${json}}`;
}

function envelope({ turn }: MessagesRequest): JsonObject {
  return { id: newId("msg_"), type: "message", role: "assistant", model: turn.model };
}

function hasThinkingBlocks({ thinking }: MessagesRequest): boolean {
  return thinking === "shown" || thinking === "omitted";
}

function redacted(reasoning: string): JsonObject {
  return { type: "redacted_thinking", data: reasoningToken(reasoning) };
}

function toolUse({ id, name }: ToolCall): JsonObject {
  return { type: "tool_use", id, name };
}

function stopOf({ reason, stopString }: Finish): JsonObject {
  if (reason === "stop" && stopString !== undefined) return { stop_reason: "stop_sequence", stop_sequence: stopString };
  return { stop_reason: STOP_REASONS[reason], stop_sequence: null };
}

function accountOf({ toolsLeftOut }: MessagesRequest, { usage, report }: Finish): JsonObject {
  return { usage: usageOf(usage), harmony_edge: withToolsLeftOut(report, toolsLeftOut) };
}

/** Anthropic counts cached tokens beside `input_tokens`, not within them. */
function usageOf({ input, cached, output }: Usage): JsonObject {
  return {
    input_tokens: input - cached,
    cache_creation_input_tokens: 0,
    cache_read_input_tokens: cached,
    output_tokens: output,
  };
}
