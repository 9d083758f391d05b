import type { TurnError } from "./error.ts";
import type { RepairName, RescueName } from "./repairs.ts";
import type { ToolCall } from "./turn.ts";

export interface Usage {
  input: number;
  /** The part of `input` that the origin had cached. */
  cached: number;
  output: number;
  /** The part of `output` that was reasoning. */
  reasoning: number;
}

/** What a reply shows as `harmony_edge`. */
export interface Report {
  repairs: RepairName[];
  generations: number;
  /** The server's own chat route served the turn, and nothing was mended. */
  observed?: true;
}

export interface Finish {
  type: "finish";
  reason: "stop" | "tool_calls" | "length" | "content_filter";
  /** With `length`: a call was cut, and by the model's context rather than by the client's limit. */
  isCallCutByContext?: boolean;
  /** The client's stop string that ended the answer. */
  stopString?: string;
  usage: Usage;
  report: Report;
}

/** A token and its log probability, as OpenAI gives them. */
export interface Logprob {
  token: string;
  logprob: number;
  bytes: number[];
}

/** A token that was sampled, with the likeliest tokens at its place. */
export interface SampledToken extends Logprob {
  top_logprobs: Logprob[];
}

/** A request for one generation is about to go to an origin. */
export interface GenerationEvent {
  type: "generation";
  origin: string;
  /** What the origin is sent as the request's id. */
  id?: string;
  /** The model's name at the origin. */
  model?: string;
  route?: "chat" | "raw";
  /** The fault that this generation is to mend. */
  rescue?: RescueName;
  /** Later prompts will show this turn's thought even after it has answered. */
  keepsThoughts?: boolean;
  /** Only in a trace. */
  prompt?: string;
  /** Where in `prompt` the origin's rendering of its template ends, and the proxy's own text begins. */
  appendedAt?: number;
}

/** An unbroken run of the answer, with the tokens that it completes if the turn asks for them. */
export interface TextEvent {
  type: "text";
  text: string;
  tokens?: SampledToken[];
}

/** All that one batch holds of one call. Unless the call is streamed, that is the whole of it. */
export interface CallStep {
  type: "call";
  /** Set if the call opens in this batch. */
  opening?: { id: string; name: string };
  /** More of its arguments. */
  text: string;
  /** Set if the call closes in this batch. It is then whole and checked, and its arguments are its steps' texts, joined. */
  closed?: ToolCall;
}

/**
 * What happens in a turn. Reasoning, text and calls may come in any order, but nothing that the client sees comes
 * between the steps of a call. `finish` is last. A turn that fails throws a `TurnError` instead of finishing,
 * and may leave a call open, which must then never be shown as complete.
 */
export type TurnEvent =
  | GenerationEvent
  /** The turn's tokens so far. It comes after each generation, even one that failed or that the client left. */
  | { type: "usage"; usage: Usage; wasted: number }
  /** An origin has failed the turn, whether or not another then serves it. */
  | { type: "origin-failure"; origin: string; model: string; error: TurnError }
  /** An origin has begun to answer, so the response's headers can go out. Comes once, before all that the client sees. */
  | { type: "start" }
  /** What the model wrote, before any repair. Only in a trace. */
  | { type: "raw"; text: string }
  | { type: "reasoning"; text: string }
  | TextEvent
  | CallStep
  /** `problem` says what was wrong. It may quote the model, so it is never logged. */
  | { type: "repair"; name: RepairName; problem?: string }
  | Finish;

/** Takes one batch for each read from the origin. The turn waits for a promise that it returns. */
export type Sink = (batch: TurnEvent[]) => void | Promise<void>;

/**
 * Runs a turn into a sink, and settles when the turn is over. Stages wrap the sink and so run synchronously, where
 * each layer of async iterators would add its own promises to every read.
 */
export type TurnStream = (sink: Sink) => Promise<void>;
