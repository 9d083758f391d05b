import { ForcedJson } from "../../calls/forced-json.ts";
import { resolveToolName } from "../../calls/tool-name.ts";
import { COMMON } from "../../families/built-in/generic.ts";
import type { Format } from "../../families/format.ts";
import { PrefixStripper } from "../../guards/prefix-stripper.ts";
import { HarmonyParser } from "../../harmony/parser.ts";
import { MAX_RUN } from "../../text/input.ts";
import { TurnError } from "../../turn/error.ts";
import type { Piece, Written } from "../../turn/piece.ts";
import type { RepairName } from "../../turn/repairs.ts";
import { allowedTools, mustCall, type Turn } from "../../turn/turn.ts";
import type { CallSink, FindTool } from "../syntax/syntax.ts";
import { CallWriter } from "./call-writer.ts";
import { markerTable } from "./marker-table.ts";
import type { Provenance } from "./markup-rules.ts";
import { ParsedCalls } from "./parsed-calls.ts";
import { PieceWriter } from "./piece-writer.ts";
import { type Dropped, Scanner, type ScanSink } from "./scanner.ts";

/** One event of a reply. The raw route has only `content`. */
export interface ReplyDelta {
  reasoning: string;
  content: string;
  toolCalls: unknown[];
  tokens: number;
  finish?: "stop" | "length";
}

export interface ReaderOptions {
  format: Format;
  /** The turn as this generation was asked for it. */
  turn: Pick<Turn, "tools" | "toolChoice" | "format">;
  /** Text or reasoning that an earlier generation left open. */
  within?: Written;
  /** Raw text goes on inside `within`. Markup is normal in it, and nothing is misfiled. */
  provenance: Provenance;
  /** The conversation has calls in it, so the model may write one even if the request declares no tools. */
  hasPastCalls?: boolean;
  /** The client already has a preamble, which a call that is asked for again would only repeat. */
  hasPreamble?: boolean;
  /** The prompt left the reasoning open, and no parser of the server's splits that off. */
  startsInThink: boolean;
  /** False passes the content on as it is. */
  scans?: boolean;
}

/** Reads one reply into pieces, and puts whatever the origin left unparsed or misfiled where it belongs. */
export class ReplyReader {
  readonly #options: ReaderOptions;
  readonly #toolNames: string[];
  readonly #out: PieceWriter;
  readonly #calls: CallWriter;
  readonly #parsed: ParsedCalls;
  readonly #forced: ForcedJson | undefined;
  /** An old vLLM leaves the opening tag in the reasoning when it shares an event with the next token. */
  readonly #thinkTag = new PrefixStripper(COMMON.think.open + COMMON.think.afterOpen);
  readonly #scans: boolean;
  readonly #isRaw: boolean;
  readonly #continuesText: boolean;
  #hasReasoningField = false;
  /** What raw text is, where the answer must be JSON but a call may come in its place. */
  #textKind: "answer" | "commentary" | undefined;
  #content: Scanner | undefined;
  /** Looks for calls at the end of the reasoning. It lasts until something else is written. */
  #thought: Scanner | undefined;
  #takesLastCalls = false;
  #harmony: HarmonyParser | undefined;
  #harmonyCalls: CallSink | undefined;
  /** Text that came in the middle of a parsed call, and waits for its end. */
  #waiting = { reasoning: "", content: "" };

  constructor(options: ReaderOptions) {
    const { turn, within, provenance, scans = true } = options;
    const isRaw = provenance === "raw";
    this.#isRaw = isRaw;
    this.#options = options;
    this.#scans = scans;
    this.#toolNames = turn.tools.map(({ name }) => name);
    this.#out = new PieceWriter(within, isRaw);
    this.#calls = new CallWriter(this.#out, this.#toolNames);
    this.#parsed = new ParsedCalls(this.#calls.sinkFor("parsed", () => this.#beforeCall()));
    this.#continuesText = within !== undefined && within.kind !== "reasoning";
    const mayBeMisfiled = scans && !isRaw && !this.#continuesText;
    if (mayBeMisfiled && (mustCall(turn) || turn.format)) this.#forced = new ForcedJson(turn);
  }

  /** Takes the next events, and gives the pieces that are now certain. */
  read(deltas: ReplyDelta[]): Piece[] {
    for (const { reasoning, content, toolCalls, tokens, finish } of deltas) {
      const wasInCall = this.#parsed.isInCall && this.#calls.isPreviewing("parsed");
      const calls = toolCalls.length ? this.#parsed.push(toolCalls) : "";
      this.#out.pieces.push({ type: "raw", text: reasoning + content + calls, tokens });
      this.#hasReasoningField ||= reasoning !== "";
      if (wasInCall) this.#wait(reasoning, content, calls === "" && !finish);
      else this.#onFields(reasoning, content);
      if (calls && !this.#calls.isPreviewing("text")) this.#parsed.advance();
      if (finish) this.#end(finish === "length");
    }
    return this.#out.pieces.splice(0);
  }

  #onFields(reasoning: string, content: string): void {
    if (this.#hasReasoningField) {
      this.#onReasoning(this.#scans ? this.#thinkTag.push(reasoning) : reasoning);
      if (content) this.#onReasoning(this.#thinkTag.flush());
    }
    if (!content) return;
    if (!this.#scans) this.#onText(content);
    else {
      this.#content ??= this.#contentScanner();
      this.#content.push(content);
    }
  }

  /** Line breaks between calls do not end a call. Other text does, if the call is whole. */
  #wait(reasoning: string, content: string, mayEndCall: boolean): void {
    const waiting = this.#waiting;
    waiting.reasoning += reasoning;
    waiting.content += content;
    if (!mayEndCall || !this.#parsed.isLastWhole) return;
    if ((reasoning + content).trim() || waiting.content.length > MAX_RUN) this.#endParsedCalls(false);
  }

  #endParsedCalls(isCut: boolean): void {
    const { reasoning, content } = this.#waiting;
    this.#waiting = { reasoning: "", content: "" };
    this.#parsed.end(isCut);
    this.#onFields(reasoning, content.trim() || content.length > MAX_RUN ? content : "");
  }

  readonly #findTool: FindTool = (name) => {
    const declared = resolveToolName(name, this.#toolNames);
    return this.#options.turn.tools.find((tool) => tool.name === declared);
  };

  #contentScanner(): Scanner {
    const { format, turn, within, provenance, hasPastCalls, startsInThink } = this.#options;
    const hasThought = this.#hasReasoningField || this.#continuesText;
    const takesAnyName = !turn.tools.length && hasPastCalls;
    const options = {
      table: markerTable(format, turn.tools.length || takesAnyName ? "content-with-tools" : "content"),
      findTool: this.#findTool,
      provenance,
      parsed: this.#parsed,
      takesAnyName,
      hasThought,
      startsInThink: !hasThought && ((this.#isRaw && within?.kind === "reasoning") || startsInThink),
      expectsJson: this.#forced !== undefined || turn.format !== undefined,
      readsBareJson: !this.#forced && (!turn.format || mustCall(turn)),
      readsSlips: turn.toolChoice !== "none",
      after: this.#continuesText ? within?.text : undefined,
    };
    return new Scanner(
      options,
      this.#sinkWith((text) => this.#onText(text)),
    );
  }

  #thoughtScanner(): Scanner {
    const { format, provenance, within } = this.#options;
    const options = {
      table: markerTable(format, "reasoning"),
      provenance,
      parsed: this.#parsed,
      after: this.#isRaw && within?.kind === "reasoning" ? within.text : undefined,
      findTool: this.#findTool,
      expectsJson: this.#forced !== undefined,
      takesLastCalls: () => this.#takesLastCalls,
    };
    const sink = this.#sinkWith((text) => this.#writeReasoning(text));
    return new Scanner(options, { ...sink, calls: this.#markupSink(() => this.#releasePreamble()) });
  }

  #sinkWith(text: ScanSink["text"]): ScanSink {
    return {
      text,
      reasoning: (reasoning) => this.#onReasoning(reasoning),
      harmony: (harmony) => this.#onHarmony(harmony),
      dropped: (what) => this.#onDropped(what),
      calls: this.#markupSink(() => this.#beforeCall()),
    };
  }

  #markupSink(onCall: () => void): CallSink {
    const sink = this.#calls.sinkFor("text", onCall);
    return {
      ...sink,
      end: (call, isClosed) => {
        // An origin that parsed the calls may leave their opening tag behind.
        if (!call.name && !isClosed && this.#parsed.count) return;
        if (isClosed || !this.#calls.isCut) this.#repairUnlessRaw("leaked_call");
        sink.end(call, isClosed);
      },
    };
  }

  #onReasoning(text: string): void {
    if (!text) return;
    if (this.#continuesText && !this.#out.hasText && !this.#isRaw) {
      // Either the origin files the rest of the answer as reasoning, or the model has started over. Neither is safe to pass on.
      if (!text.trim()) return;
      throw new TurnError("origin_error", "The origin could not continue the answer: it replied with reasoning.");
    }
    if (!this.#scans || !this.#toolNames.length) this.#writeReasoning(text);
    else {
      this.#thought ??= this.#thoughtScanner();
      this.#thought.push(text);
    }
  }

  #writeReasoning(text: string): void {
    this.#out.reasoning(this.#forced ? this.#forced.pushReasoning(text) : text);
  }

  #endThought(): void {
    const thought = this.#thought;
    this.#thought = undefined;
    thought?.end(false);
  }

  #onText(text: string): void {
    if (this.#thought?.isHoldingCalls && !text.trim()) return;
    this.#endThought();
    const isUnasked = this.#isRaw && mustCall(this.#options.turn) && !this.#continuesText;
    if (!isUnasked) this.#writeText(this.#forced ? this.#forced.pushText(text) : text);
    // An answer in place of a call is stopped here, as gpt-oss's is at its final header.
    const isAnswering = isUnasked ? text.trim() !== "" || text.length >= MAX_RUN : this.#forced?.isAnswering;
    if (isAnswering && !this.#parsed.count && !this.#calls.hasCalls) this.#out.open("answer");
  }

  #writeText(text: string): void {
    const { within } = this.#options;
    this.#out.text(this.#continuesText && within ? within.kind : this.#kindOf(text), text);
  }

  /** Raw text is stopped where a JSON answer opens. Prose is not, where it may be the preamble to a call. */
  #kindOf(text: string): "answer" | "commentary" {
    const { turn } = this.#options;
    if (!turn.format || mustCall(turn)) return "commentary";
    if (!this.#isRaw || !allowedTools(turn).length) return "answer";
    if (text.trim()) this.#textKind ??= /^\s*[[{`]/.test(text) ? "answer" : "commentary";
    return this.#textKind ?? "commentary";
  }

  #beforeCall(): void {
    this.#onReasoning(this.#thinkTag.flush());
    this.#endThought();
    this.#releasePreamble();
  }

  /** What was held as perhaps the forced JSON is not that, now that a call has come some other way. */
  #releasePreamble(): void {
    const held = this.#forced?.takeProse();
    if (held) this.#writeHeld(held);
  }

  #writeHeld({ reasoning, text }: { reasoning: string; text: string }): void {
    this.#out.reasoning(reasoning);
    if (!this.#options.hasPreamble) this.#writeText(text);
  }

  #onDropped(what: Dropped): void {
    if (what === "made-up-result") this.#out.repair("text_after_end");
    else if (what === "stray-token") this.#out.repair("stray_token");
    else if (what === "stop-token") this.#repairUnlessRaw("stray_token");
    else {
      // What came before a stray closing tag was the end of the reasoning, which can be put right if it is still held.
      if (what === "stray-think-end") this.#onReasoning(this.#forced?.takeText() ?? "");
      this.#repairUnlessRaw(what === "answer-tag" ? "stray_token" : "think_tags");
      this.#out.afterTag();
    }
  }

  #repairUnlessRaw(name: RepairName): void {
    if (!this.#isRaw) this.#out.repair(name);
  }

  #onHarmony(text: string, finish?: ReplyDelta["finish"]): void {
    if (!this.#harmony) this.#out.repair("leaked_harmony");
    this.#harmony ??= new HarmonyParser({ tools: this.#toolNames });
    this.#harmonyCalls ??= this.#calls.sinkFor("text", () => this.#beforeCall());
    const calls = this.#harmonyCalls;
    for (const piece of this.#harmony.push({ text, finish })) {
      if (piece.type === "reasoning") this.#onReasoning(piece.text);
      else if (piece.type === "text") this.#onText(piece.text);
      else if (piece.type === "repair") this.#out.repair(piece.name);
      else if (piece.type === "open" && piece.kind === "call") calls.open(piece.name ?? "");
      else if (piece.type === "arguments") calls.preview(piece.text);
      else if (piece.type === "call") calls.end({ ...piece.call, text: piece.call.arguments, isEnded: false }, true);
      else if (piece.type === "close") {
        this.#endThought();
        this.#out.close();
      }
    }
  }

  #end(isCut: boolean): void {
    this.#calls.isCut = isCut;
    if (this.#calls.isPreviewing("parsed")) this.#endParsedCalls(isCut);
    this.#onReasoning(this.#thinkTag.flush());
    this.#content?.end(isCut);
    if (this.#harmony) this.#onHarmony("", isCut ? "length" : "stop");
    this.#endParsedCalls(isCut);
    // A call that ends the reasoning counts only if the model wrote nothing else. Otherwise it was a draft.
    this.#takesLastCalls = !isCut && !this.#calls.hasCalls && !this.#out.hasText;
    this.#endThought();
    if (this.#forced) {
      const held = this.#forced.end(this.#calls.hasCalls);
      if (held.repair) this.#out.repair(held.repair);
      this.#writeHeld(held);
      const sink = this.#calls.sinkFor("text", () => {});
      for (const call of held.calls) sink.end(call, true);
    }
    this.#out.close();
  }
}
