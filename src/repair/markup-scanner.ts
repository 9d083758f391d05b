import { CALL, CALL_END, CallMarkup, FUNCTION } from "./call-markup.ts";
import { CodeTracker } from "./code-tracker.ts";
import { partialMatchLength } from "./partial-match.ts";

/** What a chat origin's `content` turns out to hold. */
export type Segment =
  | { type: "text" | "reasoning" | "harmony"; text: string }
  | { type: "think-tag" | "stray-think-end" | "stop-token" | "made-up-result" }
  /** The markup of one call. `isClosed` is false if the content ended first. */
  | { type: "call"; text: string; isClosed: boolean };

const THINK = "<think>";
const THINK_END = "</think>";
const RESULT = "<tool_response>";

/** Whole openings of a Harmony message. A single token may well be a model talking about Harmony. */
const HARMONY = ["", "<|end|>"].flatMap((end) =>
  ["<|start|>assistant", "<|channel|>analysis", "<|channel|>commentary", "<|channel|>final"].map(
    (start) => end + start,
  ),
);
/** How a reply in Harmony opens when its recipient comes first. */
const RECIPIENT = "to=functions.";
/** Dropped when they are the very end of the content. */
const STOP_TOKENS = ["<|end|>", "<|return|>", "<|call|>", "<|im_end|>", "<|endoftext|>"];

export interface ScannerOptions {
  /** With no tools declared, call markup is the client's own business. */
  liftsCalls: boolean;
  startsInThink?: boolean;
  /** The origin has already sent the reasoning in a field of its own. */
  hasThought?: boolean;
  /** Content that opens with `[` is JSON too, and not a link. */
  expectsJson?: boolean;
  /** Text that this content continues. */
  after?: string;
}

/** Splits streamed content into text, `<think>` blocks, leaked calls and leaked Harmony. Markup in code or JSON is text. */
export class MarkupScanner {
  readonly #markers: string[];
  readonly #unfinished: string[];
  readonly #code = new CodeTracker();
  #mode: "text" | "think" | "call" | "json" | "harmony" | "ended";
  readonly #jsonStart: RegExp;
  #hasText = false;
  #hasThought: boolean;
  #hasLiftedCall = false;
  /** Whether the last text ended as it does before a word in a sentence. */
  #isInSentence = false;
  #call = new CallMarkup(CALL);
  #held = "";
  #out: Segment[] = [];

  constructor({ liftsCalls, startsInThink, hasThought = false, expectsJson, after = "" }: ScannerOptions) {
    this.#markers = [THINK, THINK_END, ...(liftsCalls ? [CALL, CALL_END, FUNCTION, RESULT] : []), ...HARMONY];
    // The extra character makes a whole stop token wait too, to see whether anything follows it.
    this.#unfinished = [...this.#markers, ...STOP_TOKENS.map((token) => `${token}\0`)];
    this.#jsonStart = expectsJson ? /^\s*[[{]/ : /^\s*\{/;
    this.#hasThought = hasThought;
    this.#mode = startsInThink ? "think" : "text";
    if (this.#jsonStart.test(after)) this.#mode = "json";
    this.#follow(after);
  }

  push(piece: string): Segment[] {
    let text = this.#held + piece;
    this.#held = "";
    while (text) text = this.#step(text);
    return this.#out.splice(0);
  }

  end(): Segment[] {
    const isMention = this.#call.state === "undecided" && this.#isInSentence;
    if (this.#mode === "call" && isMention) this.#emit("text", this.#call.opener + this.#call.taken);
    else if (this.#mode === "call") this.#endCall(false);
    else if (STOP_TOKENS.includes(this.#held)) this.#out.push({ type: "stop-token" });
    else this.#emit(this.#mode === "think" ? "reasoning" : "text", this.#held);
    return this.#out.splice(0);
  }

  /** Takes what it can in the current mode, and gives the rest. */
  #step(text: string): string {
    if (this.#mode === "text") return this.#inText(text);
    if (this.#mode === "think") return this.#inThink(text);
    if (this.#mode === "call") return this.#inCall(text);
    if (this.#mode !== "ended") this.#emit(this.#mode === "json" ? "text" : "harmony", text);
    return "";
  }

  #inText(text: string): string {
    const opening = this.#hasText || this.#hasLiftedCall ? "" : text.trimStart();
    if (opening && opening !== text) return this.#pass(text, text.length - opening.length);
    if (opening && RECIPIENT.startsWith(opening)) return this.#hold(text);
    if (opening.startsWith(RECIPIENT)) {
      this.#mode = "harmony";
      return ` ${opening}`;
    }
    if (this.#jsonStart.test(opening)) {
      this.#mode = "json";
      return text;
    }
    const at = text.indexOf("<");
    if (at !== 0) return this.#pass(text, at < 0 ? text.length : at);
    if (this.#code.inCode()) return this.#pass(text, 1);
    const marker = this.#markers.find((candidate) => text.startsWith(candidate));
    if (marker) return this.#onMarker(marker, text);
    return this.#unfinished.some((candidate) => candidate.startsWith(text)) ? this.#hold(text) : this.#pass(text, 1);
  }

  #onMarker(marker: string, text: string): string {
    const rest = text.slice(marker.length);
    switch (marker) {
      case THINK:
      case THINK_END:
        return this.#onThinkTag(marker, text);
      case CALL:
      case FUNCTION:
        this.#mode = "call";
        this.#call = new CallMarkup(marker);
        return rest;
      case CALL_END:
        return this.#hasLiftedCall ? rest : this.#pass(text, marker.length);
      case RESULT:
        if (this.#isInSentence) return this.#pass(text, marker.length);
        this.#mode = "ended";
        this.#out.push({ type: "made-up-result" });
        return "";
      default:
        this.#mode = "harmony";
        return text;
    }
  }

  /** In a sentence, a tag is only mentioned if the thinking is over, or if the sentence goes on after it. */
  #onThinkTag(tag: string, text: string): string {
    const rest = text.slice(tag.length);
    if (this.#isInSentence && (this.#hasThought || /^[ ,.;:)"']/.test(rest))) return this.#pass(text, tag.length);
    if (this.#isInSentence && !rest) return this.#hold(text);
    this.#out.push({ type: tag === THINK ? "think-tag" : "stray-think-end" });
    this.#hasThought = true;
    if (tag === THINK) this.#mode = "think";
    return rest;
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
    this.#hasThought = true;
    this.#out.push({ type: "think-tag" });
    return text.slice(before.length + tag.length);
  }

  #inCall(text: string): string {
    const call = this.#call;
    const rest = text.slice(call.push(text));
    if (call.state === "closed") {
      this.#endCall(true);
      return call.opensAnother ? CALL + rest : rest;
    }
    if (call.state !== "prose") return rest;
    this.#mode = "text";
    return this.#pass(call.opener + call.taken + rest, call.opener.length);
  }

  #endCall(isClosed: boolean): void {
    this.#mode = "text";
    this.#hasLiftedCall = true;
    this.#out.push({ type: "call", text: this.#call.body, isClosed });
  }

  #hold(text: string): string {
    this.#held = text;
    return "";
  }

  #pass(text: string, length: number): string {
    const passed = text.slice(0, length);
    this.#follow(passed);
    this.#emit("text", passed);
    return text.slice(length);
  }

  #follow(text: string): void {
    this.#hasText ||= text.trim() !== "";
    this.#isInSentence = this.#hasText && /[ ("']/.test(text.slice(-1));
    this.#code.push(text);
  }

  #emit(type: "text" | "reasoning" | "harmony", text: string): void {
    if (text) this.#out.push({ type, text });
  }
}
