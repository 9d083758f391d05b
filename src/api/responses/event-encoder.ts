import type { TurnError } from "../../turn/error.ts";
import type { Finish, TurnEvent } from "../../turn/events.ts";
import type { JsonObject, ToolCall } from "../../turn/turn.ts";
import { openAiError } from "../openai-error.ts";
import type { StreamEncoder } from "../stream-reply.ts";
import { contentPart, type Draft, type ResponseObject, summaryPart, type TextKind } from "./draft.ts";
import { inResponsesTerms } from "./error.ts";

const TEXT_EVENTS = {
  reasoning: { delta: "response.reasoning_text.delta", done: "response.reasoning_text.done" },
  text: { delta: "response.output_text.delta", done: "response.output_text.done" },
} as const;

interface OpenItem {
  kind: TextKind;
  text: string;
  place: { item_id: string; output_index: number };
  /** The fields that each of its deltas repeats, printed once. */
  deltaFields: string;
}

/** Encodes a turn as the events of a streamed response. */
export class EventEncoder implements StreamEncoder {
  readonly #draft: Draft;
  readonly #keep: (response: ResponseObject) => Promise<ResponseObject>;
  /** Events get their numbers as they leave, because a heartbeat may overtake those that wait for storage. */
  #queue: { type: string; fields: string }[] = [];
  #sequence = 0;
  #item: OpenItem | undefined;

  /** `keep` stores the finished response, and gives it back as the client should see it. */
  constructor(draft: Draft, keep: (response: ResponseObject) => Promise<ResponseObject>) {
    this.#draft = draft;
    this.#keep = keep;
  }

  open(): string {
    const fields = membersOf({ response: this.#draft.inProgress() });
    return this.#print("response.created", fields) + this.#print("response.in_progress", fields);
  }

  encode(events: TurnEvent[]): string | Promise<string> {
    for (const event of events) {
      if (event.type === "reasoning" || event.type === "text") this.#write(event.type, event.text);
      else if (event.type === "call") this.#call(event.call);
      else if (event.type === "finish") return this.#finish(event);
    }
    return this.#flush();
  }

  /** The only form that every client accepts, and that resets Codex's idle timer. */
  heartbeat(): string {
    return this.#print("keepalive", "");
  }

  /** Some clients raise only on `error`, flat or nested, and Codex reads only `response.failed`. */
  fail(thrown: TurnError): string {
    const { error } = openAiError(inResponsesTerms(thrown));
    this.#closeItem(true);
    this.#emit("error", { code: error.code, message: error.message, param: error.param, error });
    this.#emit("response.failed", { response: this.#draft.failed(thrown) });
    return this.#flush();
  }

  #write(kind: TextKind, text: string): void {
    const item = this.#item?.kind === kind ? this.#item : this.#openItem(kind);
    item.text += text;
    this.#queue.push({ type: TEXT_EVENTS[kind].delta, fields: `${item.deltaFields},"delta":${JSON.stringify(text)}` });
  }

  #openItem(kind: TextKind): OpenItem {
    this.#closeItem(false);
    const item = this.#draft.emptyItem(kind);
    const place = { item_id: item.id, output_index: this.#draft.output.length };
    this.#emit("response.output_item.added", { output_index: place.output_index, item });
    this.#emit("response.content_part.added", { ...place, content_index: 0, part: contentPart(kind, "") });
    this.#item = { kind, text: "", place, deltaFields: membersOf(textFields(kind, place)) };
    return this.#item;
  }

  #closeItem(isCut: boolean): void {
    if (!this.#item) return;
    const { kind, text, place } = this.#item;
    this.#item = undefined;
    this.#emit(TEXT_EVENTS[kind].done, { ...textFields(kind, place), text });
    this.#emit("response.content_part.done", { ...place, content_index: 0, part: contentPart(kind, text) });
    if (kind === "reasoning") this.#summarize({ ...place, summary_index: 0 }, text);
    const item = this.#draft.addText(kind, text, isCut);
    this.#emit("response.output_item.done", { output_index: place.output_index, item });
  }

  /** The summary follows the reasoning: a client that shows both would otherwise mix the two word by word. */
  #summarize(place: JsonObject, text: string): void {
    this.#emit("response.reasoning_summary_part.added", { ...place, part: summaryPart("") });
    this.#emit("response.reasoning_summary_text.delta", { ...place, delta: text });
    this.#emit("response.reasoning_summary_text.done", { ...place, text });
    this.#emit("response.reasoning_summary_part.done", { ...place, part: summaryPart(text) });
  }

  #call(call: ToolCall): void {
    this.#closeItem(false);
    const output_index = this.#draft.output.length;
    const item = this.#draft.addCall(call);
    const place = { item_id: item.id, output_index };
    const [event, field] =
      item.type === "function_call" ? ["function_call_arguments", "arguments"] : ["custom_tool_call_input", "input"];
    this.#emit("response.output_item.added", { output_index, item: { ...item, status: "in_progress", [field]: "" } });
    this.#emit(`response.${event}.delta`, { ...place, delta: item[field] });
    this.#emit(`response.${event}.done`, { ...place, name: item.name, [field]: item[field] });
    this.#emit("response.output_item.done", { output_index, item });
  }

  async #finish(finish: Finish): Promise<string> {
    this.#closeItem(finish.reason === "length");
    const response = await this.#keep(this.#draft.finished(finish));
    this.#emit(`response.${response.status}`, { response });
    return this.#flush();
  }

  #emit(type: string, fields: JsonObject): void {
    this.#queue.push({ type, fields: membersOf(fields) });
  }

  #flush(): string {
    let out = "";
    for (const { type, fields } of this.#queue) out += this.#print(type, fields);
    this.#queue = [];
    return out;
  }

  #print(type: string, fields: string): string {
    return `event: ${type}\ndata: {"type":"${type}","sequence_number":${this.#sequence++}${fields}}\n\n`;
  }
}

function textFields(kind: TextKind, place: OpenItem["place"]): JsonObject {
  return { ...place, content_index: 0, ...(kind === "text" && { logprobs: [] }) };
}

/** An object's members as JSON text that can follow other members. */
function membersOf(fields: JsonObject): string {
  return `,${JSON.stringify(fields).slice(1, -1)}`;
}
