import type { RenderedPrompt } from "../engines/engine.ts";
import type { OriginClient } from "../origin/client.ts";
import { OriginFailure, wordsOfRefusal } from "../origin/failure.ts";
import { Generation } from "../origin/generation.ts";
import { type Outcome, Tokenizer } from "../origin/tokenizer.ts";
import { TurnError } from "../turn/error.ts";
import type { JsonObject } from "../turn/turn.ts";
import { KNOWN_REFUSALS } from "./refusals.ts";

/** A sample waits in the server's queue like any request. */
const TIMEOUTS = { firstEventMs: 20_000, stallMs: 5000 };

/** The first token of a reply, and where the server filed it. A marker that its parser has taken is in neither field. */
export interface FirstToken {
  reasoning: string;
  content: string;
  id: number | undefined;
  promptTokens: number;
}

/** What a sample gave, or the words in which it was refused. With neither, it shows nothing. */
export interface Sampled<Value> {
  value?: Value;
  refusal?: string;
}

/** Sends samples to one origin. No client can stop them, since all share what they show. */
export class Sampler {
  /** The origin failed on some sample, so asking again may show more. */
  hasFailed = false;
  readonly #client: OriginClient;
  readonly #model: string;
  readonly #signal = new AbortController().signal;
  readonly #tokenizer: Tokenizer;

  constructor(client: OriginClient, model: string) {
    this.#client = client;
    this.#model = model;
    this.#tokenizer = new Tokenizer(client, model, this.#signal);
  }

  async render(request: JsonObject): Promise<Sampled<RenderedPrompt>> {
    return this.#sampled(await this.#tokenizer.render(request));
  }

  async tokenize(text: string): Promise<number[] | undefined> {
    return this.#sampled(await this.#tokenizer.tokenize(text)).value?.ids;
  }

  /** Has the chat route generate one token, and the same one each time. */
  async firstToken(request: JsonObject): Promise<Sampled<FirstToken>> {
    const { engine } = this.#client;
    const body = { ...request, ...engine.returnsIds, model: this.#model, max_tokens: 1, temperature: 0 };
    const generation = new Generation({ path: "/v1/chat/completions", body });
    const token: FirstToken = { reasoning: "", content: "", id: undefined, promptTokens: 0 };
    try {
      for await (const chunks of generation.read(this.#client, TIMEOUTS, this.#signal)) {
        for (const chunk of chunks) {
          token.reasoning += chunk.reasoning;
          token.content += chunk.text;
          token.id ??= chunk.ids?.[0];
        }
      }
      return { value: { ...token, promptTokens: generation.usage.input } };
    } catch (error) {
      if (!(error instanceof TurnError)) throw error;
      return this.#sampled({ is: error instanceof OriginFailure ? "failed" : "refused", error });
    }
  }

  #sampled<Value>(outcome: Outcome<Value>): Sampled<Value> {
    if (outcome.is === "served") return { value: outcome.value };
    if (outcome.is === "unsupported") return {};
    const refusal = wordsOfRefusal(outcome.error);
    // A 500 that says why may be a template's refusal, which will be the same next time.
    const saysWhy = [/jinja|template/i, ...KNOWN_REFUSALS.flatMap(({ words, sample }) => (sample ? words : []))].some(
      (words) => words.test(refusal ?? ""),
    );
    this.hasFailed ||= outcome.is === "failed" && !saysWhy;
    return { refusal };
  }
}
