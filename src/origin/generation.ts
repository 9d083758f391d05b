import { createParser } from "eventsource-parser";
import { parseJson } from "../repair/json-text.ts";
import { TurnError } from "../turn/error.ts";
import { LIMITS } from "../turn/limits.ts";
import { isObject, type JsonObject } from "../turn/turn.ts";
import type { OriginClient } from "./client.ts";
import { errorForEvent, OriginFailure } from "./failure.ts";
import { GatheredReader } from "./gathered-reader.ts";
import type { Timeouts } from "./origin.ts";

export interface GenerationRequest {
  path: string;
  body: JsonObject;
  /** A `max_tokens` that is only the proxy's guess at the room left. Reaching it pauses the reply. */
  guessedLimit?: number;
  /** Whether a reply of this many tokens has run into a limit. An old vLLM says `tool_calls` even then. */
  isAtLimit?(usage: { input: number; output: number }): boolean;
}

/** One event of an origin's stream. */
export interface Chunk {
  choice: JsonObject;
  tokens: number;
  finish?: "stop" | "length";
}

const STREAMING = { stream: true, stream_options: { include_usage: true, continuous_usage_stats: true } };
const FINISHES = new Map<unknown, Chunk["finish"]>([
  ["stop", "stop"],
  ["tool_calls", "stop"],
  ["function_call", "stop"],
  ["length", "length"],
  ["repetition", "length"],
]);

/** One streamed request to an origin. It succeeds only if a chunk says why it finished: a 200 or `[DONE]` proves nothing. */
export class Generation {
  /** Exact at every chunk, and so even after hanging up, if the origin reports usage as it goes. */
  readonly usage = { input: 0, cached: 0, output: 0 };
  finish: Chunk["finish"] | "paused";
  readonly #request: GenerationRequest;
  readonly #abort = new AbortController();
  readonly #events = createParser({
    maxBufferSize: LIMITS.originLine,
    onEvent: ({ data }) => this.#onEvent(data),
    onError: ({ type }) => {
      if (type !== "max-buffer-size-exceeded") return;
      this.#error ??= new OriginFailure("broken", `sent an event of more than ${LIMITS.originLine} characters.`);
    },
  });
  readonly #chunks: Chunk[] = [];
  #error: TurnError | undefined;
  #deadline = Number.POSITIVE_INFINITY;
  #timer: ReturnType<typeof setTimeout> | null = null;

  constructor(request: GenerationRequest) {
    this.#request = request;
  }

  get hasTokens(): boolean {
    return this.usage.output > 0;
  }

  /** Yields the chunks of each gathered read. Leaving early closes the connection, which stops the origin. */
  async *read(origin: OriginClient, timeouts: Timeouts, signal: AbortSignal): AsyncGenerator<Chunk[]> {
    signal.throwIfAborted();
    const leave = (): void => this.#abort.abort(signal.reason);
    signal.addEventListener("abort", leave);
    this.#deadline = Date.now() + timeouts.firstEventMs;
    this.#watch(timeouts);
    let isDrained = false;
    try {
      const { path, body } = this.#request;
      const response = await origin.post(path, { ...body, ...STREAMING }, this.#abort.signal);
      const reader = new GatheredReader(response.body ?? new Blob([]).stream());
      for (let text = await reader.read(); text !== undefined; text = await reader.read()) {
        this.#events.feed(text);
        // An event with no token, such as the one that gives the role, may still be followed by a refusal.
        if (this.#chunks.length && (this.hasTokens || this.finish)) {
          // A slow client is no fault of the origin's, so the clock stops while it reads.
          this.#deadline = Number.POSITIVE_INFINITY;
          yield this.#chunks.splice(0);
          this.#deadline = Date.now() + timeouts.stallMs;
        }
        if (this.#error) throw this.#error;
      }
      isDrained = true;
      if (!this.finish) throw endedEarly(response);
    } catch (thrown) {
      if (this.finish && !signal.aborted) return;
      const cause: unknown = this.#abort.signal.reason ?? thrown;
      throw cause instanceof TurnError
        ? cause
        : new OriginFailure("broken", "dropped the connection while generating.");
    } finally {
      clearTimeout(this.#timer);
      signal.removeEventListener("abort", leave);
      if (!isDrained) this.#abort.abort();
    }
  }

  /** One timer that looks at a deadline costs less than a timer for each read. */
  #watch(timeouts: Timeouts): void {
    const left = this.#deadline - Date.now();
    if (left > 0) {
      this.#timer = setTimeout(() => this.#watch(timeouts), Math.min(left, timeouts.stallMs));
      return;
    }
    const seconds = (this.hasTokens ? timeouts.stallMs : timeouts.firstEventMs) / 1000;
    const problem = this.hasTokens ? `stalled for ${seconds} s while generating.` : `sent no token in ${seconds} s.`;
    this.#abort.abort(new OriginFailure("silent", problem));
  }

  #onEvent(data: string): void {
    if (this.#error || data === "[DONE]" || !data) return;
    const event = parseJson(data);
    if (!isObject(event)) this.#error = new OriginFailure("broken", "sent an event that is not a JSON object.");
    else if (event.error || event.object === "error") this.#error = errorForEvent(event, this.hasTokens);
    else this.#onChunk(event);
  }

  #onChunk({ choices, usage }: JsonObject): void {
    const choice: unknown = Array.isArray(choices) ? choices[0] : undefined;
    const before = this.usage.output;
    if (isObject(usage)) this.#onUsage(usage);
    if (!isObject(choice) || this.finish) return;
    // With no running count from the origin, an event that brings anything is taken for one token.
    if (this.usage.output === before && !(isObject(usage) && before) && bringsText(choice)) this.usage.output++;

    const isMislabelled = choice.finish_reason === "tool_calls" && this.#request.isAtLimit?.(this.usage);
    const finish = isMislabelled ? "length" : FINISHES.get(choice.finish_reason);
    const isPaused =
      finish === "length" && this.usage.output >= (this.#request.guessedLimit ?? Number.POSITIVE_INFINITY);
    this.finish = isPaused ? "paused" : finish;
    this.#chunks.push({ choice, tokens: this.usage.output - before, finish: isPaused ? undefined : finish });
    if (choice.finish_reason && !finish) {
      this.#error = new OriginFailure("broken", `gave up on the reply (${String(choice.finish_reason).slice(0, 40)}).`);
    }
  }

  #onUsage({ prompt_tokens, completion_tokens, prompt_tokens_details: details }: JsonObject): void {
    if (typeof prompt_tokens === "number") this.usage.input = prompt_tokens;
    if (typeof completion_tokens === "number") this.usage.output = completion_tokens;
    if (isObject(details) && typeof details.cached_tokens === "number") this.usage.cached = details.cached_tokens;
  }
}

function bringsText({ text, delta }: JsonObject): boolean {
  return Boolean(
    isObject(delta) ? delta.content || delta.reasoning || delta.reasoning_content || delta.tool_calls : text,
  );
}

function endedEarly(response: Response): OriginFailure {
  const type = response.headers.get("content-type") ?? "no content type";
  if (type.includes("event-stream"))
    return new OriginFailure("broken", "ended its stream before the reply was finished.");
  return new OriginFailure("broken", `answered with ${type.slice(0, 60)} instead of a stream of events.`);
}
