import { CALL, CALL_END, CallMarkup, FUNCTION } from "./call-markup.ts";
import { CodeTracker } from "./code-tracker.ts";
import { partialMatchLength } from "./partial-match.ts";

/** What a chat origin's `content` turns out to hold. */
export type Segment =
  | { type: "text" | "reasoning" | "harmony"; text: string }
  | { type: "think-tag" | "stop-token" }
  /** The markup of one call. `isClosed` is false if the content ended first. */
  | { type: "call"; text: string; isClosed: boolean };

const THINK = "<think>";
const THINK_END = "</think>";

/** Whole openings of a Harmony message. A single token may well be a model talking about Harmony. */
const HARMONY = ["", "<|end|>"].flatMap((end) =>
  ["<|start|>assistant", "<|channel|>analysis", "<|channel|>commentary", "<|channel|>final"].map(
    (start) => end + start,
  ),
);
/** Dropped when they are the very end of the content. */
const STOP_TOKENS = ["<|end|>", "<|return|>", "<|call|>", "<|im_end|>", "<|endoftext|>"];

export interface ScannerOptions {
  startsInThink: boolean;
  /** With no tools declared, call markup is the client's own business. */
  liftsCalls: boolean;
  /** Content that opens with `{` or `[` is JSON, whatever tags its strings hold. */
  expectsJson: boolean;
}

/** Splits streamed content into text, `<think>` blocks, leaked calls and leaked Harmony. Markup quoted in code is text. */
export class MarkupScanner {
  readonly #markers: string[];
  readonly #unfinished: string[];
  readonly #code = new CodeTracker();
  #mode: "text" | "think" | "call" | "json" | "harmony";
  #mayBeJson: boolean;
  #hasLiftedCall = false;
  #call = new CallMarkup(CALL);
  #held = "";
  #out: Segment[] = [];

  constructor({ startsInThink, liftsCalls, expectsJson }: ScannerOptions) {
    this.#markers = [THINK, THINK_END, ...(liftsCalls ? [CALL, CALL_END, FUNCTION] : []), ...HARMONY];
    // The extra character makes a whole stop token wait too, to see whether anything follows it.
    this.#unfinished = [...this.#markers, ...STOP_TOKENS.map((token) => `${token}\0`)];
    this.#mode = startsInThink ? "think" : "text";
    this.#mayBeJson = expectsJson;
  }

  push(piece: string): Segment[] {
    let text = this.#held + piece;
    this.#held = "";
    while (text) text = this.#step(text);
    return this.#out.splice(0);
  }

  end(): Segment[] {
    if (this.#mode === "call") this.#endCall(false);
    else if (STOP_TOKENS.includes(this.#held)) this.#out.push({ type: "stop-token" });
    else this.#emit(this.#mode === "think" ? "reasoning" : "text", this.#held);
    return this.#out.splice(0);
  }

  /** Takes what it can in the current mode, and gives the rest. */
  #step(text: string): string {
    if (this.#mode === "text") return this.#inText(text);
    if (this.#mode === "think") return this.#inThink(text);
    if (this.#mode === "call") return this.#inCall(text);
    this.#emit(this.#mode === "json" ? "text" : "harmony", text);
    return "";
  }

  #inText(text: string): string {
    if (this.#mayBeJson && text.trim()) {
      this.#mayBeJson = /^\s*</.test(text);
      if (/^\s*[[{]/.test(text)) {
        this.#mode = "json";
        return text;
      }
    }
    const at = text.indexOf("<");
    if (at !== 0) return this.#pass(text, at < 0 ? text.length : at);
    if (this.#code.inCode()) return this.#pass(text, 1);
    const marker = this.#markers.find((candidate) => text.startsWith(candidate));
    if (marker) return this.#onMarker(marker, text);
    if (!this.#unfinished.some((candidate) => candidate.startsWith(text))) return this.#pass(text, 1);
    this.#held = text;
    return "";
  }

  #onMarker(marker: string, text: string): string {
    if (HARMONY.includes(marker)) {
      this.#mode = "harmony";
      return text;
    }
    if (marker === CALL || marker === FUNCTION) {
      this.#mode = "call";
      this.#call = new CallMarkup(marker);
    } else if (marker === CALL_END) {
      if (!this.#hasLiftedCall) return this.#pass(text, marker.length);
    } else {
      this.#out.push({ type: "think-tag" });
      if (marker === THINK) this.#mode = "think";
    }
    return text.slice(marker.length);
  }

  #inThink(text: string): string {
    const [, before = text, tag] = /^(.*?)(<\/?think>)/s.exec(text) ?? [];
    if (!tag) {
      const safe = text.length - partialMatchLength(text, [THINK, THINK_END]);
      this.#emit("reasoning", text.slice(0, safe));
      this.#held = text.slice(safe);
      return "";
    }
    this.#emit("reasoning", before);
    if (tag === THINK_END) this.#mode = "text";
    this.#out.push({ type: "think-tag" });
    return text.slice(before.length + tag.length);
  }

  #inCall(text: string): string {
    const used = this.#call.push(text);
    if (this.#call.state === "closed") this.#endCall(true);
    else if (this.#call.state === "prose") this.#endCall(false);
    return text.slice(used);
  }

  #endCall(isClosed: boolean): void {
    this.#mode = "text";
    if (this.#call.state === "prose") {
      this.#pass(this.#call.written, this.#call.written.length);
      return;
    }
    this.#hasLiftedCall = true;
    this.#out.push({ type: "call", text: this.#call.body, isClosed });
  }

  #pass(text: string, length: number): string {
    const passed = text.slice(0, length);
    this.#mayBeJson &&= !passed.trim();
    this.#code.push(passed);
    this.#emit("text", passed);
    return text.slice(length);
  }

  #emit(type: "text" | "reasoning" | "harmony", text: string): void {
    if (text) this.#out.push({ type, text });
  }
}
