import { TurnError } from "../turn/error.ts";
import type { Finish, GenerationEvent, TurnEvent, TurnStream, Usage } from "../turn/events.ts";
import type { RepairName } from "../turn/repairs.ts";
import type { OriginFailureNote, TurnFacts } from "./log-lines.ts";
import { causeOf, failureOf, stackOf } from "./log-lines.ts";

/** The most characters of a model's name as the client sent it. */
const MAX_NAME = 200;

/** Follows one turn, and says at its end what became of it, in names and numbers alone. */
export class TurnAccount {
  readonly #began = Date.now();
  readonly #generations: Pick<GenerationEvent, "id" | "model" | "origin" | "route">[] = [];
  readonly #failures: OriginFailureNote[] = [];
  readonly #repairs = new Set<RepairName>();
  #spent: { usage: Usage; wasted: number } | undefined;
  /** An origin may fail before any generation, as it renders the prompt. */
  #failedModel: string | undefined;
  #firstToken: number | undefined;
  #finish: Finish | undefined;
  #error: TurnError | undefined;
  #duration = 0;

  /** Why the turn failed. An API may answer a finish with an error. A client that leaves after one changes nothing. */
  get error(): TurnError | undefined {
    return this.#finish && this.#error?.code === "client_left" ? undefined : this.#error;
  }

  get repairs(): RepairName[] {
    return [...this.#repairs];
  }

  /** Passes a turn on unchanged. */
  watch(stream: TurnStream): TurnStream {
    return async (sink) => {
      try {
        await stream((batch) => {
          for (const event of batch) this.#take(event);
          return sink(batch);
        });
      } catch (thrown) {
        this.#error = TurnError.from(thrown);
        throw this.#error;
      } finally {
        this.#duration = Date.now() - this.#began;
      }
    };
  }

  facts(requestedModel: string): Omit<TurnFacts, "mode"> {
    const [generations, error] = [this.#generations, this.error];
    const last = generations.at(-1);
    const tokens = this.#spent?.usage;
    return {
      model: last?.model ?? this.#failedModel,
      // A name that no origin serves is only the client's text.
      requested_model: last && last.model !== requestedModel ? requestedModel.slice(0, MAX_NAME) : undefined,
      origin: last?.origin,
      origin_route: last?.route,
      origins: generations.map(({ origin }) => origin),
      origin_failures: this.#failures.length ? this.#failures : undefined,
      generation_ids: generations.flatMap(({ id }) => id ?? []),
      outcome: error?.code ?? this.#finish?.reason ?? "internal_error",
      cause: causeOf(error),
      first_token_ms: this.#firstToken,
      duration_ms: this.#duration,
      tokens,
      // Nothing that was generated for a failed turn is of any use.
      wasted_tokens: error && error.code !== "client_left" ? tokens?.output : this.#spent?.wasted,
      repairs: this.repairs,
      follow_ups: Math.max(0, generations.length - 1),
      stack: this.#error && stackOf(this.#error),
    };
  }

  #take(event: TurnEvent): void {
    if (event.type === "generation") {
      const { id, model, origin, route } = event;
      this.#generations.push({ id, model, origin, route });
    } else if (event.type === "origin-failure") {
      this.#failedModel = event.model;
      this.#failures.push(failureOf(event.origin, event.error));
    } else if (event.type === "start") this.#firstToken = Date.now() - this.#began;
    else if (event.type === "usage") this.#spent = event;
    else if (event.type === "repair") this.#repairs.add(event.name);
    else if (event.type === "finish") this.#finish = event;
  }
}
