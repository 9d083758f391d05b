import type { TurnError } from "../../turn/error.ts";
import type { CallStep, Finish, SampledToken, TurnEvent } from "../../turn/events.ts";
import type { JsonObject, ToolCall } from "../../turn/turn.ts";
import { FreeTextReader } from "../free-text.ts";
import { openAiError } from "../openai-error.ts";
import type { StreamEncoder } from "../stream-reply.ts";
import {
  contentPart,
  endingAt,
  type ItemEnding,
  type ItemText,
  type ResponseDraft,
  summaryPart,
  type TextKind,
} from "./draft.ts";
import { inResponsesTerms } from "./error.ts";
import type { Keep } from "./stored.ts";

/** How the names of an item's `.delta` and `.done` events begin. */
const STEMS = {
  reasoning: "response.reasoning_text",
  text: "response.output_text",
  function_call: "response.function_call_arguments",
  custom_tool_call: "response.custom_tool_call_input",
} as const;

/** The item that is being written. */
interface OpenItem {
  type: keyof typeof STEMS;
  place: { item_id: string; output_index: number };
  /** The fields that each of its deltas repeats, printed once. */
  deltaFields: string;
  /** Not kept for a call, which comes whole when it closes. */
  text: string;
  tokens: SampledToken[];
  freeText?: FreeTextReader;
}

/** Encodes a turn as the events of a streamed response. */
export class EventEncoder implements StreamEncoder {
  readonly #draft: ResponseDraft;
  readonly #keep: Keep;
  /** The events that have yet to go out. */
  #out = "";
  #sequence = 0;
  #item: OpenItem | undefined;

  constructor(draft: ResponseDraft, keep: Keep) {
    this.#draft = draft;
    this.#keep = keep;
  }

  open(): string {
    const fields = membersOf({ response: this.#draft.inProgress() });
    this.#print("response.created", fields);
    this.#print("response.in_progress", fields);
    return this.#flush();
  }

  encode(events: TurnEvent[]): string | Promise<string> {
    for (const event of events) {
      if (event.type === "finish") return this.#finish(event);
      if (event.type === "call") this.#call(event);
      else if (event.type === "text" || event.type === "reasoning") this.#write(event);
    }
    return this.#flush();
  }

  /**
   * An empty delta or, between items, the response so far. OpenAI's own `keepalive` event is not in its Python types,
   * and `response.in_progress` in the middle of an item would make its JavaScript SDK forget that item.
   */
  heartbeat(): string {
    if (this.#item) this.#delta(this.#item, "");
    else this.#emit("response.in_progress", { response: this.#draft.inProgress() });
    return this.#flush();
  }

  /**
   * Some clients raise only on `error`, flat or nested, and Codex reads only `response.failed`.
   * An open call gets no `done` event and no place in the output: clients run a call that has either.
   */
  fail(thrown: TurnError): string {
    const { error } = openAiError(inResponsesTerms(thrown));
    this.#closeText("cut");
    this.#emit("error", { code: error.code, message: error.message, param: error.param, error });
    this.#emit("response.failed", { response: this.#draft.failed(thrown) });
    return this.#flush();
  }

  #write({ type, text, tokens }: ItemText): void {
    if (!text && this.#item?.type !== type) return;
    const item = this.#item?.type === type ? this.#item : this.#openText(type);
    item.text += text;
    for (const token of tokens ?? []) item.tokens.push(token);
    this.#delta(item, text, tokens);
  }

  #openText(type: TextKind): OpenItem {
    this.#closeText("followed");
    const item = this.#open(type, this.#draft.emptyItem(type), { content_index: 0 });
    this.#emit("response.content_part.added", { ...item.place, content_index: 0, part: contentPart(type, "") });
    return item;
  }

  #closeText(ending: ItemEnding): void {
    if (this.#item?.type !== "reasoning" && this.#item?.type !== "text") return;
    const { type, text, tokens, place } = this.#item;
    const part = { ...place, content_index: 0 };
    this.#emit(`${STEMS[type]}.done`, { ...part, text, ...(type === "text" && { logprobs: tokens }) });
    this.#emit("response.content_part.done", { ...part, part: contentPart(type, text, tokens) });
    if (type === "reasoning") this.#summarize({ ...place, summary_index: 0 }, text);
    this.#close(place, this.#draft.addText({ type, text, tokens }, ending));
  }

  /** The summary follows the reasoning: a client that shows both would otherwise mix the two word by word. */
  #summarize(place: JsonObject, text: string): void {
    this.#emit("response.reasoning_summary_part.added", { ...place, part: summaryPart("") });
    this.#emit("response.reasoning_summary_text.delta", { ...place, delta: text });
    this.#emit("response.reasoning_summary_text.done", { ...place, text });
    this.#emit("response.reasoning_summary_part.done", { ...place, part: summaryPart(text) });
  }

  #call(step: CallStep): void {
    const open = step.opening ? this.#openCall(step.opening) : (this.#item as OpenItem);
    const text = open.freeText?.read(step) ?? step.text;
    if (text) this.#delta(open, text);
    if (!step.closed) return;
    const item = this.#draft.addCall(step.closed);
    const field = item.type === "function_call" ? "arguments" : "input";
    this.#emit(`${STEMS[item.type]}.done`, { ...open.place, name: item.name, [field]: item[field] });
    this.#close(open.place, item);
  }

  #openCall(call: Pick<ToolCall, "id" | "name">): OpenItem {
    this.#closeText("followed");
    const empty = this.#draft.emptyCall(call);
    const item = this.#open(empty.type, empty);
    if (empty.type === "custom_tool_call") item.freeText = new FreeTextReader();
    return item;
  }

  #open(type: OpenItem["type"], item: { id: string }, deltaFields?: JsonObject): OpenItem {
    const place = { item_id: item.id, output_index: this.#draft.output.length };
    this.#emit("response.output_item.added", { output_index: place.output_index, item });
    this.#item = { type, place, deltaFields: membersOf({ ...place, ...deltaFields }), text: "", tokens: [] };
    return this.#item;
  }

  #delta({ type, deltaFields }: OpenItem, text: string, tokens?: SampledToken[]): void {
    const logprobs = type === "text" ? `,"logprobs":${tokens ? JSON.stringify(tokens) : "[]"}` : "";
    this.#print(`${STEMS[type]}.delta`, `${deltaFields}${logprobs},"delta":${JSON.stringify(text)}`);
  }

  #close({ output_index }: OpenItem["place"], item: JsonObject): void {
    this.#item = undefined;
    this.#emit("response.output_item.done", { output_index, item });
  }

  async #finish(finish: Finish): Promise<string> {
    this.#closeText(endingAt(finish));
    const response = await this.#keep(this.#draft.finished(finish));
    this.#emit(`response.${response.status}`, { response });
    return this.#flush();
  }

  #emit(type: string, fields: JsonObject): void {
    this.#print(type, membersOf(fields));
  }

  #print(type: string, fields: string): void {
    this.#out += `event: ${type}\ndata: {"type":"${type}","sequence_number":${this.#sequence++}${fields}}\n\n`;
  }

  #flush(): string {
    const out = this.#out;
    this.#out = "";
    return out;
  }
}

/** An object's members as JSON text that can follow other members. */
function membersOf(fields: JsonObject): string {
  return `,${JSON.stringify(fields).slice(1, -1)}`;
}
