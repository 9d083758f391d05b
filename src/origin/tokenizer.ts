import type { Post, RenderedPrompt, Tokenized } from "../engines/engine.ts";
import { TurnError } from "../turn/error.ts";
import type { JsonObject } from "../turn/turn.ts";
import type { OriginClient } from "./client.ts";
import { isMissingRoute, OriginFailure } from "./failure.ts";

/** What came of asking an origin to render or to tokenize. */
export type Outcome<Value> =
  | { is: "served"; value: Value }
  /** The origin found fault with the request, or itself failed. */
  | { is: "refused" | "failed"; error: TurnError; value?: undefined }
  /** The server has no such route, or a gateway does not lead to it. */
  | { is: "unsupported"; value?: undefined };

/** One model's tokenizer and chat template, which are at its origin. */
export class Tokenizer {
  readonly #client: OriginClient;
  readonly #model: string;
  readonly #signal: AbortSignal;

  constructor(client: OriginClient, model: string, signal: AbortSignal) {
    this.#client = client;
    this.#model = model;
    this.#signal = signal;
  }

  /** @param request The fields of a chat request that a template reads. */
  render(request: JsonObject): Promise<Outcome<RenderedPrompt>> {
    return this.#ask((post) => this.#client.engine.render?.(post, { ...request, model: this.#model }));
  }

  tokenize(text: string): Promise<Outcome<Tokenized>> {
    return this.#ask((post) => this.#client.engine.tokenize?.(post, this.#model, text));
  }

  async #ask<Value>(use: (post: Post) => Promise<Value | undefined> | undefined): Promise<Outcome<Value>> {
    try {
      // LM Studio answers a route that it lacks with 200 and an error, in which an engine finds no ids.
      const value = await use(this.#client.helper(this.#signal));
      return value === undefined ? { is: "unsupported" } : { is: "served", value };
    } catch (error) {
      this.#signal.throwIfAborted();
      if (!(error instanceof TurnError)) throw error;
      if (isMissingRoute(error, this.#model)) return { is: "unsupported" };
      return { is: error instanceof OriginFailure ? "failed" : "refused", error };
    }
  }
}
