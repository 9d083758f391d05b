import * as z from "zod";
import type { ToolCall } from "../turn/turn.ts";

export interface ChatChoice {
  content: string;
  reasoning: string;
  calls: ToolCall[];
  finish?: string;
}

const text = z.string().nullish();
const count = z.number().nullish();
const wireCall = z.object({ index: count, id: text, function: z.object({ name: text, arguments: text }).nullish() });
const wireMessage = z
  .object({ content: text, reasoning: text, reasoning_content: text, tool_calls: z.array(wireCall).nullish() })
  .nullish();
const wireChoice = z.object({ index: count, delta: wireMessage, message: wireMessage, finish_reason: text });
/** A chunk, or a whole completion. */
const wireReply = z.object({
  choices: z.array(wireChoice),
  usage: z.looseObject({ completion_tokens: count }).nullish(),
  harmony_edge: z.looseObject({ repairs: z.array(z.string()), generations: z.number() }).optional(),
});
type WireReply = z.output<typeof wireReply>;

/** Puts a Chat reply together as OpenAI's clients do, from its chunks or from the whole of it. It repairs nothing. */
export class ChatReply {
  readonly choices: ChatChoice[] = [];
  usage: WireReply["usage"];
  /** The proxy's own account of the turn. */
  report: WireReply["harmony_edge"];
  /** By choice and call index. A server need not number its calls from 0, or without gaps. */
  readonly #calls = new Map<string, ToolCall>();

  /** Adds one parsed chunk or completion. Returns false for anything else, such as an error. */
  add(payload: unknown): boolean {
    const reply = wireReply.safeParse(payload).data;
    if (!reply) return false;
    for (const choice of reply.choices) this.#addChoice(choice);
    this.usage = reply.usage ?? this.usage;
    this.report = reply.harmony_edge ?? this.report;
    return true;
  }

  #addChoice({ index: given, delta, message: whole, finish_reason }: z.output<typeof wireChoice>): void {
    const index = given ?? 0;
    const choice = this.choices[index] ?? { content: "", reasoning: "", calls: [] };
    this.choices[index] = choice;
    const message = delta ?? whole;
    choice.content += message?.content ?? "";
    choice.reasoning += message?.reasoning || message?.reasoning_content || "";
    choice.finish = finish_reason ?? choice.finish;
    for (const [position, part] of (message?.tool_calls ?? []).entries()) {
      const key = `${index} ${delta ? (part.index ?? position) : position}`;
      const call = this.#calls.get(key) ?? { id: "", name: "", arguments: "" };
      if (!this.#calls.has(key)) choice.calls.push(call);
      this.#calls.set(key, call);
      call.id = part.id || call.id;
      call.name = part.function?.name || call.name;
      call.arguments += part.function?.arguments ?? "";
    }
  }
}
