import type { CallSink } from "../../calls/read-call.ts";
import type { Input, Reading } from "../../text/input.ts";
import type { Markers } from "../../text/markers.ts";
import type { JsonObject, Tool } from "../../turn/turn.ts";

/** A call, or the start of one. `arguments` is JSON text: any prefix of an object while the call is open. */
export interface BegunCall {
  name?: string;
  arguments: string;
  isOpen: boolean;
}

export interface WriteOptions {
  /** How many calls came earlier in the conversation. */
  firstIndex: number;
  /** No call follows, so the section that holds them is closed. */
  isFinished: boolean;
}

/** The declared tool that a name means. */
export type FindTool = (name: string) => Tool | undefined;

/** Calls whose opening has been read. */
export interface FoundCalls {
  /** They count only if they name declared tools, their arguments can be read, and nothing else follows them. */
  isTentative?: boolean;
  read(sink: CallSink): Reading<void>;
}

/** One way of writing calls: its parser and its writer. */
export interface CallSyntax {
  /** The markers at which a call may begin. With none, a call can only be the start of the reply. */
  openers: readonly string[];
  /** The tags that end a call or a section of calls, and are never content. */
  closers: readonly string[];
  /** What stands between calls, or after the last, and is neither a tag nor white space. */
  punctuation?: Markers;
  /** Tokens that bound a value of bare text, and so should not begin or end one. JSON and Python have none. */
  delimiters: readonly string[];
  /** A call is JSON with no marker, so it cannot be told from an answer that must be JSON. */
  isBareJson?: boolean;
  /** The model is not taught to write calls so, and no server's parser takes them for calls. */
  isSlip?: boolean;
  /** Reads just enough to know that this is a call and not prose. */
  begin(input: Input, findTool: FindTool): Reading<FoundCalls | undefined>;
  write(calls: readonly BegunCall[], options: WriteOptions): string;
}

export interface ArgumentsContext {
  schema: JsonObject | undefined;
  preview(json: string): void;
  /** What ends the call: its closers. They are left unread. */
  closers: Markers;
  /** What begins another call. */
  openers: Markers;
  /** Both of those. */
  ends: Markers;
}

/** One way of writing the arguments that follow a call's name. */
export interface ArgumentSyntax {
  /** The markers with which they may begin. */
  openers: readonly string[];
  delimiters: readonly string[];
  /** Makes the parser for a call that these markers end. It gives JSON, or undefined if that would take a guess. */
  parser(ends: readonly string[]): (input: Input, context: ArgumentsContext) => Reading<string | undefined>;
  /** Prints a JSON object, or any prefix of one. */
  write(json: string): string;
}
