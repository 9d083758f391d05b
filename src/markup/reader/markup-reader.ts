import type { PieceWriter } from "../../calls/piece-writer.ts";
import type { CallSink, RawCall } from "../../calls/read-call.ts";
import { resolveToolName } from "../../calls/tool-name.ts";
import type { Format } from "../../families/format.ts";
import { HarmonyParser } from "../../harmony/parser.ts";
import type { Delta, Written } from "../../turn/piece.ts";
import type { Turn } from "../../turn/turn.ts";
import { mustCall } from "../../turn/turn.ts";
import type { FindTool } from "../syntax/syntax.ts";
import { CallWriter } from "./call-writer.ts";
import { markerTable } from "./marker-table.ts";
import type { Dropped, ScannerOptions, ScanSink } from "./scanner.ts";
import { Scanner } from "./scanner.ts";

export interface ReaderOptions {
  format: Format;
  /** The turn as this generation was asked for it. */
  turn: Pick<Turn, "tools" | "toolChoice" | "answerFormat">;
  /** Text or reasoning that an earlier generation left open. */
  within?: Written;
  /** The conversation has calls in it, so the model may write one even if the request declares no tools. */
  hasPastCalls?: boolean;
  /** The prompt left the reasoning open, and no parser of the server's splits that off. */
  startsInThink: boolean;
}

/** What a route does with a reply's parts, once the markup between them has been read. */
export interface Filing {
  reasoning(text: string): void;
  text(text: string): void;
  /** Hears of markup that a server's parser would have taken out. */
  unparsed?(what: Dropped): void;
  beforeCall?(): void;
  /** Says whether a call that was found in the text is to be written. */
  admits?(call: RawCall, isClosed: boolean): boolean;
}

/** What the scanners are to know of the server. */
type Setting = Pick<ScannerOptions, "provenance" | "parsed" | "hasThought"> & { mayBeForcedJson?: boolean };

/** Reads the markup in a reply's content, and the calls that may end its reasoning. */
export class MarkupReader {
  readonly calls: CallWriter;
  readonly #options: ReaderOptions;
  readonly #out: PieceWriter;
  readonly #filing: Filing;
  readonly #setting: () => Setting;
  #content: Scanner | undefined;
  /** Looks for calls at the end of the reasoning. It lasts until something else is written. */
  #thought: Scanner | undefined;
  #takesLastCalls = false;
  #harmony: HarmonyParser | undefined;

  /** @param setting Asked when a scanner begins. */
  constructor(options: ReaderOptions, out: PieceWriter, filing: Filing, setting: () => Setting) {
    this.calls = new CallWriter(out);
    this.#options = options;
    this.#out = out;
    this.#filing = filing;
    this.#setting = setting;
  }

  content(text: string): void {
    if (!text) return;
    this.#content ??= this.#contentScanner();
    this.#content.push(text);
  }

  reasoning(text: string): void {
    if (!text) return;
    if (this.#out.tools.length) this.#thought ??= this.#thoughtScanner();
    if (this.#thought) this.#thought.push(text);
    else this.#filing.reasoning(text);
  }

  readonly beforeCall = (): void => {
    this.#endThought();
    this.#filing.beforeCall?.();
  };

  endContent(): void {
    const { isCut } = this.calls;
    this.#content?.end(isCut);
    if (this.#harmony) this.#onHarmony("", isCut ? "length" : "stop");
  }

  /** A call that ends the reasoning counts only if the model wrote nothing else. Otherwise it was a draft. */
  endReasoning(): void {
    this.#takesLastCalls = !this.calls.isCut && !this.calls.hasCalls && !this.#out.hasText;
    this.#endThought();
  }

  readonly #findTool: FindTool = (name) => {
    const declared = resolveToolName(name, this.#out.tools);
    return this.#options.turn.tools.find((tool) => tool.name === declared);
  };

  #contentScanner(): Scanner {
    const { format, turn, within, hasPastCalls, startsInThink } = this.#options;
    const { mayBeForcedJson = false, ...setting } = this.#setting();
    const after = openText(within)?.text;
    const hasThought = setting.hasThought || after !== undefined;
    const takesAnyName = !turn.tools.length && hasPastCalls;
    const options = {
      ...setting,
      table: markerTable(format, turn.tools.length || takesAnyName ? "content-with-tools" : "content"),
      findTool: this.#findTool,
      takesAnyName,
      hasThought,
      startsInThink: !hasThought && startsInThink,
      expectsJson: mayBeForcedJson || turn.answerFormat !== undefined,
      readsBareJson: !mayBeForcedJson && (!turn.answerFormat || mustCall(turn)),
      readsSlips: turn.toolChoice !== "none",
      after,
    };
    return new Scanner(options, this.#sinkWith(this.#onText, this.beforeCall));
  }

  #thoughtScanner(): Scanner {
    const { format, within } = this.#options;
    const { provenance, parsed, mayBeForcedJson } = this.#setting();
    const options = {
      table: markerTable(format, "reasoning"),
      provenance,
      parsed,
      after: provenance === "raw" && within?.kind === "reasoning" ? within.text : undefined,
      findTool: this.#findTool,
      expectsJson: mayBeForcedJson,
      takesLastCalls: () => this.#takesLastCalls,
    };
    return new Scanner(options, this.#sinkWith(this.#filing.reasoning, this.#filing.beforeCall));
  }

  #sinkWith(text: ScanSink["text"], onCall: (() => void) | undefined): ScanSink {
    const calls = this.calls.sinkFor("text", onCall);
    const end: CallSink["end"] = (call, isClosed) => {
      if (this.#filing.admits?.(call, isClosed) !== false) calls.end(call, isClosed);
    };
    return {
      text,
      reasoning: (reasoning) => this.reasoning(reasoning),
      harmony: (harmony) => this.#onHarmony(harmony),
      dropped: (what) => this.#onDropped(what),
      calls: { ...calls, end },
    };
  }

  #endThought(): void {
    const thought = this.#thought;
    this.#thought = undefined;
    thought?.end(false);
  }

  readonly #onText = (text: string): void => {
    if (this.#thought?.isHoldingCalls && !text.trim()) return;
    this.#endThought();
    this.#filing.text(text);
  };

  #onDropped(what: Dropped): void {
    if (what === "made-up-result") this.#out.repair("text_after_end");
    else if (what === "stray-token") this.#out.repair("stray_token");
    else {
      this.#filing.unparsed?.(what);
      if (what !== "stop-token") this.#out.afterTag();
    }
  }

  #onHarmony(text: string, finish?: Delta["finish"]): void {
    if (!this.#harmony) this.#out.repair("leaked_harmony");
    this.#harmony ??= new HarmonyParser({ tools: this.#out.tools });
    const calls = this.calls.sinkFor("text", this.beforeCall);
    for (const piece of this.#harmony.push({ text, finish })) {
      if (piece.type === "reasoning") this.reasoning(piece.text);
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
}

/** The message that was left open, if it is text for the user. */
export function openText(within: Written | undefined): Written | undefined {
  return within?.kind === "reasoning" ? undefined : within;
}
