import type { Written } from "./piece.ts";
import type { JsonObject, Tool } from "./turn.ts";

/** A message of the turn so far, which a follow-up builds on. */
export interface TurnMessage extends Written {
  /** The model was in the middle of it. Only the last message can be open. */
  isOpen: boolean;
  /** Reasoning that the proxy ended, for its budget or a loop, where the model had not. */
  isCut?: boolean;
  /** A call that the client already has whole. */
  isSent?: boolean;
  /** Why a call was not run: its tool does not exist, may only not be loaded yet, or `tool_choice` does not allow it. */
  rejection?: "unknown" | "unloaded" | "forbidden";
}

/** The members that an object in a call's arguments has yet to get. */
export interface MissingMembers {
  schema: JsonObject;
  needsComma: boolean;
}

/** Has the model write a call to one tool. */
export interface CallOpening {
  at: "call";
  tool: Tool;
  /** A `gated` grammar comes with a prompt that turns grammars on in every vLLM, at some cost in naturalness. */
  grammar?: "plain" | "gated";
  /** On a second try, a route that can only ask for the call asks in another way. */
  isSecondTry?: boolean;
  /** The model had arguments for this call before, so an empty reply does not mean that there are none. */
  hadArguments?: boolean;
  /** The start of the arguments, which the model goes on from. */
  begun?: string;
  /** What a grammar can ask for after `begun`. Without this, begun arguments get no grammar. */
  missing?: MissingMembers;
}

/** Where the model is made to begin. */
export type Opening =
  /** Where it left off, which for a new turn is the start. A route that cannot go on from there uses `restart`. */
  | { at: "resume"; restart?: Opening }
  /** After its reasoning, or after text with which it ended its turn, in an answer or a call as it chooses. */
  | { at: "message"; followsText?: boolean }
  /**
   * In the answer, under the grammar of the turn's format if it has one. Where a template leaves no way to force an
   * answer, a last try asks with another prompt, since the same one may well give nothing again.
   */
  | { at: "answer"; isLastTry?: boolean }
  /** In a call to a tool of its own choice. */
  | { at: "any-call" }
  | CallOpening;

/** What the next generation is to do. */
export interface Plan {
  messages: readonly TurnMessage[];
  opening: Opening;
  /** What is left of the client's limit. */
  maxTokens: number | undefined;
  allowsGrammar: boolean;
  /** JSON that ends as a call does, and names no tool, is to be asked for again rather than delivered as text. */
  asksForRecipient?: boolean;
  /** Whether the model has begun to think since the last rejected call, even if none of that was kept. */
  hasThought: boolean;
  /** The prompt and output of the last generation, in tokens, if the origin told. */
  lastLength: number | undefined;
}

/** How a generation really follows on from the turn so far, which depends on its route. */
export interface FollowOn {
  /** The message that the model goes on in. A call is read again from its start. */
  within?: TurnMessage;
  /** The model is not shown the calls that it has written so far, and writes them anew. */
  startsOver: boolean;
  /** The model is asked for one call again, and may write the others again with it. */
  mendsCall: boolean;
  /** The model ends its turn at a call. */
  makesOneCall?: boolean;
  /** The model now and then puts a few characters of filler into an argument. */
  decaysInArguments?: boolean;
  /** The tools that the origin was sent without some of their bounds, which the proxy must check in its place. */
  loosenedTools?: readonly string[];
  /** Present where calls may come from a server's parser, which can report what the model never wrote. */
  serverParser?: { slipIn(keyOrValue: string): ParserSlip | undefined };
}

export type ParserSlip = "swallowed-call" | "stray-delimiter";

/** What the model is told in place of the result of a call that was not run. */
export function rejectionText({ rejection }: TurnMessage, mayCall: boolean): string {
  if (rejection === "unloaded" && mayCall) {
    return "This tool is not loaded. If it is a deferred tool, load it first with the tool that searches for tools. Otherwise use only the tools that are listed.";
  }
  const cause = rejection === "unknown" ? "This tool does not exist." : "This tool may not be used now.";
  return `${cause} ${mayCall ? "Use only the tools that are listed." : "Answer without tools."}`;
}

/** The arguments with which a prompt ends. Before missing members it has the comma, so that the model writes a key. */
export function argumentsBegunBy({ begun = "", missing }: CallOpening): string {
  return missing?.needsComma ? `${begun},` : begun;
}

/** The messages after the last call that was rejected. The model is shown those before it as a step of its own. */
export function sinceRejection(messages: readonly TurnMessage[]): TurnMessage[] {
  return messages.slice(messages.findLastIndex(({ rejection }) => rejection) + 1);
}
