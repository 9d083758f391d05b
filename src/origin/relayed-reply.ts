// What is learnt of a reply as it passes through: whether it is getting anywhere, whether it is whole, and its tokens.

import { parseJson } from "../json/json-text.ts";
import type { Usage } from "../turn/events.ts";
import { LIMITS } from "../turn/limits.ts";
import { isObject, isSet, type JsonObject } from "../turn/turn.ts";
import { deltaOf } from "./event-reader.ts";
import { readUsage, StreamEvents } from "./stream-events.ts";

/** How much of each end of a reply is searched for its usage. */
const END_BYTES = 4096;
/** Its quotes would be escaped inside a string, so no text of a user's or a model's matches. */
const USAGE = /"usage"\s*:\s*(\{(?:[^{}]|\{[^{}]*\})*\})/;
/** The most unfinished choices that are kept track of. */
const MAX_CHOICES = 10_000;

/** Keeps the two ends of a reply that is not streamed. A reranker's usage comes before its results, and others' after. */
export class ReplyEnds {
  #head = new Uint8Array();
  #tail = new Uint8Array();

  push(bytes: Uint8Array): void {
    if (this.#head.length < END_BYTES) this.#head = join(this.#head, bytes.subarray(0, END_BYTES - this.#head.length));
    this.#tail = join(this.#tail, bytes.subarray(-END_BYTES)).subarray(-END_BYTES);
  }

  get usage(): Usage | undefined {
    const find = (bytes: Uint8Array): string | undefined => USAGE.exec(new TextDecoder().decode(bytes))?.[1];
    return usageOf(parseJson(find(this.#tail) ?? find(this.#head) ?? ""));
  }
}

/** Follows a stream of completions. */
export class StreamProgress {
  usage: Usage | undefined;
  /** The origin has sent an error event of its own. */
  hasFailed = false;
  readonly #unfinished = new Set<number>();
  readonly #listener: ((event: JsonObject) => void) | undefined;
  #hasFinish = false;
  #hasProgress = false;
  readonly events = new StreamEvents(LIMITS.originLine, {
    event: (event) => this.#onEvent(event),
    error: () => {
      this.hasFailed = true;
    },
    // An event too large to read, such as a long prompt's logprobs, still goes to the client.
    unreadable: (_, isTooLong) => {
      this.#hasProgress ||= isTooLong;
    },
  });

  constructor(onEvent?: (event: JsonObject) => void) {
    this.#listener = onEvent;
  }

  /** Whether the client has been told how the reply ended. */
  get hasEnded(): boolean {
    return this.events.isDone || this.hasFailed || (this.#hasFinish && !this.#unfinished.size);
  }

  /** Says whether the text brought progress. A stuck server can send comments and empty events for ever. */
  feed(text: string): boolean {
    this.#hasProgress = false;
    this.events.feed(text);
    return this.#hasProgress;
  }

  #onEvent(event: JsonObject): void {
    this.#listener?.(event);
    const usage = usageOf(event.usage);
    this.#hasProgress ||= (usage?.output ?? 0) > (this.usage?.output ?? 0);
    this.usage = usage ?? this.usage;
    if (Array.isArray(event.choices)) for (const choice of event.choices.filter(isObject)) this.#onChoice(choice);
  }

  #onChoice(given: JsonObject): void {
    const { index, token_ids: ids, logprobs, finish_reason: reason } = given;
    const choice = Number(index ?? 0);
    const delta = deltaOf(given);
    const text = delta.text || delta.reasoning || delta.toolCalls.length;
    // A special token has no text, but shows among the ids or the logprobs if those were asked for.
    this.#hasProgress ||= Boolean(text) || isSet(ids) || (isObject(logprobs) && isSet(logprobs.tokens));
    if (reason) {
      this.#hasFinish = true;
      this.#unfinished.delete(choice);
    } else if (text && this.#unfinished.size < MAX_CHOICES) this.#unfinished.add(choice);
  }
}

function usageOf(usage: unknown): Usage | undefined {
  const counts = { input: 0, cached: 0, output: 0, reasoning: 0 };
  if (isObject(usage)) readUsage(usage, counts);
  return isObject(usage) ? counts : undefined;
}

function join(first: Uint8Array, second: Uint8Array): Uint8Array<ArrayBuffer> {
  const joined = new Uint8Array(first.length + second.length);
  joined.set(first);
  joined.set(second, first.length);
  return joined;
}
