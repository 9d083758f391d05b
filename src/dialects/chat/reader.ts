import { HarmonyParser } from "../../harmony/parser.ts";
import type { Chunk } from "../../origin/generation.ts";
import { ForcedJson } from "../../repair/forced-json.ts";
import { readLeakedCalls, readTrailingCalls } from "../../repair/leaked-call.ts";
import { MarkupScanner, type Segment } from "../../repair/markup-scanner.ts";
import { PrefixStripper } from "../../repair/prefix-stripper.ts";
import { type RawCall, readCall, UNREADABLE } from "../../repair/read-call.ts";
import { TurnError } from "../../turn/error.ts";
import type { Piece, Written } from "../../turn/piece.ts";
import { isObject, type JsonObject, mustCall, type Turn } from "../../turn/turn.ts";
import { ParsedCalls } from "./parsed-calls.ts";
import { PieceWriter } from "./piece-writer.ts";

export interface ReaderOptions {
  /** The turn as this generation was asked for it. */
  turn: Pick<Turn, "tools" | "toolChoice" | "format">;
  within: Written | undefined;
  /** The client already has a preamble, which a call that is asked for again would only repeat. */
  hasPreamble?: boolean;
  opensThink(): Promise<boolean>;
}

/** Reads one reply from an origin's chat route, and puts whatever the origin misfiled where it belongs. */
export class ChatReader {
  hasReasoningField = false;
  readonly #options: ReaderOptions;
  readonly #toolNames: string[];
  readonly #out: PieceWriter;
  readonly #forced: ForcedJson | undefined;
  readonly #parsed = new ParsedCalls();
  readonly #leaked: RawCall[] = [];
  /** An old vLLM leaves this in the reasoning when the tag shares an event with the next token. */
  readonly #thinkTag = new PrefixStripper("<think>\n");
  readonly #continuesText: boolean;
  #scanner: MarkupScanner | undefined;
  #harmony: HarmonyParser | undefined;
  #reasoning = "";

  constructor(options: ReaderOptions) {
    const { turn, within } = options;
    this.#options = options;
    this.#toolNames = turn.tools.map(({ name }) => name);
    this.#out = new PieceWriter(within);
    this.#continuesText = within !== undefined && within.kind !== "reasoning";
    if ((mustCall(turn) || turn.format) && !this.#continuesText) this.#forced = new ForcedJson(turn);
  }

  async read(chunks: Chunk[]): Promise<Piece[]> {
    for (const { choice, tokens, finish } of chunks) {
      const delta: JsonObject = isObject(choice.delta) ? choice.delta : {};
      const reasoning = stringOf(delta.reasoning) || stringOf(delta.reasoning_content);
      const content = stringOf(delta.content);
      const calls = Array.isArray(delta.tool_calls) ? this.#parsed.push(delta.tool_calls) : "";
      this.#out.pieces.push({ type: "raw", text: reasoning + content + calls, tokens });
      this.hasReasoningField ||= reasoning !== "";
      this.#onReasoning(this.#thinkTag.push(reasoning) + (content || finish ? this.#thinkTag.flush() : ""));
      if (content) {
        this.#scanner ??= await this.#newScanner();
        for (const segment of this.#scanner.push(content)) this.#onSegment(segment, finish === "length");
      }
      if (finish) this.#end(finish === "length" ? "length" : "stop");
    }
    return this.#out.pieces.splice(0);
  }

  async #newScanner(): Promise<MarkupScanner> {
    const { within, opensThink } = this.#options;
    const hasThought = this.hasReasoningField || this.#continuesText;
    return new MarkupScanner({
      liftsCalls: this.#toolNames.length > 0,
      startsInThink: !hasThought && (await opensThink()),
      hasThought,
      expectsJson: this.#forced !== undefined || this.#options.turn.format !== undefined,
      after: this.#continuesText ? within?.text : undefined,
    });
  }

  #onReasoning(text: string): void {
    if (!text) return;
    if (this.#continuesText && !this.#out.hasText) {
      // Either the origin files the rest of the answer as reasoning, or the model has started over. Neither is safe to pass on.
      if (!text.trim()) return;
      throw new TurnError("origin_error", "The origin could not continue the answer: it replied with reasoning.");
    }
    this.#reasoning += text;
    this.#out.reasoning(this.#forced ? this.#forced.pushReasoning(text) : text);
  }

  #onText(text: string): void {
    this.#writeText(this.#forced ? this.#forced.pushText(text) : text);
    // An answer in place of a call is stopped here, as gpt-oss's is at its final header.
    if (this.#forced?.isAnswering && !this.#parsed.calls.length && !this.#leaked.length) this.#out.open("answer");
  }

  #writeText(text: string): void {
    const { turn, within } = this.#options;
    const kind = turn.format && !mustCall(turn) ? "answer" : "commentary";
    this.#out.text(this.#continuesText && within ? within.kind : kind, text);
  }

  #onSegment(segment: Segment, isCut: boolean): void {
    switch (segment.type) {
      case "text":
        this.#onText(segment.text);
        break;
      case "reasoning":
        this.#onReasoning(segment.text);
        break;
      case "harmony":
        this.#onHarmony(segment.text);
        break;
      case "call":
        this.#onLeakedCall(segment.text, segment.isClosed, isCut);
        break;
      case "stop-token":
        this.#out.repair("stray_token");
        break;
      case "made-up-result":
        this.#out.repair("text_after_end");
        break;
      default:
        // What came before a stray closing tag was the end of the reasoning, which can be put right if it is still held.
        if (segment.type === "stray-think-end") this.#onReasoning(this.#forced?.takeText() ?? "");
        this.#out.repair("think_tags");
        this.#out.afterTag();
    }
  }

  #onLeakedCall(markup: string, isClosed: boolean, isCut: boolean): void {
    const isLost = isCut && !isClosed;
    this.#out.repair(isLost ? "call_cut" : "leaked_call");
    if (!isLost) this.#leaked.push(...readLeakedCalls(markup, isClosed, this.#options.turn.tools));
  }

  #onHarmony(text: string, finish?: Chunk["finish"]): void {
    if (!this.#harmony) this.#out.repair("leaked_harmony");
    this.#harmony ??= new HarmonyParser({ tools: this.#toolNames });
    for (const piece of this.#harmony.push({ text, finish: finish === "content_filter" ? "stop" : finish })) {
      if (piece.type === "reasoning") this.#onReasoning(piece.text);
      else if (piece.type === "text") this.#onText(piece.text);
      else if (piece.type === "close") this.#out.close();
      else if (piece.type === "repair") this.#out.repair(piece.name);
      else if (piece.type === "call") {
        this.#leaked.push({ name: piece.call.name, text: piece.call.arguments ?? UNREADABLE, isEnded: false });
      }
    }
  }

  #end(finish: "stop" | "length"): void {
    const isCut = finish === "length";
    for (const segment of this.#scanner?.end() ?? []) this.#onSegment(segment, isCut);
    if (this.#harmony) this.#onHarmony("", finish);
    const calls = this.#calls(isCut);
    if (!calls.length && !isCut && !this.#out.hasText) calls.push(...this.#callsEndingReasoning());
    if (this.#forced) {
      const held = this.#forced.end(calls.length > 0);
      if (held.repair) this.#out.repair(held.repair);
      this.#out.reasoning(held.reasoning);
      if (!this.#options.hasPreamble) this.#writeText(held.text);
      calls.push(...held.calls);
    }
    for (const call of calls) this.#out.call(call.name, call.text ?? "", readCall(call, this.#toolNames));
    this.#out.close();
  }

  /** The calls that the origin parsed, and any others that leaked. It may have left a parsed one's markup in too. */
  #calls(isCut: boolean): RawCall[] {
    // A cut call may look whole: some origins close its string and its braces before they send it.
    const parsed = this.#parsed.calls.slice(0, isCut ? -1 : undefined);
    if (parsed.length < this.#parsed.calls.length) this.#out.repair("call_cut");
    if (!parsed.length || !this.#leaked.length) return [...parsed, ...this.#leaked];
    const identity = (call: RawCall): string => JSON.stringify(readCall(call, this.#toolNames).at(-1));
    const known = new Set(parsed.map(identity));
    return [...parsed, ...this.#leaked.filter((call) => !known.has(identity(call)))];
  }

  #callsEndingReasoning(): RawCall[] {
    const calls = readTrailingCalls(this.#reasoning, this.#options.turn.tools);
    if (calls.length) this.#out.repair("leaked_call");
    return calls;
  }
}

function stringOf(value: unknown): string {
  return typeof value === "string" ? value : "";
}
