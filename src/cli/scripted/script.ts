import type { IncomingHttpHeaders, ServerResponse } from "node:http";
import type { Token, Tokenizer } from "./tokenizer.ts";

/** The fields of a request to vLLM that the scripted origin reads. */
export interface OriginBody {
  model: string;
  prompt?: string | number[];
  messages?: { role: string; content?: unknown }[];
  tools?: { function: { name: string } }[];
  max_tokens?: number;
  stream?: boolean;
  stream_options?: { include_usage?: boolean; continuous_usage_stats?: boolean };
  stream_interval?: number;
  skip_special_tokens?: boolean;
  include_stop_str_in_output?: boolean;
  return_token_ids?: boolean;
  [field: string]: unknown;
}

/** An HTTP request, read to its end. */
export interface OriginRequest {
  method: string;
  path: string;
  headers: IncomingHttpHeaders;
  /** The body as it came. */
  raw: string;
  /** When the last of it came, by `performance.now()`. */
  receivedAt: number;
}

/** One request that names a model: for a generation, or to a route such as `/tokenize`. */
export interface Ask extends OriginRequest {
  body: OriginBody;
  model: ScriptedModel;
  /** The prompt as text; empty on the chat route. */
  prompt: string;
  /** The prompt's tokens. On the chat route, those of the rendered template. */
  tokens: Token[];
  promptTokens: number;
  /** How the reply stands: `dropped` when either side closed the connection early. */
  state: "open" | "finished" | "dropped";
}

/** How a stream fails: the socket is dropped, the body ends, an error event is sent, or nothing more comes. */
export type FaultKind = "reset" | "end" | "error" | "stall";

/** What the origin does with one request. */
export interface Play {
  /** Answer with this status and JSON body, and generate nothing. */
  status?: number;
  body?: unknown;
  /** What the model writes on the completions route. */
  text?: string;
  /** What the chat route sends, in this order. */
  reasoning?: string;
  content?: string;
  calls?: { name: string; arguments: string }[];
  /** The chat route's name for reasoning; `reasoning` by default. */
  reasoningField?: string;
  finish?: string;
  /** How many of the prompt's tokens a stream says were cached. */
  cached?: number;
  /** Never show the stop token, as a server does that ignores `include_stop_str_in_output`. */
  swallowStop?: boolean;
  /** Cuts each text into events, which then count as its tokens and carry no ids. By default the tokenizer does. */
  split?(text: string): string[];
  /** Fail after this many tokens, or once this text has been sent. */
  fault?: { after: number | string; kind: FaultKind };
  /** Once this text has been sent, send no more until the promise settles. */
  hold?: { after: string; until: Promise<unknown> };
  /** Milliseconds between tokens. */
  delay?: number;
  /** Writes the stream in place of all the above, for a caller that times each write. `printEvents` gives the events. */
  stream?(response: ServerResponse): Promise<void>;
}

export type Script = (ask: Ask) => Play | Promise<Play>;

/** Answers a POST to one path. Most routes give `{ status, body }`. */
export type Route = (ask: Ask, tokenizer: Tokenizer) => Play | Promise<Play>;

export interface ScriptedModel {
  id: string;
  root?: string;
  parent?: string;
  /** Without it, no prompt is too long. */
  max_model_len?: number;
  /** Its chat template: the prompt for a request that has `messages`. */
  template?(body: OriginBody): string;
  /** Whether the default template ends in an open `<think>`. */
  opensThink?: boolean;
  /** Whether Harmony's control tokens are ordinary text to its tokenizer. */
  lacksHarmony?: boolean;
}
