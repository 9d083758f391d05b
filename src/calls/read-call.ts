import { repairArguments } from "../json/arguments.ts";
import type { Piece } from "../turn/piece.ts";
import { bareName, hasWordsAfter, holdsArguments, resolveToolName } from "./tool-name.ts";

/** A call in the model's own characters. */
export interface RawCall {
  name: string;
  /** Undefined if the arguments were lost or cannot be read, so that the call is asked for again. */
  text: string | undefined;
  /** Whether the model itself was seen to end it. */
  isEnded: boolean;
}

/** Where a parser reports calls. `open` and `preview` may be left out, and `end` is the truth. */
export interface CallSink {
  open(name: string): void;
  /** More of the arguments, as JSON text. */
  preview(json: string): void;
  /** @param isClosed False if the text ran out before the call's end. */
  end(call: RawCall, isClosed: boolean): void;
}

/** Mends a call's name and arguments, and gives the call with the repairs that this took. */
export function readCall({ name, text, isEnded }: RawCall, tools: readonly string[]): Piece[] {
  const tool = resolveToolName(name, tools);
  const isEmpty = /^[\s{}]*$/.test(text ?? "");
  const isInName = holdsArguments(name, tools, text ?? "") || (isEmpty && name !== tool && hasWordsAfter(name));
  const repaired = text === undefined || isInName ? undefined : repairArguments(text, isEnded);
  const pieces: Piece[] = [];
  if (tool !== undefined && tool !== name) pieces.push({ type: "repair", name: "tool_name" });
  if (tool !== undefined && repaired?.wasRepaired) pieces.push({ type: "repair", name: "argument_syntax" });
  const call = { name: tool ?? bareName(name), declared: tool !== undefined, arguments: repaired?.json };
  return [...pieces, { type: "call", call }];
}
