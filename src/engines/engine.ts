import type { JsonObject } from "../turn/turn.ts";

/** Posts JSON to one of a server's small routes. Gives undefined if that fails in any way, since callers have another. */
export type Post = (path: string, body: JsonObject) => Promise<unknown>;

/** A prompt as the server's own chat template makes it, up to where the model begins to write. */
export interface RenderedPrompt {
  ids: number[];
  /** Its last few hundred characters, with special tokens spelled out. A short prompt is all there. */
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

/** What one kind of server takes and says. */
export interface Engine {
  name: string;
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
}
