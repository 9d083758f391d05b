import { readCall } from "../calls/read-call.ts";
import { endsInAnnouncement } from "../guards/announcement.ts";
import { LoopDetector } from "../guards/loop-detector.ts";
import { RunawayDetector } from "../guards/runaway-detector.ts";
import { parseJson } from "../json/json-text.ts";
import { endsInResult } from "../prompt/reminders.ts";
import { TurnError } from "../turn/error.ts";
import { LIMITS } from "../turn/limits.ts";
import type { MessageKind, Piece, WrittenCall } from "../turn/piece.ts";
import type { FollowOn, TurnMessage } from "../turn/plan.ts";
import { mustCall, namesOf, type Turn } from "../turn/turn.ts";
import { Answer } from "./answer.ts";
import type { CallState } from "./call-state.ts";
import { faultyOf, validOf } from "./call-state.ts";
import type { Calls, Mending } from "./calls.ts";
import type { Interruption, Progress } from "./decide.ts";
import { isInArguments } from "./fault.ts";
import type { Outbox } from "./outbox.ts";

/** What to look out for during one generation. */
export interface Watch {
  /** The turn's tokens of reasoning at which to hang up. */
  reasoningBudget: number;
  /** Hang up where the answer opens, to ask for it under a grammar. */
  constrainsAnswer: boolean;
  cutsLoops: boolean;
  cutsFiller: boolean;
  /** Whether the call with this id, or a new call, may be cut where it runs on. Absent if none is looked at. */
  cutsRunaway: ((call: number | undefined) => boolean) | undefined;
}

/** A model that goes on after its answer, and writes this many characters with no call, is not about to make one. */
const MOST_HELD = 2048;

interface DraftMessage extends TurnMessage {
  call?: CallState;
}

/** A turn as it is being written, over all its generations. Text goes on to the outbox at once; calls go to `Calls`. */
export class Draft {
  readonly answer: Answer;
  reasoningTokens = 0;
  /** The model has begun to think since it was last told of a call, even if none of that was kept. */
  hasThought = false;
  /** The model has ended its turn, whatever becomes of the stream. */
  hasEnded = false;
  /** The token limit fell inside a call in the last generation. */
  hasCutCall = false;
  /** The model had ended its turn. What it writes now is held, and goes out only with a call. */
  isAfterAnswer = false;
  readonly #turn: Turn;
  readonly #outbox: Outbox;
  readonly #calls: Calls;
  #messages: DraftMessage[] = [];
  /** How many messages there were when this generation began. */
  #messagesBefore = 0;
  #loops = new LoopDetector();
  #runaway: RunawayDetector | undefined;
  /** What was cut once and comes again is taken to be meant, and runs to its end. */
  #hasCut = { filler: false, repetition: false };
  /** The open call has needed a repair. */
  #isCallMended = false;
  #hasSentReasoning = false;
  #characters = 0;
  readonly #held = { reasoning: "", text: "" };
  #wastedCharacters = 0;

  constructor(turn: Turn, outbox: Outbox, calls: Calls) {
    this.#turn = turn;
    this.#outbox = outbox;
    this.#calls = calls;
    this.answer = new Answer(turn, outbox);
    if (turn.prefill) this.#messages.push({ kind: "answer", text: turn.prefill, isOpen: true });
  }

  get open(): TurnMessage | undefined {
    const last = this.#messages.at(-1);
    return last?.isOpen ? last : undefined;
  }

  /** Whether the model has nothing more to write: it ended its turn, or closed its answer. */
  get isWhole(): boolean {
    const last = this.#messages.at(-1);
    return this.hasEnded || (last?.kind === "answer" && !last.isOpen && !this.#turn.answerFormat);
  }

  /**
   * What a follow-up builds on. A faulty call is left out, unless the model is to be told of it. So are the calls after
   * the one with this id, so that the model stands where it first wrote that call, and writes the same one.
   */
  messagesUpTo(callId = Number.POSITIVE_INFINITY): TurnMessage[] {
    // Prose in place of JSON never went out, and the JSON is to stand where it stood.
    const hasUnsentProse = this.answer.json?.text === "";
    for (const message of this.#messages) message.isSent = message.call?.standing.is === "sent";
    return this.#messages.filter(({ kind, isOpen, call, rejection }) => {
      if (call) return rejection || (!faultyOf(call) && call.id <= callId);
      return isOpen || kind === "reasoning" || !hasUnsentProse;
    });
  }

  /** The share of all that the model wrote which was thrown away, or written twice. */
  get wastedShare(): number {
    return this.#characters && Math.min(1, this.#wastedCharacters / this.#characters);
  }

  get progress(): Progress {
    const messages = this.#messages;
    const has = (kind: MessageKind): boolean => messages.some((message) => message.kind === kind);
    const lastSpoken = messages.findLast(({ kind }) => kind !== "reasoning");
    return {
      calls: this.#calls.states,
      hasProse: has("answer") || has("commentary"),
      // Commentary is an answer too, unless it only announced a call that came to nothing.
      hasAnswer: has("answer") || lastSpoken?.kind === "commentary",
      json: this.answer.json?.text,
      hasAnnounced: this.#hasAnnounced(lastSpoken),
      hasStopString: this.answer.stops.found !== undefined,
      isInMessage: this.open !== undefined,
      hasAdvanced: messages.length > this.#messagesBefore,
    };
  }

  /** Marks where a generation begins, and lets go of what it will write again. */
  begin(followOn: FollowOn, mending: Mending | undefined): void {
    const { within, startsOver, mendsCall } = followOn;
    // A prompt leaves faulty calls out, so the model writes anew those with which the last generation broke off.
    const lastKept = this.#messages.findLastIndex(({ call }) => !faultyOf(call));
    const isRewritten = (message: DraftMessage, index: number): boolean => {
      if (message.kind !== "call" || message.rejection) return false;
      if (message === within || message.isOpen) return true;
      return startsOver ? message.call?.standing.is !== "sent" : !mending && index > lastKept;
    };
    const rewritten = this.#messages.filter(isRewritten);
    const calls = new Set(rewritten.map(({ call }) => call));
    this.#messages = this.#messages.filter((message, index) => !isRewritten(message, index));
    if (startsOver) {
      for (const message of rewritten) this.#wastedCharacters += message.text.length;
      if (within?.kind === "reasoning") this.#wastedCharacters += within.text.length;
    }
    if (rewritten.length) this.#calls.forget((call) => calls.has(call));
    if (within && within.kind !== "call") within.isOpen = true;
    this.#calls.beginGeneration(followOn, mending, (call) => mendsCall || startsOver || calls.has(call));
    this.#messagesBefore = this.#messages.length;
    this.hasEnded = false;
    this.hasCutCall = false;
    if (this.#loops.repeated) this.#loops = new LoopDetector();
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
    const message: DraftMessage | undefined = this.open;
    if (!message) return;
    if (this.#isShown(message)) this.answer.close(message);
    message.isOpen = false;
    if (message.kind === "call" && !message.call) this.#calls.abandon();
    if (message.kind === "call" ? !message.call : !message.text) this.#messages.pop();
  }

  /** Sends what the model wrote between its answer and the call with which it went on. */
  releaseHeld(): void {
    for (const type of ["reasoning", "text"] as const) {
      const text = this.#held[type].trim();
      if (text && !this.answer.stops.occurIn(text)) this.#outbox.write(type, `\n\n${text}`);
    }
  }

  /** Goes back to the last text that was passed on, for the model to write on from there. */
  rewind(): void {
    this.#wastedCharacters += this.answer.filler.decay.length;
    this.answer.filler.rewind();
    if (this.open?.kind === "call") this.#calls.abandon();
    if (this.open?.text === "") this.#messages.pop();
  }

  /** Forgets the calls with which the turn ends, and opens the text before them again. */
  returnToText(): void {
    this.#messages = this.#messages.filter(({ kind, rejection }) => kind !== "call" || rejection);
    this.#calls.forget(() => true);
    const last = this.#messages.at(-1);
    if (last?.kind === "commentary" || last?.kind === "answer") last.isOpen = true;
  }

  /** Sets aside the calls to tools that do not exist or may not be used, for the model to be told of them. */
  rejectCalls(): void {
    // Claude Code names its deferred tools only in a message, and declares one placeholder for them all.
    const missing = this.#turn.tools.some(({ isDeferred }) => isDeferred) ? "unloaded" : "unknown";
    for (const message of this.#messages) {
      const fault = faultyOf(message.call)?.fault;
      if (message.rejection || !fault || isInArguments(fault) || fault.rescue === "missing_recipient") continue;
      message.rejection = fault.rescue === "unknown_tool" ? missing : "forbidden";
      this.hasThought = false;
    }
    this.#calls.forget(({ tool }) => !tool);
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
        return this.#onText(piece.text, watch);
      case "arguments":
        return this.#onArguments(piece.text, watch);
      case "call":
        return this.#onCall(piece.call);
      case "close":
        this.close();
        return this.answer.stops.found === undefined ? undefined : "complete";
      case "end":
        this.hasEnded = true;
        return undefined;
      case "repair":
        this.#outbox.repair(piece.name);
        this.#isCallMended = true;
        this.hasCutCall ||= piece.name === "call_cut";
        // After the end of a turn, all that is left to repair is a model that writes on.
        return this.hasEnded ? "complete" : undefined;
    }
  }

  #onRaw(text: string, tokens: number): void {
    this.#characters += text.length;
    if (this.#characters > LIMITS.outputText) {
      throw new TurnError(
        "broken_turn",
        `The model wrote more than ${LIMITS.outputText} characters in one turn.`,
      ).because({ limit: "output_text" });
    }
    if (this.open?.kind === "reasoning") this.reasoningTokens += tokens;
    if (this.#turn.trace) this.#outbox.add({ type: "raw", text });
  }

  #onOpen(kind: MessageKind, name: string | undefined, watch: Watch): Interruption | undefined {
    this.close();
    if (kind === "answer" && mustCall(this.#turn)) return "tool_choice";
    if (kind === "answer" && watch.constrainsAnswer) return "response_format";
    if (kind === "commentary" && this.#turn.answerFormat) this.#outbox.repair("text_around_json");
    this.hasThought ||= kind === "reasoning";
    if (kind === "call") {
      this.#calls.open(name ?? "");
      this.#isCallMended = false;
      this.#runaway = watch.cutsRunaway && new RunawayDetector({ seesRepetition: !this.#hasCut.repetition });
    }
    this.#messages.push({ kind, name, text: "", isOpen: true });
    return undefined;
  }

  #onReasoning(piece: string, watch: Watch): Interruption | undefined {
    const message = this.open;
    if (!message) return undefined;
    if (this.isAfterAnswer) return this.#hold(message, "reasoning", piece);
    message.isCut = this.reasoningTokens >= watch.reasoningBudget;
    if (message.isCut) return "reasoning_budget";
    const text = watch.cutsLoops ? this.#loops.push(piece) : piece;
    this.#outbox.write("reasoning", this.#hasSentReasoning && !message.text ? `\n${text}` : text);
    this.#hasSentReasoning = true;
    this.#calls.noteText(text);
    message.text += text;
    const { repeated } = this.#loops;
    if (!repeated) return undefined;
    // The client has seen the repeats, but showing them to the model again would only invite more.
    message.text = message.text.slice(0, -repeated);
    message.isCut = true;
    this.#wastedCharacters += repeated;
    return "reasoning_loop";
  }

  #onText(text: string, watch: Watch): Interruption | undefined {
    const message = this.open;
    if (!message) return undefined;
    if (this.isAfterAnswer) return this.#hold(message, "text", text);
    this.#calls.noteText(text);
    if (!this.#isShown(message)) {
      message.text += text;
      return undefined;
    }
    const { answer } = this;
    answer.filler.cutsDecay = watch.cutsFiller && !this.#hasCut.filler;
    answer.push(message, text);
    if (answer.stops.found !== undefined) return "complete";
    if (!answer.filler.hasDecayed) return undefined;
    this.#hasCut.filler = true;
    return answer.json?.isClosed ? "complete" : "filler";
  }

  #hold(message: TurnMessage, type: "reasoning" | "text", piece: string): Interruption | undefined {
    const held = this.#held;
    message.text += piece;
    held[type] += piece;
    this.#wastedCharacters += piece.length;
    const isLong = held.reasoning.length + held.text.length > MOST_HELD;
    return isLong || this.answer.stops.occurIn(held.text) ? "complete" : undefined;
  }

  #onArguments(text: string, watch: Watch): Interruption | undefined {
    const message = this.open;
    if (!message) return undefined;
    message.text += text;
    this.#calls.push(text);
    if (!this.#runaway?.push(text)) return undefined;
    // A grammar allows white space without end, and a model can get lost in it. A whole call loses nothing by a cut.
    if (parseJson(message.text) === undefined && !watch.cutsRunaway?.(this.#calls.writingId)) {
      this.#runaway = undefined;
      return undefined;
    }
    this.#hasCut.repetition ||= this.#runaway.found === "repetition";
    const raw = { name: message.name ?? "", text: message.text.trim() || undefined, isEnded: false };
    this.#outbox.repair("filler");
    for (const piece of readCall(raw, namesOf(this.#turn.tools))) if (piece.type === "call") this.#onCall(piece.call);
    return "complete";
  }

  #onCall(written: WrittenCall): Interruption | undefined {
    const message: DraftMessage | undefined = this.open;
    if (!message) return undefined;
    const state = this.#calls.close(written, this.#isCallMended);
    // A follow-up is shown each call once, as the client will get it.
    this.#forgetEarlier(state);
    message.call = state;
    const call = validOf(state);
    if (call) Object.assign(message, { name: call.name, text: call.arguments });
    else this.#wastedCharacters += message.text.length;
    if (!this.#calls.cutLoop(false)) return undefined;
    this.#outbox.repair("repeated_calls");
    return "complete";
  }

  #forgetEarlier(state: CallState): void {
    const at = this.#messages.slice(0, this.#messagesBefore).findIndex(({ call }) => call === state);
    if (at < 0) return;
    this.#messages.splice(at, 1);
    this.#messagesBefore--;
  }

  #hasAnnounced(lastSpoken: TurnMessage | undefined): boolean {
    const { messages, prefill } = this.#turn;
    if (!lastSpoken || lastSpoken.kind === "call" || prefill) return false;
    return endsInAnnouncement(lastSpoken.text) && endsInResult(messages);
  }

  /** Where the answer must be JSON, a preamble has no place in it. */
  #isShown({ kind }: TurnMessage): boolean {
    return !this.isAfterAnswer && (kind === "answer" || (kind === "commentary" && !this.#turn.answerFormat));
  }
}
