import type { SampledToken } from "../turn/events.ts";
import type { JsonObject } from "../turn/turn.ts";

/** Posts JSON to one of a server's small routes. Gives undefined if that fails in any way, since callers have another. */
export type Post = (path: string, body: JsonObject) => Promise<unknown>;

/** A prompt as the server's own chat template makes it, up to where the model begins to write. */
export interface RenderedPrompt {
  ids: number[];
  /** Its last thousand tokens or so as text, with special tokens spelled out. A short prompt is all there. */
  ending: string;
}

/** What a raw generation needs, in words that no server uses. */
export interface RawWishes {
  /** Text or token ids. */
  prompt: string | number[];
  maxTokens: number;
  /** Tokens that end the turn, beside the checkpoint's own. */
  stopIds?: readonly number[];
  /** Special tokens that must show in the text. */
  specialTokens: readonly string[];
  /** A JSON schema that is safe as a grammar. */
  grammar?: JsonObject;
  returnsIds: boolean;
  /** Asks for log probabilities, with this many alternatives. */
  logprobs?: number;
  /** The turn's sampling values and other fields, under vLLM's names. The engine takes those that it can. */
  fields: JsonObject;
}

/** Why a generation ended, when it did not break. */
export type Finish = "stop" | "length" | "content_filter";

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
  finishes: ReadonlyMap<unknown, Finish>;
  /** The log probabilities in an event of either route. */
  logprobsOf(choice: JsonObject): SampledToken[];
  /** The ids of an event's tokens, if they were asked for and the server gave every one. */
  idsOf(choice: JsonObject): number[] | undefined;
  /** Absent where a prompt cannot be sent as it is. */
  rawRequest?(wishes: RawWishes): { path: string; body: JsonObject };
  /** The fields to add to a chat request so that these special tokens show in its content. */
  keepSpecialTokens(tokens: readonly string[]): JsonObject;
  /** The ids of a text in which special tokens are matched, with no start token added. */
  tokenize?(post: Post, model: string, text: string): Promise<number[] | undefined>;
  /** @param request A chat request's `model`, `messages`, `tools`, `chat_template_kwargs` and `reasoning_effort`. */
  render?(post: Post, request: JsonObject): Promise<RenderedPrompt | undefined>;
  /** Whether what `render` gives is known to be fit to generate from. Otherwise it serves only to count and to probe. */
  continuesRendered: boolean;
  /** Whether a refusal says that the server was started with no parser for tool calls. */
  lacksToolParser(message: string): boolean;
  /** Whether a refusal says that the prompt and its `max_tokens` do not fit the context. */
  isOverflow(message: string): boolean;
  /** Whether an error that is labelled a bad request is really the server's own failure. */
  isOwnFailure?(message: string): boolean;
}
