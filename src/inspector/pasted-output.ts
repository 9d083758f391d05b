import * as z from "zod";
import { parseBody, word } from "../api/parse-body.ts";
import type { DialectName } from "../origin/origin.ts";
import { parseJson } from "../repair/json-text.ts";
import { TurnError } from "../turn/error.ts";
import { isObject, type JsonObject } from "../turn/turn.ts";

const HARMONY = /<\|(?:start|channel|message|constrain|call|return)\|>/;
/** A tool's name in a Harmony header, a Hermes call or an XML call. */
const CALLED = /(?:functions\.|<function=|<tool_call>\s*\{\s*"name"\s*:\s*")([\w-]{1,200})/g;
const CHOICES = ["auto", "none", "required"];

const form = z.object({
  text: z.string().refine((text) => text.trim(), "paste what the model wrote."),
  verbatim: z.boolean().default(false),
  dialect: word(["harmony", "chat"]).optional(),
  tools: z.string().trim().default(""),
  tool_choice: z.string().trim().default(""),
  finish: word(["stop", "length"]).default("stop"),
});

/** A model's output, and as much of its request as is needed to judge it. */
export interface PastedOutput {
  text: string;
  dialect: DialectName;
  /** Whether the model's template had opened a `<think>` for it. */
  opensThink: boolean;
  finish: "stop" | "length";
  /** `tools` and `tool_choice`, as Chat Completions has them. */
  toolFields: JsonObject;
  /** What was assumed, for the reader to check. */
  notes: string[];
}

/** Reads the body of `POST /inspector/replay`. */
export function readPastedOutput(body: unknown): PastedOutput {
  const given = parseBody(form, body);
  const notes: string[] = [];
  const text = given.verbatim ? given.text : asWritten(given.text, notes);
  const dialect = given.dialect ?? (HARMONY.test(text) ? "harmony" : "chat");
  if (!given.dialect) notes.push(dialect === "harmony" ? "Read as gpt-oss output." : "Read as chat-route content.");
  const opensThink = dialect === "chat" && /<\/?think>/.exec(text)?.[0] === "</think>";
  if (opensThink) notes.push("The text closes a <think> that it did not open, so the template is taken to open it.");

  const choice = given.tool_choice.toLowerCase() || "auto";
  const named = CHOICES.includes(choice) ? [] : [given.tool_choice];
  const tools = given.tools ? readTools(given.tools) : assumedTools(text, named, notes);
  const toolFields = {
    tools: tools.map((tool) => ({ type: "function", function: tool })),
    tool_choice: named.length ? { function: { name: given.tool_choice } } : choice,
  };
  return { text, dialect, opensThink, finish: given.finish, toolFields, notes };
}

/** Undoes what a log, a bug report and a clipboard do to text. */
function asWritten(pasted: string, notes: string[]): string {
  const unescaped = unescaping(pasted.trim());
  if (unescaped !== undefined) notes.push("The text looks like an escaped string, so it was unescaped.");
  const text = unescaped ?? pasted.replaceAll("\r\n", "\n");
  const started = text.trimStart().startsWith("<|") ? text.trimStart() : text;
  return started.trimEnd().endsWith("|>") ? started.trimEnd() : started;
}

/** The value of a JSON string, with or without its quotes, or of a Python one as vLLM logs it. */
function unescaping(text: string): string | undefined {
  const python = /^'(.*)'$/.exec(text)?.[1]?.replace(/\\.|"/g, (found) => PYTHON_TO_JSON[found] ?? found);
  const bare = text.includes("\\") ? text : undefined;
  const inner = python ?? bare;
  const readings = [parseJson(text), inner === undefined ? undefined : parseJson(`"${inner}"`)];
  return readings.find((value) => typeof value === "string");
}

const PYTHON_TO_JSON: Record<string, string> = { "\\'": "'", '"': '\\"' };

function assumedTools(text: string, named: string[], notes: string[]): JsonObject[] {
  const called = Array.from(text.matchAll(CALLED), ([, name]) => name);
  const names = [...new Set([...named, ...called])];
  if (names.length) notes.push(`No tools were given, so these are taken as declared: ${names.join(", ")}.`);
  return names.map((name) => ({ name }));
}

/** Names, or JSON in any of the three APIs' forms: one tool, a list of them, or a whole request. */
function readTools(text: string): JsonObject[] {
  if (!/^[[{]/.test(text)) return (text.match(/[^\s,"']+/g) ?? []).map((name) => ({ name }));
  const json = parseJson(text);
  if (json === undefined) throw new TurnError("invalid_request", "tools: this opens like JSON, but is not.", "tools");
  const listed = isObject(json) && json.tools ? json.tools : json;
  return [listed].flat().map((tool: unknown) => {
    if (!isObject(tool)) return { name: tool };
    return isObject(tool.function) ? tool.function : { parameters: tool.input_schema, ...tool };
  });
}
