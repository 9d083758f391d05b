import { identityOf } from "../calls/call-identity.ts";
import { resolveToolName } from "../calls/tool-name.ts";
import { Echo } from "../text/echo.ts";
import type { WrittenCall } from "../turn/piece.ts";
import type { FollowOn } from "../turn/plan.ts";
import { allowedTools, mustCall, namesOf, type Tool } from "../turn/turn.ts";
import { CallSender } from "./call-sender.ts";
import { decayed } from "./decayed-call.ts";
import { argumentsFault, type Fault } from "./fault.ts";
import { beginsMisread, betterOf, doubted, type Parser } from "./misread-call.ts";
import { type GoodText, OpenCall } from "./open-call.ts";
import type { Outbox } from "./outbox.ts";
import { RepeatedCalls } from "./repeated-calls.ts";
import { type CallRules, type CheckedCall, type Review, reviewCall } from "./review-call.ts";

/** A shorter call comes whole even to a client that asked for streaming, so that it can still be written again. */
const MIN_STREAMED_CHARACTERS = 1024;

/** How one of the turn's calls stands. A call that is asked for again keeps its id, and its place among the others. */
export interface CallState {
  id: number;
  tool: Tool | undefined;
  /** Set once the call is valid. Until then it has a fault. */
  call?: CheckedCall;
  fault?: Fault;
  /** The model's own JSON, which the client may get if nothing better comes. */
  fallback?: CheckedCall;
  /** The arguments as they stood when the proxy hung up on them, from which the model can finish them. */
  stoppedAt?: string;
  good?: GoodText;
  /** The model wrote its header and no more. */
  isEmpty?: boolean;
  /** A server's parser reported it with none of the arguments that it needs, as some do when a call is only mentioned. */
  mayBeMention?: boolean;
  /** The model ends its turn at a call that it means, so it takes this one back by writing it again. */
  isRetractable?: boolean;
  /** As the model first wrote it, it had a fault or needed a repair. */
  isBotched?: boolean;
  /** Some of it has gone to the client, so it can only be finished: never dropped, and never written anew. */
  isStreaming?: boolean;
  /** All of it has gone to the client. */
  isSent?: boolean;
}

interface Entry extends CallState {
  sender?: CallSender;
  /** The valid call that a server's parser gave, which is being asked for again. */
  misread?: { call: CheckedCall; parser: Parser };
}

/** The call that the model is writing now. */
interface Writing {
  call: OpenCall;
  /** The faulty call that it is to replace, or its own entry once it streams. */
  entry: Entry | undefined;
  /** Follows the text that the client already has, or the call before this one while this may only repeat that. */
  echo: Echo;
  /** It has been found unfit to stream, so it is held to its end. */
  isHeld?: boolean;
}

/** The call that a generation is asked for again. */
export interface Mending {
  id: number;
  /** The model is to finish it as it began it, so what it writes is its own JSON, and the best fallback. */
  isFinishing: boolean;
}

/** A turn's calls, over all its generations: which are valid, which are to be mended, and what the client has of them. */
export class Calls {
  readonly #rules: CallRules;
  readonly #outbox: Outbox;
  readonly #streams: (tool: Tool) => boolean;
  #entries: Entry[] = [];
  /** Valid calls that this generation may well write again. Each is recognized once. */
  #mayRecur: Entry[] = [];
  #writing: Writing | undefined;
  /** Faulty calls that a call of this generation replaces, if it is to the same tool. */
  #replaceable: Entry[] = [];
  #mending: Mending | undefined;
  #followOn: FollowOn | undefined;
  #nextId = 0;
  #hasValidCallNow = false;
  #repeated = new RepeatedCalls();

  constructor(rules: CallRules, outbox: Outbox, streams: (tool: Tool) => boolean) {
    this.#rules = rules;
    this.#outbox = outbox;
    this.#streams = streams;
  }

  get states(): readonly CallState[] {
    return this.#entries;
  }

  /** The id of the call that is being written, if it has one yet. */
  get writingId(): number | undefined {
    return this.#writing?.entry?.id;
  }

  /** @param mayRecur Whether the generation may write a given call again, which is then not delivered twice. */
  beginGeneration(followOn: FollowOn, mending: Mending | undefined, mayRecur: (call: CallState) => boolean): void {
    // The model is put where it wrote the faulty call, so it may write the later ones again too.
    const isAskedFor = ({ id, call }: Entry): boolean => !call && id >= (mending?.id ?? Number.POSITIVE_INFINITY);
    this.#replaceable = this.#entries.filter((entry) => entry.isStreaming || isAskedFor(entry));
    this.#followOn = followOn;
    this.#mending = mending;
    this.#repeated = new RepeatedCalls();
    this.#hasValidCallNow = false;
    this.#writing = undefined;
    this.#mayRecur = this.#entries.filter((entry) => entry.call && mayRecur(entry));
  }

  /** Forgets some calls, but none of which the client has anything. */
  forget(isForgotten: (call: CallState) => boolean): void {
    this.#entries = this.#entries.filter((entry) => entry.sender || !isForgotten(entry));
  }

  open(writtenName: string): void {
    const { turn, policy } = this.#rules;
    const name = resolveToolName(writtenName, namesOf(turn.tools));
    const tool = allowedTools(turn).find((allowed) => allowed.name === name);
    const entry = this.#toReplace(tool);
    this.#repeated.addOther("", name ?? writtenName);
    const last = this.#entries.at(-1)?.call;
    const known = entry?.sender?.sent ?? (last?.name === name ? last?.arguments : undefined) ?? "";
    this.#writing = tool && { call: new OpenCall(tool, policy), entry, echo: new Echo(known) };
  }

  push(text: string): void {
    const writing = this.#writing;
    const passed = writing?.call.push(text);
    if (!writing || !passed) return;
    const { call, entry, echo } = writing;
    const fresh = echo.push(passed);
    if (entry?.sender) {
      if (!echo.hasDiverged) entry.sender.send(fresh);
    } else if (call.checked.length >= MIN_STREAMED_CHARACTERS && echo.isOver && !writing.isHeld) {
      if (this.#mayStream(writing)) this.#startStreaming(writing);
      else writing.isHeld = true;
    }
  }

  /** Takes a call that the model has ended, and says how it stands. */
  close(written: WrittenCall, wasRepaired: boolean): CallState {
    const writing = this.#writing;
    this.#writing = undefined;
    const tool = allowedTools(this.#rules.turn).find(({ name }) => written.declared && name === written.name);
    const earlier = writing?.call.tool === tool ? writing?.entry : this.#toReplace(tool);
    const checked = reviewCall(written, this.#rules, this.#followOn?.loosenedTools);
    const parser = this.#followOn?.serverParser;
    // A parser is doubted once. What comes back the same, or has gone out, stays.
    const doubt = "call" in checked && parser && !earlier ? doubted(checked.call, parser) : undefined;
    const first = earlier?.misread;
    const cleared = "call" in checked && first && { call: betterOf(first.call, checked.call, first.parser) };
    const decay =
      "call" in checked && !earlier && !doubt && this.#looksForDecay
        ? decayed(checked.call, this.#rules.turn)
        : undefined;
    const review = doubt || cleared || decay || checked;
    const recurring = "call" in review ? this.#takeRecurring(review.call) : undefined;
    if (recurring) return recurring;

    const entry = earlier ?? this.#add(tool);
    this.#replaceable = this.#replaceable.filter((other) => other !== entry);
    entry.isEmpty ??= writing !== undefined && !writing.call.written.trim();
    if (doubt && parser && "call" in checked) entry.misread = { call: checked.call, parser };
    if (!earlier) {
      entry.isBotched = wasRepaired || "fault" in review || review.call.repairs.length > 0;
      entry.isRetractable = this.#followOn?.makesOneCall;
      const hasNoArguments = written.arguments === "{}" || writing?.call.written.trim() === "null";
      entry.mayBeMention = parser && "fault" in review && hasNoArguments && !mustCall(this.#rules.turn);
    }
    // A fault that only the whole call shows may lie anywhere in it, so then none of its text is known to be good.
    const hasGoodText = writing?.call.hasStopped || written.arguments === undefined;
    this.#record(entry, review, decay?.good ?? (hasGoodText ? writing?.call.good : undefined));
    this.#repeated.add(written);
    return entry;
  }

  /** The call that was being written has come to nothing. */
  abandon(): void {
    const { call, entry } = this.#writing ?? {};
    this.#writing = undefined;
    if (!call) return;
    this.#repeated.addOther(call.written, call.tool.name);
    if (entry?.sender) entry.good = goodAfter(entry.sender, call.good);
  }

  /** Takes note of text or reasoning between calls. */
  noteText(text: string): void {
    this.#repeated.addOther(text);
  }

  /**
   * Stops the call that is being written, if it has a fault that no ending could mend and this generation has no valid
   * call to lose by hanging up.
   *
   * @param isWorthIt Whether the call with this id, or a new call, would be asked for again.
   */
  stopFaultyCall(isWorthIt: (id: number | undefined, written: string) => boolean): boolean {
    const writing = this.#writing;
    const fault = writing?.call.fault;
    if (!writing || !fault || this.#hasValidCallNow || !isWorthIt(writing.entry?.id, writing.call.written))
      return false;
    const { call } = writing;
    const entry = writing.entry ?? this.#add(call.tool);
    const isOwn = entry.sender ? !writing.echo.hasDiverged : !entry.fallback && entry.stoppedAt === undefined;
    if (isOwn) entry.stoppedAt = call.written;
    this.#writing = undefined;
    Object.assign(entry, { fault, good: goodAfter(entry.sender, call.good) });
    this.#dropStaleFallback(entry);
    return true;
  }

  /**
   * Keeps each of the last calls once, if they are a loop.
   *
   * @param isAtLimit Whether the token limit has ended the generation.
   */
  cutLoop(isAtLimit: boolean): boolean {
    const repeats = this.#repeated.repeats(isAtLimit);
    if (!repeats.length || this.#rules.policy.off.has("repeated_calls")) return false;
    const dropped = new Set<CallState | undefined>(repeats.map((at) => this.#entries.at(at)));
    this.forget((call) => dropped.has(call));
    return true;
  }

  /** Sends the calls with which the turn ends, but for those that the client already has. */
  deliver(calls: readonly { id: number; call: CheckedCall }[]): void {
    const entries = new Map(this.#entries.map((entry) => [entry.id, entry]));
    for (const { id, call } of calls) {
      const entry = entries.get(id);
      if (entry) this.#send(entry, call);
    }
  }

  get #looksForDecay(): boolean {
    return this.#followOn?.decaysInArguments === true && !this.#rules.policy.off.has("argument_decay");
  }

  #send(entry: Entry, call: CheckedCall): void {
    entry.sender ??= new CallSender(call.name, this.#outbox);
    if (!entry.sender.isClosed) entry.sender.close(call);
    Object.assign(entry, { isStreaming: false, isSent: true });
  }

  #add(tool: Tool | undefined): Entry {
    const entry = { id: this.#nextId++, tool };
    this.#entries.push(entry);
    return entry;
  }

  /** The call that a new one to this tool replaces. One that the client is in the middle of comes first. */
  #toReplace(tool: Tool | undefined): Entry | undefined {
    const faulty = this.#replaceable.filter((entry) => tool && entry.tool === tool);
    return faulty.find(({ isStreaming }) => isStreaming) ?? faulty[0];
  }

  #takeRecurring(call: CheckedCall): Entry | undefined {
    const identity = this.#mayRecur.length ? identityOf(call) : "";
    const at = this.#mayRecur.findIndex((entry) => entry.call && identityOf(entry.call) === identity);
    return at < 0 ? undefined : this.#mayRecur.splice(at, 1)[0];
  }

  #record(entry: Entry, review: Review, good: GoodText | undefined): void {
    const { sender } = entry;
    if ("call" in review && (!sender || sender.fits(review.call))) {
      Object.assign(entry, { call: review.call, fault: undefined, fallback: undefined, stoppedAt: undefined });
      this.#hasValidCallNow = true;
      if (sender) this.#send(entry, review.call);
      return;
    }
    const mismatch = argumentsFault(entry.tool?.name ?? "", "do not go on from what the client already has of them.");
    entry.fault = "fault" in review ? review.fault : mismatch;
    entry.good = goodAfter(sender, good);
    const fallback = "fault" in review ? review.fallback : undefined;
    const isOwnEnding = this.#mending?.isFinishing && this.#mending.id === entry.id;
    // The model's first JSON is what the client would have had with no proxy. Of a streamed call only the last can fit.
    if (fallback && (sender ? sender.fits(fallback) : !entry.fallback || isOwnEnding)) {
      entry.fallback = fallback;
      if (sender) entry.stoppedAt = undefined;
    }
    this.#dropStaleFallback(entry);
  }

  #dropStaleFallback(entry: Entry): void {
    if (entry.fallback && entry.sender?.fits(entry.fallback) === false) entry.fallback = undefined;
  }

  /** Calls go out in their order, one at a time, and only if nothing in them so far is to be asked about. */
  #mayStream({ call, entry }: Writing): boolean {
    const parser = this.#followOn?.serverParser;
    if (!this.#streams(call.tool) || (!entry && parser && beginsMisread(call.checked, parser))) return false;
    const others = this.#entries.filter((other) => other !== entry);
    return this.#rules.turn.parallelCalls ? others.every((other) => other.call) : !others.length;
  }

  #startStreaming(writing: Writing): void {
    const { tool, checked } = writing.call;
    const entry = writing.entry ?? this.#add(tool);
    for (const before of this.#entries.slice(0, this.#entries.indexOf(entry))) {
      if (before.call) this.#send(before, before.call);
    }
    entry.sender = new CallSender(tool.name, this.#outbox);
    entry.sender.send(checked);
    const fault = argumentsFault(tool.name, "were never finished.");
    Object.assign(entry, { fault, isStreaming: true, stoppedAt: undefined });
    writing.entry = entry;
    writing.echo = new Echo("");
  }
}

/** Of a call that is being streamed, the good text is what the client has, whatever the last generation wrote. */
function goodAfter(sender: CallSender | undefined, good: GoodText | undefined): GoodText | undefined {
  return !sender || good?.text === sender.sent ? good : { text: sender.sent };
}
