import { bareName } from "../calls/tool-name.ts";
import { compact, parseJson } from "../json/json-text.ts";
import type { Written } from "../turn/piece.ts";
import type { AnswerFormat, Tool } from "../turn/turn.ts";
import {
  type AssistantMessage,
  countInstructions,
  type Effort,
  lastAnswerIndex,
  type Message,
  pairResults,
  type ToolCall,
  type ToolMessage,
  type Turn,
  textOf,
} from "../turn/turn.ts";
import { renderTools } from "./render-tools.ts";
import { CALL, CHANNEL, CONSTRAIN, END, escapeSpellings, MESSAGE, START } from "./tokens.ts";

/** What every message of the model's opens with. */
export const ASSISTANT = `${START}assistant`;

const CHANNELS = { reasoning: "analysis", commentary: "commentary", answer: "final" } as const;

export type Conversation = Pick<Turn, "messages"> & { tools?: Tool[]; format?: AnswerFormat; effort?: Effort };

/**
 * Renders a conversation as gpt-oss's prompt, up to the `<|start|>assistant` that the model writes on from.
 * Where the text spells a control token, the spelling has `SEPARATOR` in it: drop that id after tokenizing.
 */
export function renderPrompt(conversation: Conversation, today: Date = new Date()): string {
  return renderHistory(conversation, today) + ASSISTANT;
}

/** The prompt without the opening of the model's next message. */
export function renderHistory(conversation: Conversation, today: Date): string {
  const { messages } = conversation;
  const leading = messages.slice(0, countInstructions(messages));
  const developer = developerText(conversation, leading);
  return (
    message("system", systemText(conversation, today)) +
    (developer && message("developer", developer)) +
    renderMessages(messages.slice(leading.length))
  );
}

/** The header of one of the model's messages, after `<|start|>assistant`, as the model itself writes it. */
export function headerOf({ kind, name = "" }: Pick<Written, "kind" | "name">): string {
  if (kind !== "call") return `${CHANNEL}${CHANNELS[kind]}${MESSAGE}`;
  return `${CHANNEL}commentary to=functions.${headerName(name)} ${CONSTRAIN}json${MESSAGE}`;
}

/** One of the model's messages, not yet ended. */
export function renderWritten(written: Written): string {
  return ASSISTANT + headerOf(written) + escapeSpellings(written.text);
}

/** A tool's result. gpt-oss was trained to find it on the commentary channel, under the tool's name. */
export function renderResult(name: string, text: string): string {
  return message(`functions.${headerName(name)} to=assistant${CHANNEL}commentary`, text);
}

function message(header: string, text: string): string {
  return `${START}${header}${MESSAGE}${escapeSpellings(text)}${END}`;
}

/** A name that another server let tokens leak into is cleaned, or the model would copy it. */
function headerName(name: string): string {
  return /^[^\s<>|]+$/.test(name) ? name : bareName(name) || "unknown";
}

function systemText({ tools, effort = "medium" }: Conversation, today: Date): string {
  const toolRule = tools?.length ? "\nCalls to these tools must go to the commentary channel: 'functions'." : "";
  return `You are ChatGPT, a large language model trained by OpenAI.
Knowledge cutoff: 2024-06
Current date: ${today.toISOString().slice(0, 10)}

Reasoning: ${effort === "none" ? "low" : effort}

# Valid channels: analysis, commentary, final. Channel must be included for every message.${toolRule}`;
}

function developerText({ tools, format }: Conversation, leading: Message[]): string {
  const instructions = leading
    .map(({ content }) => textOf(content))
    .filter(Boolean)
    .join("\n\n");
  const sections = [instructions && `# Instructions\n\n${instructions}`, tools?.length && renderTools(tools)];
  if (format) {
    const description = format.description ? `// ${format.description}\n` : "";
    const schema = JSON.stringify(format.schema ?? { type: "object" });
    sections.push(`# Response Formats\n\n## ${format.name}\n\n${description}${schema}`);
  }
  return sections.filter(Boolean).join("\n\n");
}

function renderMessages(messages: Message[]): string {
  const lastAnswer = lastAnswerIndex(messages);
  const results = pairResults(messages);
  const paired = new Set(results.values());
  let out = "";
  for (const [index, entry] of messages.entries()) {
    if (entry.role === "assistant") out += renderAssistant(entry, index > lastAnswer, results);
    else if (entry.role !== "tool")
      out += message(entry.role === "system" ? "developer" : "user", textOf(entry.content));
    else if (!paired.has(entry)) out += renderResult(entry.name ?? "", textOf(entry.content));
  }
  return out;
}

/** The model calls one tool at a time, so each past call is followed by its own result. */
function renderAssistant(
  { reasoning, content, calls }: AssistantMessage,
  keepsReasoning: boolean,
  results: Map<ToolCall, ToolMessage>,
): string {
  let out = "";
  if (keepsReasoning && reasoning) out += renderWritten({ kind: "reasoning", text: reasoning }) + END;
  if (content) out += renderWritten({ kind: calls.length ? "commentary" : "answer", text: content }) + END;
  for (const call of calls) {
    const text = parseJson(call.arguments) === undefined ? call.arguments.trim() || "{}" : compact(call.arguments);
    out += renderWritten({ kind: "call", name: call.name, text }) + CALL;
    const result = results.get(call);
    if (result) out += renderResult(call.name, textOf(result.content));
  }
  return out;
}
