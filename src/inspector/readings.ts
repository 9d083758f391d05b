import { TurnError } from "../turn/error.ts";
import { looksEscaped, undoBareEscapes } from "./bare-escapes.ts";
import type { ReadingName } from "./inspection.ts";
import { hasMarkers } from "./markers.ts";
import { LITERAL, literalValue } from "./string-literal.ts";

/** One way to get a model's output back from what was pasted. */
export interface PasteReading {
  name: ReadingName;
  text: string;
  /** Whether it may be taken without being asked for. */
  isLikely: boolean;
  /** The finish reason, if the paste states it. */
  finish?: "length";
}

export const READING_NAMES = ["log", "string", "field", "escaped", "fence", "plain", "verbatim"] as const;

const FENCE = /^(`{3,9}|~{3,9})(?:[\w-]*[ \t]*\n)?(.*?)\n?\1$|^`([^`]+)`$/s;
/** vLLM's line under `--enable-log-outputs`. */
const LOG_LINE = new RegExp(
  String.raw`Generated response \S{1,200}( \(streaming \w+\))?: output: (${LITERAL.source})(.*)`,
  "g",
);
const FIELD = new RegExp(String.raw`["']?\b(\w{1,40})["']? {0,9}[:=]\s{0,40}(${LITERAL.source})`, "g");
const OUTPUT_KEY = /^(?:\w+_)?(?:content|text|output|response|completion)$/i;

/** The readings that a paste allows, from the one that takes most off it to the one that takes nothing. */
export function readingsOf(pasted: string): PasteReading[] {
  const plain = pasted.replaceAll("\r\n", "\n");
  const fenced = insideFence(plain.trim());
  const inner = (fenced ?? plain).trim();
  const unwrapped = [fromLog(inner), fromString(inner), fromField(inner), fromEscapes(inner)];
  // An answer may be nothing but a block of code.
  const isWrapper = fenced === undefined || hasMarkers(fenced);
  const readings: (PasteReading | undefined)[] = [
    ...unwrapped.map((it) => it && { ...it, isLikely: it.isLikely && (isWrapper || isOutput(it)) }),
    fenced === undefined ? undefined : { name: "fence", text: withoutMargins(fenced), isLikely: isWrapper },
    { name: "plain", text: withoutMargins(plain), isLikely: true },
    { name: "verbatim", text: pasted, isLikely: true },
  ];
  return readings.filter((reading) => reading !== undefined);
}

/** The reading that was asked for, or else the first likely one. */
export function chooseReading(readings: PasteReading[], asked: ReadingName | undefined): PasteReading {
  const chosen = readings.find(({ name, isLikely }) => (asked ? name === asked : isLikely));
  if (chosen) return chosen;
  const names = readings.map(({ name }) => name).join(", ");
  throw new TurnError("invalid_request", `reading: this text cannot be read as ${asked}, only as ${names}.`, "reading");
}

/** What stands inside a Markdown code fence or code span, if the text is one. */
export function insideFence(text: string): string | undefined {
  const [, , block, span] = FENCE.exec(text) ?? [];
  return block ?? span;
}

function isOutput({ name, text }: PasteReading): boolean {
  return name === "log" || hasMarkers(text);
}

/** A clipboard adds white space, which outside the first and last control token would count as stray text. */
function withoutMargins(text: string): string {
  const started = text.trimStart().startsWith("<|") ? text.trimStart() : text;
  return started.trimEnd().endsWith("|>") ? started.trimEnd() : started;
}

/** A streamed reply is logged as a line for each delta, and then as a whole. */
function fromLog(text: string): PasteReading | undefined {
  const lines = [...text.matchAll(LOG_LINE)];
  if (hasMarkers(text.slice(0, lines[0]?.index))) return undefined;
  const whole = lines.findLast(([, kind]) => !kind?.includes("delta"));
  const parts = (whole ? [whole] : lines).map(([, , literal = ""]) => literalValue(literal));
  if (!parts.length || parts.includes(undefined)) return undefined;
  const isCut = lines.some(([, , , rest]) => rest?.includes("finish_reason: length"));
  return { name: "log", text: parts.join(""), isLikely: true, finish: isCut ? "length" : undefined };
}

function fromString(text: string): PasteReading | undefined {
  const value = literalValue(text.replace(/,$/, ""));
  return value === undefined ? undefined : { name: "string", text: value, isLikely: true };
}

/** `"content": "…",` alone, or the field with markers in a larger record, such as `CompletionOutput(text='…', …)`. */
function fromField(text: string): PasteReading | undefined {
  const fields = [...text.matchAll(FIELD)].flatMap(([written, key = "", literal = ""]) => {
    const value = literalValue(literal);
    return value === undefined || /prompt/i.test(key) ? [] : [{ written, key, value }];
  });
  const marked = fields.findLast(({ value }) => hasMarkers(value));
  const field = marked ?? fields.findLast(({ key }) => OUTPUT_KEY.test(key));
  // Markers around the fields make them a call's arguments.
  if (!field || hasMarkers(text.replace(FIELD, ""))) return undefined;
  const isAlone = field.written === text.replace(/,$/, "");
  const isCut = /finish_reason["']? ?[:=] ?["']?length/.test(text.replace(field.written, ""));
  const isLikely = isAlone || (marked !== undefined && OUTPUT_KEY.test(marked.key));
  return { name: "field", text: field.value, isLikely, finish: isCut ? "length" : undefined };
}

function fromEscapes(text: string): PasteReading | undefined {
  const value = undoBareEscapes(text);
  return value === text ? undefined : { name: "escaped", text: value, isLikely: looksEscaped(text) };
}
