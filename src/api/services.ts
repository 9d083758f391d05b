import type { TurnError } from "../turn/error.ts";
import type { TurnStream } from "../turn/events.ts";
import type { Store } from "../turn/store.ts";
import type { Turn } from "../turn/turn.ts";
import type { ReasoningTokens } from "./reasoning-token.ts";

/** What an API is handed for one request. It knows nothing else of models, origins or storage. */
export interface Services {
  /** Runs a turn, with every repair and rescue. It stops when the client leaves. */
  run(turn: Turn): TurnStream;
  /** Names, before `run`, other data that keeps the turn's text until its end, so that the two share one compact copy. */
  holds(value: object): void;
  /** Stops all of the request's turns, which then throw `cause`. */
  stop(cause: TurnError): void;
  /** The length of the turn's prompt, in the model's tokens. */
  countTokens(turn: Turn): Promise<number>;
  /** The records of the client's key. Absent when storage is off. */
  store?: Store;
  /** Seals reasoning for the client's key, and opens it. */
  tokens: ReasoningTokens;
  /** Keeps the Worker alive for work that outlasts the handler. */
  waitUntil(work: Promise<unknown>): void;
}
