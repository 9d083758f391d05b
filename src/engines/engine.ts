import type { JsonObject } from "../turn/turn.ts";

/** Posts JSON to one of a server's small routes. It throws if the server refuses or fails. */
export type Post = (path: string, body: JsonObject) => Promise<unknown>;

export interface Tokenized {
  ids: number[];
  /** The model's context, if the server gave it. A router may leave it out of the list of models. */
  contextLength?: number;
}

/** A prompt as the server's own chat template makes it, up to where the model begins to write. */
export interface RenderedPrompt extends Tokenized {
  /** Its last thousand tokens or so as text, with special tokens spelled out. A short prompt is all there. */
  ending: string;
  /** The same tokens one by one, if the server spelled them. */
  spellings?: string[];
}

/** Releases whose tool parser spoils some good turns. Any later release is trusted. */
export interface ParserFault {
  from?: string;
  through: string;
  /** The turns with tools that it spoils: all, or those that also ask for a JSON answer. */
  spoils: "calls" | "calls-beside-format";
  /** The families whose parser has it, if not all have. */
  families?: readonly string[];
}

/** Where a server's parsers have read several tokens in one event as they read one. Any later release is trusted. */
export interface GatheredParsing {
  from: string;
  /** The formats whose parsers were measured, or are the same code as one that was. */
  formats: readonly string[];
  /** The most tokens in an event. */
  most: number;
  /** They may take a quoted marker for the real one, if the two share an event. */
  mistakesQuotes?: boolean;
}

/** What a raw generation needs, in words that no server uses. */
export interface RawCompletion {
  /** Text or token ids. */
  prompt: string | number[];
  maxTokens: number;
  /**
   * Tokens that end the turn, beside the checkpoint's own, where a parser must see which one did. Without these the
   * server leaves the stop token out, as it must: a model may stop on one that its template never prints.
   */
  stopIds?: readonly number[];
  /** Special tokens that must show in the text. */
  specialTokens: readonly string[];
  /** A JSON schema that is safe as a grammar. */
  grammar?: JsonObject;
  /** Asks for log probabilities, with this many alternatives. */
  logprobs?: number;
  /** The turn's sampling values and other fields, under vLLM's names. The engine takes those that it can. */
  fields: JsonObject;
}

/** Why a generation ended, when it did not break. */
export type FinishReason = "stop" | "length" | "content_filter";

/** What one kind of server takes and says. */
export interface Engine {
  name: string;
  /** Whether an entry of `/v1/models` comes from this kind of server. */
  recognizes(entry: JsonObject): boolean;
  /** The context that an entry of `/v1/models` gives. */
  contextLength(entry: JsonObject): unknown;
  /** The route that answers with the server's `version`. */
  versionPath?: string;
  /** The fields that make a generation stream, with as much of its usage as the server can tell. */
  streaming: JsonObject;
  /** The fields that make the server send this many tokens in each event. */
  streamInterval?(tokens: number): JsonObject;
  /** Moves what an event says in the server's own fields to where vLLM has it. `counted` tokens came before it. */
  normalizeEvent?(event: JsonObject, counted: number): void;
  /** By `finish_reason`. Any other reason is a break. */
  finishes: ReadonlyMap<unknown, FinishReason>;
  /** Absent where a prompt cannot be sent as it is. */
  rawRequest?(completion: RawCompletion): { path: string; body: JsonObject };
  /** The fields that make special tokens show in a chat reply's content. */
  keepsSpecialTokens: JsonObject;
  /** The fields that make a chat reply give its tokens' ids. */
  returnsIds?: JsonObject;
  /** The ids of a text, with no start token added. Undefined, here and for `render`, if the answer has no ids. */
  tokenize?(post: Post, model: string, text: string): Promise<Tokenized | undefined>;
  /** @param request The fields of a chat request that a template reads. */
  render?(post: Post, request: JsonObject): Promise<RenderedPrompt | undefined>;
  /** Whether what `render` gives is known to be fit to generate from. Otherwise it serves only to count and to probe. */
  continuesRendered: boolean;
  /** It takes an assistant's message at the end for the start of the reply, and may refuse one that is empty. */
  continuesLastMessage?: boolean;
  /** It serves few requests at once, often on a CPU. Turns would queue behind samples, so it gets only the first. */
  hasFewSlots?: boolean;
  /** Whether it parses the calls of any request whose tools it takes. */
  parsesCalls: boolean;
  parserFaults?: readonly ParserFault[];
  parsesGathered?: GatheredParsing;
  /** Whether a refusal says that the server was started with no parser for tool calls. */
  lacksToolParser(message: string): boolean;
  /** Whether a refusal says that the prompt and its `max_tokens` do not fit the context. */
  isOverflow(message: string): boolean;
  /** Whether an error that is labelled a bad request is really the server's own failure. */
  isOwnFailure?(message: string): boolean;
}

/** A version's first two numbers, as one that can be compared. */
export function releaseOf(version: string): number {
  const [, major = 0, minor = 0] = /^v?(\d+)(?:\.(\d+))?/.exec(version) ?? [];
  return 10_000 * Number(major) + Number(minor);
}
