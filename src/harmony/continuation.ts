import { argumentsBegunBy, type Opening, type Plan, rejectionText, type TurnMessage } from "../turn/plan.ts";
import type { ParserOptions } from "./parser.ts";
import { ASSISTANT, headerOf, renderResult, renderWritten } from "./render.ts";
import { CALL, CHANNEL, END, RETURN } from "./tokens.ts";

/**
 * vLLM keeps a grammar off until it finds a final header with no `<|end|>` after it. An empty answer that ends in
 * `<|return|>` is one, and the call's own header can still follow it.
 */
const GRAMMAR_GATE = ASSISTANT + headerOf({ kind: "answer" }) + RETURN;

/** What follows the conversation in the prompt: the turn so far, in clean Harmony whatever the model wrote, and the opening. */
export function continuationOf(plan: Plan, mayCall: boolean): string {
  const { messages, opening, allowsGrammar } = plan;
  const written = messages.map((message) => renderMessage(message, mayCall)).join("");
  if (messages.at(-1)?.isOpen) return written;
  if (opening.at !== "call") return written + ASSISTANT + headerFor(opening);
  const gate = opening.grammar === "gated" && allowsGrammar ? GRAMMAR_GATE : "";
  return written + gate + renderWritten({ kind: "call", name: opening.tool.name, text: argumentsBegunBy(opening) });
}

/** Where the prompt leaves the parser. */
export function startOf({ messages, opening }: Plan): Pick<ParserOptions, "header" | "within" | "requiresArguments"> {
  const last = messages.at(-1);
  if (last?.isOpen) return { within: last };
  if (opening.at !== "call") return { header: headerFor(opening) };
  const call = { kind: "call", name: opening.tool.name, text: argumentsBegunBy(opening) } as const;
  return call.text ? { within: call } : { header: headerOf(call), requiresArguments: opening.hadArguments };
}

function renderMessage(message: TurnMessage, mayCall: boolean): string {
  // The header that follows rules such a call out, so the model need not be told.
  if (message.rejection === "forbidden") return "";
  const text = renderWritten(message);
  if (message.rejection) return text + CALL + renderResult(message.name ?? "", rejectionText(message, mayCall));
  return message.isOpen ? text : text + END;
}

function headerFor({ at }: Exclude<Opening, { at: "call" }>): string {
  switch (at) {
    case "resume":
      return "";
    case "message":
      return CHANNEL;
    case "answer":
      return headerOf({ kind: "answer" });
    // With no dot: the model writes that in one token with the start of the name, as in ".get".
    case "any-call":
      return `${CHANNEL}commentary to=functions`;
  }
}
