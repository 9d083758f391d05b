import type { ParserOptions } from "../../harmony/parser.ts";
import { ASSISTANT, headerOf, renderResult, renderWritten } from "../../harmony/render.ts";
import { CALL, CHANNEL, END, RETURN } from "../../harmony/tokens.ts";
import type { Kept, Opening, Plan } from "../dialect.ts";

/**
 * vLLM keeps a grammar off until it finds a final header with no `<|end|>` after it. An empty answer that ends in
 * `<|return|>` is one, and the call's own header can still follow it.
 */
const GRAMMAR_GATE = ASSISTANT + headerOf({ kind: "answer" }) + RETURN;

export interface Continuation {
  /** What follows the conversation in the prompt. */
  text: string;
  /** Where that leaves the parser. */
  start: Pick<ParserOptions, "header" | "within" | "requiresArguments">;
}

/** The turn so far, in clean Harmony whatever the model wrote, and then the opening. */
export function continuationOf({ kept, opening, allowsGrammar }: Plan): Continuation {
  const written = kept.map(renderKept).join("");
  const last = kept.at(-1);
  if (last?.isOpen) return { text: written, start: { within: last } };
  const gate = opening.at === "call" && opening.grammar === "gated" && allowsGrammar ? GRAMMAR_GATE : "";
  const header = headerFor(opening);
  // The model had arguments for this call the first time.
  const requiresArguments = opening.at === "call" && opening.grammar !== undefined;
  return { text: written + gate + ASSISTANT + header, start: { header, requiresArguments } };
}

function renderKept(message: Kept): string {
  const text = renderWritten(message);
  if (message.refusal) return text + CALL + renderResult(message.name ?? "", message.refusal);
  return message.isOpen ? text : text + END;
}

function headerFor(opening: Opening): string {
  switch (opening.at) {
    case "resume":
      return "";
    case "message":
      return CHANNEL;
    case "answer":
      return headerOf({ kind: "answer" });
    // With no dot: the model writes that in one token with the start of the name, as in ".get".
    case "any-call":
      return `${CHANNEL}commentary to=functions`;
    case "call":
      return headerOf({ kind: "call", name: opening.tool.name });
  }
}
