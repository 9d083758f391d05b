import type { IncomingHttpHeaders } from "node:http";
import type { Token } from "./tokenizer.ts";

/** The fields of a request to vLLM that the scripted origin reads. */
export interface OriginBody {
  model: string;
  prompt?: string | number[];
  messages?: { role: string; content?: unknown }[];
  tools?: { function: { name: string } }[];
  max_tokens?: number;
  stream?: boolean;
  stream_options?: { include_usage?: boolean; continuous_usage_stats?: boolean };
  skip_special_tokens?: boolean;
  include_stop_str_in_output?: boolean;
  return_token_ids?: boolean;
  [field: string]: unknown;
}

/** One request for a generation. */
export interface Ask {
  body: OriginBody;
  headers: IncomingHttpHeaders;
  /** The prompt as text; empty on the chat route. */
  prompt: string;
  tokens: Token[];
  /** How the reply stands: `dropped` when either side closed the connection early. */
  state: "open" | "finished" | "dropped";
}

/** What the origin does with one request. */
export interface Play {
  /** Refuse with this status and body. */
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
  /** Never show the stop token, as a server does that ignores `include_stop_str_in_output`. */
  swallowStop?: boolean;
  /** Fail after this many tokens: drop the socket, end the body, send an error event, or go silent. */
  fault?: { after: number; kind: "reset" | "end" | "error" | "stall" };
  /** Milliseconds between tokens. */
  delay?: number;
}

export type Script = (ask: Ask) => Play | Promise<Play>;

export interface ScriptedModel {
  id: string;
  root?: string;
  max_model_len: number;
  /** Whether its chat template ends in an open `<think>`. */
  opensThink?: boolean;
  /** Whether Harmony's control tokens are ordinary text to its tokenizer. */
  lacksHarmony?: boolean;
}
