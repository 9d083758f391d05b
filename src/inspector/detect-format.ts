import { pairsOf } from "../families/description.ts";
import { FORMATS, type Format, GENERIC, HARMONY } from "../families/index.ts";
import { HarmonyParser } from "../harmony/parser.ts";
import { ChatReader } from "../markup/reader/chat-reader.ts";
import { syntaxesOf } from "../markup/syntax/compile.ts";
import { writeCalls } from "../markup/write-calls.ts";
import type { Piece, WrittenCall } from "../turn/piece.ts";
import { callMarkersOf, hasHarmonyTokens, markersOf, SAMPLE_TOOL } from "./markers.ts";

/** A word that may be a tool's name in a call with no marker: `[f(` or `"name": "f"`. */
const MAY_BE_NAME = /(?<![\w.-])[\w.-]{1,200}(?=\()|(?<=name": ?")[\w.-]{1,200}/g;
const MAX_NAMES = 32;
/** How many characters on either side of the first call are enough to tell its family. */
const SAMPLE_LENGTH = 2048;

/** Relatives write alike, and then the plainest of them is taken. */
const FAMILIES = FORMATS.filter((format) => format !== HARMONY && format !== GENERIC).sort(
  (a, b) => Number(b.name === b.family) - Number(a.name === a.family),
);

/** Runs the families' parsers on a text, and gives the family that makes most sense of it. */
export function detectFormat(output: string): Format {
  if (hasHarmonyTokens(output) && !FAMILIES.some((format) => endsMessageIn(format, output))) return HARMONY;
  const text = sampleOf(output);
  const candidates = [GENERIC, ...FAMILIES.filter((format) => mayHaveWritten(format, text))];
  const fits = candidates.map((format) => ({ format, fit: fitOf(format, text) }));
  return fits.reduce((best, next) => (isBetter(next.fit, best.fit) ? next : best)).format;
}

/** The names of the tools that a text calls. */
export function calledTools(format: Format, text: string): string[] {
  return [...new Set(callsIn(piecesOf(format, text)).map(({ name }) => name))].filter(Boolean);
}

/** Whether a text ends reasoning that it did not begin, so that the template must have. */
export function startsInThink({ think }: Format, text: string): boolean {
  const end = think ? text.indexOf(think.close) : -1;
  return end >= 0 && !pairsOf(think).some(({ open }) => text.slice(0, end).includes(open));
}

/** Many families share `<tool_call>`, and each would parse all of a long text that has it. */
function sampleOf(text: string): string {
  const places = FAMILIES.flatMap(callMarkersOf).map((marker) => text.indexOf(marker));
  const first = Math.min(...places.filter((at) => at >= 0));
  return Number.isFinite(first) ? text.slice(Math.max(0, first - SAMPLE_LENGTH), first + SAMPLE_LENGTH) : text;
}

/** A family whose turn is made of messages may open them with Harmony's tokens, and is told by how it ends them. */
function endsMessageIn({ messages, stopTokens }: Format, text: string): boolean {
  return messages !== undefined && [messages.end, ...stopTokens].some((end) => text.includes(end));
}

function mayHaveWritten(format: Format, text: string): boolean {
  const hasBareCalls = syntaxesOf(format).some(({ openers }) => !openers.length);
  return hasBareCalls || markersOf(format).some((marker) => text.includes(marker));
}

/** Numbers that are greater the better a format fits, the most telling first. */
function fitOf(format: Format, text: string): number[] {
  const pieces = piecesOf(format, text);
  const calls = callsIn(pieces);
  const whole = calls.flatMap(({ name, arguments: json }) => (json ? [{ name, arguments: json, isOpen: false }] : []));
  const unparsed = pieces.map((piece) => (piece.type === "text" ? piece.text.replace(/\s/g, "") : "")).join("");
  // A family also reads its neighbours' calls, so reading them is no proof. Writing them the same way is.
  const markers = calls.length ? callMarkersOf(format) : [];
  const found = markers.filter((marker) => text.includes(marker)).length;
  const rewritten = whole.length ? writeCalls(format, whole, { firstIndex: 0, isFinished: true }) : undefined;
  const isSame = rewritten !== undefined && text.includes(rewritten);
  const missing = found ? markers.length - found : 0;
  return [whole.length, calls.length, -unparsed.length, found, Number(isSame), -missing];
}

function isBetter(fit: number[], other: number[]): boolean {
  const at = fit.findIndex((value, index) => value !== other[index]);
  return (fit[at] ?? 0) > (other[at] ?? 0);
}

/** The calls among some pieces. */
export function callsIn(pieces: Piece[]): WrittenCall[] {
  return pieces.flatMap((piece) => (piece.type === "call" ? [piece.call] : []));
}

/** What a format's parser reads in a whole text. */
export function piecesOf(format: Format, text: string): Piece[] {
  if (format === HARMONY) return new HarmonyParser().push({ text, finish: "stop" });
  // Calls are read only if some tool is declared, and those with no marker only if their own tool is.
  const names = [SAMPLE_TOOL, ...[...new Set(text.match(MAY_BE_NAME))].slice(0, MAX_NAMES)];
  const turn = { tools: names.map((name) => ({ name, strict: false })), toolChoice: "auto" as const };
  const reader = new ChatReader({ format, turn, provenance: "unparsed", startsInThink: startsInThink(format, text) });
  return reader.read([{ reasoning: "", text, toolCalls: [], finish: "stop" }]);
}
