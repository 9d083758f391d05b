import { parseJson } from "../json/json-text.ts";
import type { Delta, Piece } from "../turn/piece.ts";
import type { Plan } from "../turn/plan.ts";
import { isObject, namesOf, type Tool, type Turn } from "../turn/turn.ts";
import { startOf } from "./continuation.ts";
import { Lexer } from "./lexer.ts";
import { HarmonyParserStream } from "./parser-stream.ts";

/** The parser stream gives one batch for each write. Pairing the two by hand saves the hop that a pipe would add. */
export function openReader({ tools, extra }: Turn, plan: Plan): (deltas: Delta[]) => Promise<Piece[]> {
  const couldBeArguments = (json: string): boolean => hasKeysOfOne(parseJson(json), tools);
  const { readable, writable } = new HarmonyParserStream({
    ...startOf(plan),
    tools: namesOf(tools),
    couldBeArguments: plan.asksForRecipient && tools.length ? couldBeArguments : undefined,
  });
  const writer = writable.getWriter();
  const reader = readable.getReader();
  const overrun = extra.ignore_eos ? overrunAsReasoning() : undefined;
  return (deltas) => {
    // If the write fails, so does the read.
    void writer.write(deltas);
    return reader.read().then(({ value = [] }) => overrun?.(value) ?? value);
  };
}

function hasKeysOfOne(value: unknown, tools: Tool[]): boolean {
  const keys = isObject(value) ? Object.keys(value) : [];
  const hasAll = ({ parameters }: Tool): boolean =>
    keys.every((key) => Object.hasOwn(Object(parameters?.properties), key));
  return keys.length > 0 && tools.some(hasAll);
}

/**
 * Under `ignore_eos` a load test wants tokens up to its limit, and times each as it comes. What the model writes after
 * its turn is no answer, so it goes out as reasoning, without its control tokens.
 */
function overrunAsReasoning(): (pieces: Piece[]) => Piece[] {
  let out: Piece[] = [];
  let hasEnded = false;
  const lexer = new Lexer({ text: (text) => out.push({ type: "reasoning", text }), token: () => {} });
  return (pieces) => {
    out = [];
    for (const piece of pieces) {
      if (piece.type === "end") out.push({ type: "open", kind: "reasoning" });
      else if (!hasEnded || piece.type === "raw") out.push(piece);
      if (hasEnded && piece.type === "raw") lexer.pushText(piece.text);
      hasEnded ||= piece.type === "end";
    }
    return out;
  };
}
