import type { RepairName } from "./repairs.ts";

/** `answer` is text known to end the turn; `commentary` is text for the user that a call may follow. */
export type MessageKind = "reasoning" | "commentary" | "answer" | "call";

/** A message that the model has written, or begun. Only a call has a name. */
export interface Written {
  kind: MessageKind;
  name?: string;
  text: string;
}

/** A call as the model wrote it, once its syntax is mended. Its schema is not checked yet. */
export interface WrittenCall {
  /** The declared tool's name or, if none fits, the name that the model used. */
  name: string;
  declared: boolean;
  /** It is JSON that ended as a call does, in a message that was addressed to nobody. */
  lacksRecipient?: boolean;
  /** A compact JSON object; absent if the text could not be made one without inventing. */
  arguments: string | undefined;
}

/** One event of a completion stream. */
export interface Delta {
  text: string;
  /** Its token ids, if the origin gives them. They are trusted over spellings. */
  ids?: readonly number[];
  /** How many tokens it holds. If this is given, the event is echoed as a `raw` piece. */
  tokens?: number;
  /** Why the origin stopped, in its last event. `stop` stands for a stop token that it may have swallowed. */
  finish?: "stop" | "length";
}

/** An event of the chat route. Its `text` is the content, and the rest is what the server's parsers took out of that. */
export interface ChatDelta extends Delta {
  reasoning: string;
  toolCalls: unknown[];
}

/** What a parser reads from one generation. Text comes between an `open` and its `close`. */
export type Piece =
  | { type: "open"; kind: MessageKind; name?: string }
  | { type: "reasoning"; text: string }
  | { type: "text"; text: string }
  /** Raw text of a call in progress. Wait for its `call`. */
  | { type: "arguments"; text: string }
  | { type: "call"; call: WrittenCall }
  | { type: "close" }
  /** The model ended its turn. */
  | { type: "end" }
  | { type: "repair"; name: RepairName }
  /** One event of the origin, ahead of the pieces that were read from it. */
  | { type: "raw"; text: string; tokens: number };
