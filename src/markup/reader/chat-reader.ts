import { ForcedJson } from "../../calls/forced-json.ts";
import { PieceWriter } from "../../calls/piece-writer.ts";
import type { RawCall } from "../../calls/read-call.ts";
import { COMMON } from "../../families/built-in/generic.ts";
import { Echo } from "../../text/echo.ts";
import { MAX_RUN } from "../../text/input.ts";
import { TurnError } from "../../turn/error.ts";
import type { ChatDelta, Piece, Written } from "../../turn/piece.ts";
import { mustCall, namesOf } from "../../turn/turn.ts";
import type { Filing } from "./markup-reader.ts";
import { MarkupReader, openText, type ReaderOptions } from "./markup-reader.ts";
import type { Provenance } from "./markup-rules.ts";
import { ParsedCalls } from "./parsed-calls.ts";
import type { Dropped } from "./scanner.ts";

export interface ChatReaderOptions extends ReaderOptions {
  /** `raw` where the server was asked for the model's own text. Markup is then normal, and no repair. */
  provenance: Provenance;
  /** The client already has a preamble, which a call that is asked for again would only repeat. */
  hasPreamble?: boolean;
  /** False passes the content on as it is. */
  scans?: boolean;
}

/** Reads a reply of the chat route, and puts whatever the server left unparsed or misfiled where it belongs. */
export class ChatReader {
  readonly #options: ChatReaderOptions;
  readonly #continued: Written | undefined;
  readonly #out: PieceWriter;
  readonly #markup: MarkupReader;
  readonly #parsed: ParsedCalls;
  readonly #forced: ForcedJson | undefined;
  /** An old vLLM leaves the opening tag in the reasoning when it shares an event with the next token. */
  readonly #thinkTag = new Echo(COMMON.think.open + COMMON.think.afterOpen);
  #hasReasoningField = false;
  /** Text that came in the middle of a parsed call, and waits for its end. */
  #waiting = { reasoning: "", text: "" };

  constructor(options: ChatReaderOptions) {
    const { turn, within, provenance, scans = true } = options;
    this.#options = options;
    this.#continued = openText(within);
    this.#out = new PieceWriter(namesOf(turn.tools), within, true);
    if (scans && !this.#continued && (mustCall(turn) || turn.answerFormat)) this.#forced = new ForcedJson(turn);
    const filing: Filing = {
      reasoning: (text) => this.#onReasoning(text),
      text: (text) => this.#onText(text),
      unparsed: (what) => this.#onUnparsed(what),
      // What was held as perhaps the forced JSON is not that, now that a call has come some other way.
      beforeCall: () => this.#forced && this.#writeHeld(this.#forced.takeProse()),
      admits: (call, isClosed) => this.#admits(call, isClosed),
    };
    this.#markup = new MarkupReader(options, this.#out, filing, () => ({
      provenance,
      parsed: this.#parsed,
      hasThought: this.#hasReasoningField,
      mayBeForcedJson: this.#forced !== undefined,
    }));
    this.#parsed = new ParsedCalls(
      this.#markup.calls.sinkFor("parsed", () => {
        this.#markup.reasoning(this.#thinkTag.flush());
        this.#markup.beforeCall();
      }),
    );
  }

  /** Takes the next events, and gives the pieces that are now certain. */
  read(deltas: ChatDelta[]): Piece[] {
    const { calls } = this.#markup;
    for (const { reasoning, text, toolCalls, tokens = 0, finish } of deltas) {
      const wasInCall = this.#parsed.isInCall && calls.isPreviewing("parsed");
      const called = toolCalls.length ? this.#parsed.push(toolCalls) : "";
      this.#out.pieces.push({ type: "raw", text: reasoning + text + called, tokens });
      this.#hasReasoningField ||= reasoning !== "";
      if (wasInCall) this.#wait(reasoning, text, called === "" && !finish);
      else this.#onFields(reasoning, text);
      if (called && !calls.isPreviewing("text")) this.#parsed.advance();
      if (finish) this.#end(finish === "length");
    }
    return this.#out.pieces.splice(0);
  }

  #onFields(reasoning: string, text: string): void {
    if (this.#options.scans === false) {
      if (reasoning) this.#onReasoning(reasoning);
      if (text) this.#onText(text);
      return;
    }
    if (this.#hasReasoningField) {
      this.#markup.reasoning(this.#thinkTag.push(reasoning));
      if (text) this.#markup.reasoning(this.#thinkTag.flush());
    }
    this.#markup.content(text);
  }

  /** Line breaks between calls do not end a call. Other text does, if the call is whole. */
  #wait(reasoning: string, text: string, mayEndCall: boolean): void {
    const waiting = this.#waiting;
    waiting.reasoning += reasoning;
    waiting.text += text;
    if (!mayEndCall || !this.#parsed.isLastWhole) return;
    if ((reasoning + text).trim() || waiting.text.length > MAX_RUN) this.#endParsedCalls(false);
  }

  #endParsedCalls(isCut: boolean): void {
    const { reasoning, text } = this.#waiting;
    this.#waiting = { reasoning: "", text: "" };
    this.#parsed.end(isCut);
    this.#onFields(reasoning, text.trim() || text.length > MAX_RUN ? text : "");
  }

  #admits({ name }: RawCall, isClosed: boolean): boolean {
    // An origin that parsed the calls may leave their opening tag behind.
    if (!name && !isClosed && this.#parsed.count) return false;
    if (this.#options.provenance !== "raw" && (isClosed || !this.#markup.calls.isCut)) this.#out.repair("leaked_call");
    return true;
  }

  #onReasoning(text: string): void {
    if (!this.#continued || this.#out.hasText) this.#out.reasoning(this.#forced?.pushReasoning(text) ?? text);
    // Either the origin files the rest of the answer as reasoning, or the model has started over. Neither is safe to pass on.
    else if (text.trim()) {
      throw new TurnError("origin_error", "The origin could not continue the answer: it replied with reasoning.");
    }
  }

  #onText(text: string): void {
    this.#writeText(this.#forced?.pushText(text) ?? text);
    // An answer in place of a call is stopped here, as gpt-oss's is at its final header.
    if (this.#forced?.isAnswering && !this.#parsed.count && !this.#markup.calls.hasCalls) this.#out.open("answer");
  }

  #writeText(text: string): void {
    const { turn } = this.#options;
    this.#out.text(this.#continued?.kind ?? (turn.answerFormat && !mustCall(turn) ? "answer" : "commentary"), text);
  }

  #writeHeld({ reasoning, text }: { reasoning: string; text: string }): void {
    this.#out.reasoning(reasoning);
    if (!this.#options.hasPreamble) this.#writeText(text);
  }

  #onUnparsed(what: Dropped): void {
    // What came before a stray closing tag was the end of the reasoning, which can be put right if it is still held.
    if (what === "stray-think-end") this.#markup.reasoning(this.#forced?.takeText() ?? "");
    if (this.#options.provenance === "raw") return;
    this.#out.repair(what === "answer-tag" || what === "stop-token" ? "stray_token" : "think_tags");
  }

  #end(isCut: boolean): void {
    const { calls } = this.#markup;
    calls.isCut = isCut;
    if (calls.isPreviewing("parsed")) this.#endParsedCalls(isCut);
    this.#markup.reasoning(this.#thinkTag.flush());
    this.#markup.endContent();
    this.#endParsedCalls(isCut);
    this.#markup.endReasoning();
    if (this.#forced) {
      const held = this.#forced.end(calls.hasCalls);
      if (held.repair) this.#out.repair(held.repair);
      this.#writeHeld(held);
      for (const call of held.calls) calls.sinkFor("text").end(call, true);
    }
    this.#out.close();
  }
}
