import type { FinishReason } from "../engines/engine.ts";
import { idsIn, logprobsOf } from "../engines/wire.ts";
import type { TurnError } from "../turn/error.ts";
import type { SampledToken } from "../turn/events.ts";
import { LIMITS } from "../turn/limits.ts";
import type { ChatDelta } from "../turn/piece.ts";
import { isObject, type JsonObject, listOf } from "../turn/turn.ts";
import { type ErrorSource, errorForEvent, OriginFailure } from "./failure.ts";
import type { TokenCounts } from "./stream-events.ts";
import { readUsage, StreamEvents } from "./stream-events.ts";

/** One event of an origin's stream, on either route. */
export interface Chunk extends ChatDelta {
  tokens: number;
  logprobs: SampledToken[];
}

/** What one choice of a reply holds: of an event on either route, or of a whole chat completion. */
export function deltaOf(choice: JsonObject): ChatDelta {
  const given = choice.delta ?? choice.message;
  const delta: JsonObject = isObject(given) ? given : { content: choice.text };
  const reasoning = stringOf(delta.reasoning) || stringOf(delta.reasoning_content);
  return { text: stringOf(delta.content), reasoning, toolCalls: listOf(delta.tool_calls) };
}

function stringOf(value: unknown): string {
  return typeof value === "string" ? value : "";
}

export interface OutputLimits {
  /** A `max_tokens` that is only the proxy's guess at the room left. Reaching it pauses the reply. */
  guessedLimit?: number;
  /** Hears of a reply that is cut. Says whether the prompt has been made shorter for it, in which case it only pauses. */
  makeRoom?(usage: { input: number; output: number }): boolean;
  /**
   * Present where every token should bring text. Hears that a run of them has not, as when the server has been started
   * again with a parser that swallows calls. The reply then pauses, so that it can go on by another route.
   */
  onWithheld?(): void;
  /** How many of the prompt's token ids the first event may echo. */
  echoedIds?: number;
  /** Whether a reply of this many tokens has run into a limit. Some servers say `tool_calls` even then. */
  isAtLimit?(usage: { input: number; output: number }): boolean;
}

/** A token's id with its comma and a space. */
const ID_CHARACTERS = 8;
/** More tokens than one character and a stop token take. An event must hold fewer, or some text could hide a whole call. */
export const WITHHELD_TOKENS = 8;

/** Turns a generation's stream into chunks, and keeps count. It does no I/O. */
export class EventReader {
  /** Those not taken yet. */
  readonly chunks: Chunk[] = [];
  finish: FinishReason | "paused" | undefined;
  error: TurnError | undefined;
  /** The origin's own parser has begun a call, if only with its name. */
  hasBegunCall = false;
  readonly #usage: TokenCounts;
  readonly #limits: OutputLimits;
  readonly #source: ErrorSource;
  readonly #events: StreamEvents;
  readonly #decoder = new TextDecoder();
  #hasNewText = false;
  #tokensSinceText = 0;
  /** Without that, a count at the end says nothing of where the tokens were. */
  #hasRunningUsage = false;

  constructor(usage: TokenCounts, limits: OutputLimits, source: ErrorSource) {
    this.#usage = usage;
    this.#limits = limits;
    this.#source = source;
    this.#events = new StreamEvents(LIMITS.originLine + ID_CHARACTERS * (limits.echoedIds ?? 0), {
      event: (event) => this.error ?? this.#onChunk(event),
      error: (event) => {
        this.error ??= errorForEvent(event, usage.output > 0, source);
      },
      unreadable: (problem) => {
        this.error ??= new OriginFailure("broken", problem);
      },
    });
  }

  get isDone(): boolean {
    return this.#events.isDone;
  }

  /** Says whether the bytes brought progress. A stuck server can send empty events for ever. */
  feed(bytes: Uint8Array): boolean {
    const before = this.#usage.output;
    this.#hasNewText = false;
    this.#events.feed(this.#decoder.decode(bytes, { stream: true }));
    return this.#hasNewText || this.#usage.output > before;
  }

  #onChunk(event: JsonObject): void {
    const { engine } = this.#source;
    const counts = this.#usage;
    const before = counts.output;
    engine.normalizeEvent?.(event, before);
    const { choices, usage } = event;
    const choice: unknown = Array.isArray(choices) ? choices[0] : undefined;
    if (isObject(usage)) readUsage(usage, counts);
    if (!isObject(choice) || this.finish) return;
    const { text, reasoning, toolCalls } = deltaOf(choice);
    const bringsCall = toolCalls.some(addsToCall);
    if (counts.output === before && (text || reasoning || bringsCall)) {
      this.#hasNewText = true;
      // With no running count from the origin, an event that brings anything is taken for one token.
      if (!(isObject(usage) && before)) counts.output++;
    }

    const reason = choice.finish_reason;
    const isMislabelled = reason === "tool_calls" && this.#limits.isAtLimit?.(counts);
    const finish = isMislabelled ? "length" : engine.finishes.get(reason);
    const { guessedLimit = Number.POSITIVE_INFINITY, makeRoom, onWithheld } = this.#limits;
    this.#tokensSinceText = text || reasoning || bringsCall ? 0 : this.#tokensSinceText + counts.output - before;
    const isWithheld = onWithheld !== undefined && this.#hasRunningUsage && this.#tokensSinceText >= WITHHELD_TOKENS;
    if (isWithheld) onWithheld();
    this.#hasRunningUsage ||= isObject(usage);
    const isPaused = isWithheld || (finish === "length" && (counts.output >= guessedLimit || makeRoom?.(counts)));
    this.finish = isPaused ? "paused" : finish;
    this.hasBegunCall ||= bringsCall;
    // To a reader, a reply that a filter ended is one that was cut short.
    const ending = finish === "content_filter" ? "length" : finish;
    const sampled = { tokens: counts.output - before, ids: idsIn(choice, "token_ids"), logprobs: logprobsOf(choice) };
    this.chunks.push({ text, reasoning, toolCalls, ...sampled, finish: isPaused ? undefined : ending });
    if (reason && !finish) {
      const named = this.#source.redact(String(reason)).slice(0, 40);
      this.error = new OriginFailure("broken", `gave up on the reply (${named}).`);
    }
  }
}

function addsToCall(call: unknown): boolean {
  return isObject(call) && isObject(call.function) && Boolean(call.function.name || call.function.arguments);
}
