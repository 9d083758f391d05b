import { createParser, type EventSourceParser } from "eventsource-parser";
import { parseJson } from "../json/json-text.ts";
import { isObject, type JsonObject } from "../turn/turn.ts";

export interface TokenCounts {
  input: number;
  cached: number;
  output: number;
}

export interface EventListener {
  event(event: JsonObject): void;
  /** The origin has reported an error of its own. */
  error(event: JsonObject): void;
  /** @param problem The end of a sentence that begins "The origin". */
  unreadable(problem: string, isTooLong: boolean): void;
}

const ECHO = '"prompt_token_ids":[';

/** Turns the text of an origin's stream into its events, up to `[DONE]`. */
export class StreamEvents {
  isDone = false;
  readonly #parser: EventSourceParser;
  readonly #listener: EventListener;
  readonly #maxLength: number;
  #isOverfull = false;

  constructor(maxLength: number, listener: EventListener) {
    this.#listener = listener;
    this.#maxLength = maxLength;
    this.#parser = createParser({
      maxBufferSize: maxLength,
      onEvent: ({ data }) => this.#onData(data),
      onError: ({ type }) => {
        this.#isOverfull ||= type === "max-buffer-size-exceeded";
      },
    });
  }

  feed(text: string): void {
    this.#parser.feed(text);
    if (!this.#isOverfull) return;
    this.#isOverfull = false;
    this.#parser.reset();
    this.#listener.unreadable(`sent an event of more than ${this.#maxLength} characters.`, true);
  }

  #onData(data: string): void {
    this.isDone ||= data === "[DONE]";
    if (this.isDone || !data) return;
    const event = parseJson(withoutEcho(data));
    if (!isObject(event)) this.#listener.unreadable("sent an event that is not a JSON object.", false);
    else if (event.error || event.object === "error") this.#listener.error(event);
    else this.#listener.event(event);
  }
}

/** Takes the counts that a reply's `usage` has. A reranker may give only a total, all of which is input. */
export function readUsage(usage: JsonObject, counts: TokenCounts): void {
  const { prompt_tokens, completion_tokens: output, total_tokens, prompt_tokens_details: details } = usage;
  const input = prompt_tokens ?? (output === undefined ? total_tokens : undefined);
  if (typeof input === "number") counts.input = input;
  if (typeof output === "number") counts.output = output;
  if (isObject(details) && typeof details.cached_tokens === "number") counts.cached = details.cached_tokens;
}

/** A server that gives a reply's token ids first gives all the prompt's, which are of no use and dear to parse. */
function withoutEcho(data: string): string {
  const start = data.indexOf(ECHO);
  const end = start < 0 ? -1 : data.indexOf("]", start);
  return end < 0 ? data : data.slice(0, start + ECHO.length) + data.slice(end);
}
