import type { Reply } from "../../turn/collect.ts";
import type { TurnError } from "../../turn/error.ts";
import type { CallStep, Finish, TurnEvent, Usage } from "../../turn/events.ts";
import { newId } from "../../turn/id.ts";
import type { JsonObject, ToolCall } from "../../turn/turn.ts";
import type { StreamEncoder } from "../stream-reply.ts";
import { withToolsLeftOut } from "../tools-left-out.ts";
import { anthropicError } from "./error.ts";
import type { ReplyOptions } from "./request.ts";

const STOP_REASONS = {
  stop: "end_turn",
  tool_calls: "tool_use",
  length: "max_tokens",
  content_filter: "refusal",
} as const;
const NO_USAGE: Usage = { input: 0, cached: 0, output: 0, reasoning: 0 };

/** The delta that adds to a block of each type, and its field. */
const DELTAS = {
  thinking: ["thinking_delta", "thinking"],
  text: ["text_delta", "text"],
  tool_use: ["input_json_delta", "partial_json"],
} as const;

/** A whole message, as JSON text: a call's input is spliced in as the model wrote it, so no number is rounded. */
export function messageJson(options: ReplyOptions, { parts, finish }: Reply): string {
  const blocks: string[] = [];
  let text = "";
  let hidden = "";
  // Text waits for the next block, since reasoning that has no block of its own does not part the text around it.
  const add = (...next: string[]): void => {
    if (text) blocks.push(JSON.stringify({ type: "text", text }));
    text = "";
    blocks.push(...next);
  };
  for (const part of parts) {
    if (part.type === "text") text += part.text;
    else if (part.type === "call") {
      if (hidden && options.thinking === "redacted") add(JSON.stringify(redacted(hidden, options)));
      hidden = "";
      add(withMember(toolUse(part.call), "input", part.call.arguments));
    } else if (hasThinkingBlocks(options)) {
      const thinking = options.thinking === "shown" ? part.text : "";
      add(JSON.stringify({ type: "thinking", thinking, signature: options.tokens.seal(part.text) }));
    } else hidden += part.text;
  }
  add();
  const fields = { ...envelope(options), ...stopOf(finish), ...accountOf(options, finish) };
  return withMember(fields, "content", `[${blocks.join(",")}]`);
}

/** Encodes a turn as the events of a streamed message. */
export class BlockEncoder implements StreamEncoder {
  readonly #options: ReplyOptions;
  #index = -1;
  #openType: keyof typeof DELTAS | undefined;
  /** The reasoning that has not yet gone out in a token. */
  #reasoning = "";

  constructor(options: ReplyOptions) {
    this.#options = options;
  }

  /** The prompt's length is not known yet. It comes in `message_delta`. */
  open(): string {
    const unfinished = { content: [], stop_reason: null, stop_sequence: null, usage: usageOf(NO_USAGE) };
    return print({ type: "message_start", message: { ...envelope(this.#options), ...unfinished } });
  }

  encode(events: TurnEvent[]): string {
    let out = "";
    for (const event of events) {
      if (event.type === "reasoning") out += this.#think(event.text);
      else if (event.type === "text") out += this.#say(event.text);
      else if (event.type === "call") out += this.#call(event);
      else if (event.type === "finish") out += this.#finish(event);
    }
    return out;
  }

  /** The SDKs drop a ping before their caller sees it, so an open block gets an empty delta too. */
  heartbeat(): string {
    return print({ type: "ping" }) + this.#add("");
  }

  /** An open call's block is never stopped: clients run a call when its block stops. */
  fail(error: TurnError): string {
    return print(anthropicError(error));
  }

  #think(text: string): string {
    this.#reasoning += text;
    if (!hasThinkingBlocks(this.#options)) return "";
    const start = this.#openType === "thinking" ? "" : this.#open("thinking", { thinking: "", signature: "" });
    return this.#options.thinking === "shown" ? start + this.#add(text) : start;
  }

  #say(text: string): string {
    const start = this.#openType === "text" ? "" : this.#open("text", { text: "" });
    return start + this.#add(text);
  }

  #call({ opening, text, closed }: CallStep): string {
    const start = opening ? this.#redact() + this.#open("tool_use", { ...toolUse(opening), input: {} }) : "";
    return start + (text && this.#add(text)) + (closed ? this.#close() : "");
  }

  #redact(): string {
    if (this.#options.thinking !== "redacted" || !this.#reasoning) return "";
    return this.#close() + this.#start(redacted(this.#takeReasoning(), this.#options)) + this.#stop();
  }

  #finish(finish: Finish): string {
    const delta = print({ type: "message_delta", delta: stopOf(finish), ...accountOf(this.#options, finish) });
    return this.#close() + delta + print({ type: "message_stop" });
  }

  #open(type: keyof typeof DELTAS, fields: JsonObject): string {
    const closing = this.#close();
    this.#openType = type;
    return closing + this.#start({ type, ...fields });
  }

  #add(text: string): string {
    if (!this.#openType) return "";
    const [type, field] = DELTAS[this.#openType];
    return this.#delta(type, field, text);
  }

  #close(): string {
    const type = this.#openType;
    this.#openType = undefined;
    if (type !== "thinking") return type ? this.#stop() : "";
    // In one delta: the SDK does not join the pieces of a signature.
    return this.#delta("signature_delta", "signature", this.#options.tokens.seal(this.#takeReasoning())) + this.#stop();
  }

  #start(block: JsonObject): string {
    return print({ type: "content_block_start", index: ++this.#index, content_block: block });
  }

  #stop(): string {
    return print({ type: "content_block_stop", index: this.#index });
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

function envelope({ model }: ReplyOptions): JsonObject {
  return { id: newId("msg_"), type: "message", role: "assistant", model };
}

function hasThinkingBlocks({ thinking }: ReplyOptions): boolean {
  return thinking === "shown" || thinking === "omitted";
}

function redacted(reasoning: string, { tokens }: ReplyOptions): JsonObject {
  return { type: "redacted_thinking", data: tokens.seal(reasoning) };
}

function toolUse({ id, name }: Pick<ToolCall, "id" | "name">): JsonObject {
  return { type: "tool_use", id, name };
}

function stopOf({ reason, stopString }: Finish): JsonObject {
  if (reason === "stop" && stopString !== undefined) return { stop_reason: "stop_sequence", stop_sequence: stopString };
  return { stop_reason: STOP_REASONS[reason], stop_sequence: null };
}

function accountOf({ toolsLeftOut }: ReplyOptions, { usage, report }: Finish): JsonObject {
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
