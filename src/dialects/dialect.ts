import type { OriginClient } from "../origin/client.ts";
import type { Chunk, GenerationRequest } from "../origin/generation.ts";
import type { Piece, Written } from "../turn/piece.ts";
import type { Tool } from "../turn/turn.ts";

/** A message of the turn so far, which a follow-up builds on. */
export interface Kept extends Written {
  /** The model was in the middle of it. Only the last can be open. */
  isOpen: boolean;
  /** What the model is told in place of a result, for a call to a tool that does not exist. */
  refusal?: string;
}

/** Where the model is made to begin. */
export type Opening =
  /** Where it left off, which for a new turn is the start. */
  | { at: "resume" }
  /** In a new message of its own choice. */
  | { at: "message" }
  /** In the answer, under the grammar of the turn's format if it has one. */
  | { at: "answer" }
  /** In a call to a tool of its own choice. */
  | { at: "any-call" }
  /**
   * In a call to this tool. A `gated` grammar comes in the form that every vLLM enforces. On a second try, a dialect
   * that can only ask for the call asks in another way.
   */
  | { at: "call"; tool: Tool; grammar?: "plain" | "gated"; isSecondTry: boolean };

/** What to ask for. */
export interface Plan {
  kept: readonly Kept[];
  opening: Opening;
  /** What is left of the client's limit. */
  maxTokens: number | undefined;
  allowsGrammar: boolean;
  /** The prompt and output of the last generation, in tokens, if the origin told. */
  lastLength: number | undefined;
}

/** Turns the chunks of one read into pieces. */
export type ReadChunks = (chunks: Chunk[]) => Promise<Piece[]>;

/** A request for one generation, and the means to read its reply. */
export interface Ask extends GenerationRequest {
  hasGrammar: boolean;
  /** The prompt as a person would want to see it. */
  describe(): string;
  /** Called once the origin answers, so that the request does not wait for a parser to be set up. */
  openReader(): ReadChunks;
}

/** How one kind of model is asked for a turn, and for the rest of one. Each turn has its own. */
export interface Dialect {
  /** Whether it can write the opening of the model's next message, rather than only ask again. */
  readonly ownsPrompt: boolean;
  ask(plan: Plan, origin: OriginClient): Promise<Ask>;
  /** Called when a request did not fit the context. Says whether the next one will be sized more carefully. */
  refit(): boolean;
  countTokens(origin: OriginClient): Promise<number>;
}

/** For an origin with no `/tokenize`. It errs on the high side for prose and code. */
export function estimateTokens(text: string): number {
  return Math.ceil(text.length / 3);
}
