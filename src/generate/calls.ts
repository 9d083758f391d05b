import { identityOf } from "../calls/call-identity.ts";
import { resolveToolName } from "../calls/tool-name.ts";
import { Echo } from "../text/echo.ts";
import type { WrittenCall } from "../turn/piece.ts";
import type { FollowOn } from "../turn/plan.ts";
import { allowedTools, mustCall, namesOf, type Tool } from "../turn/turn.ts";
import { CallSender } from "./call-sender.ts";
import type { CallState, Faulty } from "./call-state.ts";
import { faultyOf, hasGoneOut, validOf } from "./call-state.ts";
import { decayed } from "./decayed-call.ts";
import { argumentsFault, type Fault } from "./fault.ts";
import { beginsMisread, betterOf, doubted, type Parser } from "./misread-call.ts";
import { type GoodText, OpenCall } from "./open-call.ts";
import type { Outbox } from "./outbox.ts";
import { RepeatedCalls } from "./repeated-calls.ts";
import { type CallRules, type CheckedCall, type Review, reviewCall } from "./review-call.ts";

/** A shorter call comes whole even to a client that asked for streaming, so that it can still be written again. */
const MIN_STREAMED_CHARACTERS = 1024;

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
    const isAskedFor = ({ id, standing }: Entry): boolean =>
      standing.is === "faulty" && id >= (mending?.id ?? Number.POSITIVE_INFINITY);
    this.#replaceable = this.#entries.filter((entry) => entry.standing.is === "streaming" || isAskedFor(entry));
    this.#followOn = followOn;
    this.#mending = mending;
    this.#repeated = new RepeatedCalls();
    this.#hasValidCallNow = false;
    this.#writing = undefined;
    this.#mayRecur = this.#entries.filter((entry) => validOf(entry) && mayRecur(entry));
  }

  /** Forgets some calls, but none of which the client has anything. */
  forget(isForgotten: (call: CallState) => boolean): void {
    this.#entries = this.#entries.filter((entry) => hasGoneOut(entry) || !isForgotten(entry));
  }

  open(writtenName: string): void {
    const { turn, policy } = this.#rules;
    const name = resolveToolName(writtenName, namesOf(turn.tools));
    const tool = allowedTools(turn).find((allowed) => allowed.name === name);
    const entry = this.#toReplace(tool);
    this.#repeated.addOther("", name ?? writtenName);
    const [last] = this.#entries.slice(-1).map(validOf);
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
    const misread = earlier?.misread;
    const cleared = "call" in checked && misread && { call: betterOf(misread.call, checked.call, misread.parser) };
    const decay =
      "call" in checked && !earlier && !doubt && this.#looksForDecay
        ? decayed(checked.call, this.#rules.turn)
        : undefined;
    const review = doubt || cleared || decay || checked;
    const recurring = "call" in review ? this.#takeRecurring(review.call) : undefined;
    if (recurring) return recurring;

    const entry = earlier ?? this.#add(tool);
    this.#replaceable = this.#replaceable.filter((other) => other !== entry);
    const { first } = entry;
    first.isEmpty ??= writing !== undefined && !writing.call.written.trim();
    if (doubt && parser && "call" in checked) entry.misread = { call: checked.call, parser };
    if (!earlier) {
      first.isBotched = wasRepaired || "fault" in review || review.call.repairs.length > 0;
      first.isRetractable = this.#followOn?.makesOneCall;
      const hasNoArguments = written.arguments === "{}" || writing?.call.written.trim() === "null";
      first.mayBeMention = parser && "fault" in review && hasNoArguments && !mustCall(this.#rules.turn);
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
    if (entry?.sender) this.#markFaulty(entry, { good: call.good });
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
    const { fallback, stoppedAt } = faultyOf(entry) ?? {};
    const isOwn = entry.sender ? !writing.echo.hasDiverged : !fallback && stoppedAt === undefined;
    this.#writing = undefined;
    this.#markFaulty(entry, { fault, good: call.good, stoppedAt: isOwn ? call.written : stoppedAt });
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
    if (entry.standing.is === "sent") return;
    entry.sender ??= new CallSender(call.name, this.#outbox);
    entry.sender.close(call);
    entry.standing = { is: "sent", call };
  }

  #add(tool: Tool | undefined): Entry {
    const entry: Entry = { id: this.#nextId++, tool, first: {}, standing: { is: "faulty", fault: unfinished(tool) } };
    this.#entries.push(entry);
    return entry;
  }

  /** The call that a new one to this tool replaces. One that the client is in the middle of comes first. */
  #toReplace(tool: Tool | undefined): Entry | undefined {
    const faulty = this.#replaceable.filter((entry) => tool && entry.tool === tool);
    return faulty.find(({ standing }) => standing.is === "streaming") ?? faulty[0];
  }

  #takeRecurring(call: CheckedCall): Entry | undefined {
    const identity = this.#mayRecur.length ? identityOf(call) : "";
    const at = this.#mayRecur.findIndex(({ standing }) => "call" in standing && identityOf(standing.call) === identity);
    return at < 0 ? undefined : this.#mayRecur.splice(at, 1)[0];
  }

  #record(entry: Entry, review: Review, good: GoodText | undefined): void {
    const { sender } = entry;
    if ("call" in review && (!sender || sender.fits(review.call))) {
      entry.standing = { is: "valid", call: review.call };
      this.#hasValidCallNow = true;
      if (sender) this.#send(entry, review.call);
      return;
    }
    const mismatch = argumentsFault(entry.tool?.name ?? "", "do not go on from what the client already has of them.");
    const { fault, fallback } = "fault" in review ? review : { fault: mismatch, fallback: undefined };
    const isOwnEnding = this.#mending?.isFinishing && this.#mending.id === entry.id;
    // The model's first JSON is what the client would have had with no proxy. Of a streamed call only the last can fit.
    const isBetter = fallback && (sender ? sender.fits(fallback) : !faultyOf(entry)?.fallback || isOwnEnding);
    this.#markFaulty(entry, { fault, good, ...(isBetter && { fallback, ...(sender && { stoppedAt: undefined }) }) });
  }

  /** Of a call that is being streamed, only what goes on from the client's text is of any use. */
  #markFaulty(entry: Entry, news: Partial<Faulty>): void {
    const { sender } = entry;
    const faulty: Faulty = { is: "faulty", fault: unfinished(entry.tool), ...faultyOf(entry), ...news };
    if (sender && faulty.good?.text !== sender.sent) faulty.good = { text: sender.sent };
    if (faulty.fallback && sender?.fits(faulty.fallback) === false) faulty.fallback = undefined;
    entry.standing = faulty;
  }

  /** Calls go out in their order, one at a time, and only if nothing in them so far is to be asked about. */
  #mayStream({ call, entry }: Writing): boolean {
    const parser = this.#followOn?.serverParser;
    if (!this.#streams(call.tool) || (!entry && parser && beginsMisread(call.checked, parser))) return false;
    const others = this.#entries.filter((other) => other !== entry);
    return this.#rules.turn.parallelCalls ? others.every(validOf) : !others.length;
  }

  #startStreaming(writing: Writing): void {
    const { tool, checked } = writing.call;
    const entry = writing.entry ?? this.#add(tool);
    for (const before of this.#entries.slice(0, this.#entries.indexOf(entry))) {
      if (before.standing.is === "valid") this.#send(before, before.standing.call);
    }
    entry.sender = new CallSender(tool.name, this.#outbox);
    entry.sender.send(checked);
    this.#markFaulty(entry, { is: "streaming", fault: unfinished(tool), stoppedAt: undefined });
    writing.entry = entry;
    writing.echo = new Echo("");
  }
}

function unfinished(tool: Tool | undefined): Fault {
  return argumentsFault(tool?.name ?? "", "were never finished.");
}
