import type { Kept } from "../dialects/dialect.ts";
import { DECAY_LENGTH_IN_LAYOUT } from "../repair/filler.ts";
import { LoopDetector } from "../repair/loop-detector.ts";
import { readCall, UNREADABLE } from "../repair/read-call.ts";
import { TurnError } from "../turn/error.ts";
import { LIMITS } from "../turn/limits.ts";
import type { MessageKind, Piece, WrittenCall } from "../turn/piece.ts";
import type { RescueName } from "../turn/repairs.ts";
import { allowedTools, mustCall, type Turn } from "../turn/turn.ts";
import { Answer } from "./answer.ts";
import type { Outbox } from "./outbox.ts";

/** What to look out for during one generation. */
export interface Watch {
  loops: boolean;
  /** The turn's tokens of reasoning at which to hang up. */
  reasoningBudget: number;
  /** Hang up where the answer opens, to ask for it under a grammar. */
  constrainsAnswer: boolean;
}

/** Why the proxy hangs up: a fault to rescue, or a turn that is `complete` though the origin goes on. */
export type Interruption =
  Extract<RescueName, "tool_choice" | "response_format" | "filler" | `reasoning_${string}`> | "complete";

export interface DraftMessage extends Kept {
  call?: WrittenCall;
  /** A call that was judged and found wanting. */
  isRejected?: boolean;
}

/** A turn as it is being written, over all its generations. Text goes on to the outbox at once; calls wait here. */
export class Draft {
  readonly messages: DraftMessage[] = [];
  readonly answer: Answer;
  reasoningTokens = 0;
  /** The model has ended its turn, whatever becomes of the stream. */
  hasEnded = false;
  readonly #turn: Turn;
  readonly #outbox: Outbox;
  readonly #cutsFiller: boolean;
  #loops = new LoopDetector();
  #hasReasoning = false;
  #blankArguments = 0;
  #size = 0;

  constructor(turn: Turn, outbox: Outbox, cutsFiller: boolean) {
    this.#turn = turn;
    this.#outbox = outbox;
    this.#cutsFiller = cutsFiller;
    this.answer = new Answer(turn, outbox, cutsFiller);
    if (turn.prefill) this.messages.push({ kind: "answer", text: turn.prefill, isOpen: true });
  }

  get open(): DraftMessage | undefined {
    const last = this.messages.at(-1);
    return last?.isOpen ? last : undefined;
  }

  /** Whether the model has nothing more to write: it ended its turn, or closed its answer. */
  get isWhole(): boolean {
    const last = this.messages.at(-1);
    return this.hasEnded || (last?.kind === "answer" && !last.isOpen && !this.#turn.format);
  }

  /** What a follow-up builds on. A rejected call is left out, unless the model is to be told of it. */
  get kept(): Kept[] {
    return this.messages.filter(({ isRejected, refusal }) => !isRejected || refusal);
  }

  /** Takes pieces until one calls for hanging up. */
  take(pieces: Piece[], watch: Watch): Interruption | undefined {
    for (const piece of pieces) {
      const interruption = this.#take(piece, watch);
      if (interruption) return interruption;
    }
    return undefined;
  }

  /** Ends the open message. One with nothing in it is forgotten, and so is a call that never ended. */
  close(): void {
    const message = this.open;
    if (!message) return;
    if (this.#isShown(message)) this.answer.close(message);
    message.isOpen = false;
    if (message.kind === "call" ? !message.call : !message.text) this.messages.pop();
  }

  /** Goes back to the last text that was passed on, for the model to write on from there. */
  rewind(): void {
    this.answer.filler.rewind();
    if (this.open?.text === "") this.messages.pop();
  }

  /** Sets aside the calls so far, none of which could be delivered. The model is told of those to unknown tools. */
  rejectCalls(): void {
    const advice = allowedTools(this.#turn).length ? "Use only the tools that are listed." : "Answer without tools.";
    for (const message of this.messages) {
      if (!message.call) continue;
      message.isRejected = true;
      if (!message.call.declared) message.refusal = `This tool does not exist. ${advice}`;
    }
  }

  /** Marks where a generation begins. */
  begin(): void {
    this.hasEnded = false;
    this.#blankArguments = 0;
    if (this.#loops.repeated) this.#loops = new LoopDetector();
  }

  #take(piece: Piece, watch: Watch): Interruption | undefined {
    switch (piece.type) {
      case "raw":
        this.#onRaw(piece.text, piece.tokens);
        return undefined;
      case "open":
        return this.#onOpen(piece.kind, piece.name, watch);
      case "reasoning":
        return this.#onReasoning(piece.text, watch);
      case "text":
      case "arguments":
        return this.#onText(piece.text);
      case "call":
        if (this.open) this.open.call = piece.call;
        return undefined;
      case "close":
        this.close();
        return this.answer.stops.found === undefined ? undefined : "complete";
      case "end":
        this.hasEnded = true;
        return undefined;
      case "repair":
        this.#outbox.repair(piece.name);
        // After the end of a turn, all that is left to repair is a model that writes on.
        return this.hasEnded ? "complete" : undefined;
    }
  }

  #onRaw(text: string, tokens: number): void {
    this.#size += text.length;
    if (this.#size > LIMITS.outputText) {
      throw new TurnError("broken_turn", `The model wrote more than ${LIMITS.outputText} characters in one turn.`);
    }
    if (this.open?.kind === "reasoning") this.reasoningTokens += tokens;
    if (this.#turn.trace) this.#outbox.add({ type: "raw", text });
  }

  #onOpen(kind: MessageKind, name: string | undefined, watch: Watch): Interruption | undefined {
    this.close();
    if (kind === "answer" && mustCall(this.#turn)) return "tool_choice";
    if (kind === "answer" && watch.constrainsAnswer) return "response_format";
    if (kind === "commentary" && this.#turn.format) this.#outbox.repair("text_around_json");
    this.messages.push({ kind, name, text: "", isOpen: true });
    return undefined;
  }

  #onReasoning(piece: string, watch: Watch): Interruption | undefined {
    const message = this.open;
    if (!message) return undefined;
    if (this.reasoningTokens >= watch.reasoningBudget) return "reasoning_budget";
    const text = watch.loops ? this.#loops.push(piece) : piece;
    this.#outbox.write("reasoning", this.#hasReasoning && !message.text ? `\n${text}` : text);
    this.#hasReasoning = true;
    message.text += text;
    if (!this.#loops.repeated) return undefined;
    // The client has seen the repeats, but showing them to the model again would only invite more.
    message.text = message.text.slice(0, -this.#loops.repeated);
    return "reasoning_loop";
  }

  #onText(text: string): Interruption | undefined {
    const message = this.open;
    if (!message) return undefined;
    if (!this.#isShown(message)) {
      message.text += text;
      return message.kind === "call" ? this.#watchArguments(message, text) : undefined;
    }
    const { answer } = this;
    answer.push(message, text);
    if (answer.stops.found !== undefined) return "complete";
    if (!answer.filler.hasDecayed) return undefined;
    return answer.json?.isClosed ? "complete" : "filler";
  }

  /** A grammar allows white space without end, and a model can get lost in it. The call is then judged as it stands. */
  #watchArguments(message: DraftMessage, text: string): Interruption | undefined {
    const visible = text.trimEnd().length;
    this.#blankArguments = (visible ? 0 : this.#blankArguments) + text.length - visible;
    if (!this.#cutsFiller || this.#blankArguments < DECAY_LENGTH_IN_LAYOUT) return undefined;
    const raw = { name: message.name ?? "", text: message.text.trim() || UNREADABLE, isEnded: false };
    const tools = this.#turn.tools.map(({ name }) => name);
    for (const piece of readCall(raw, tools)) if (piece.type === "call") message.call = piece.call;
    this.#outbox.repair("filler");
    return "complete";
  }

  /** Where the answer must be JSON, a preamble has no place in it. */
  #isShown({ kind }: DraftMessage): boolean {
    return kind === "answer" || (kind === "commentary" && !this.#turn.format);
  }
}
