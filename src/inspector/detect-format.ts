import { FORMATS, type Format, GENERIC, HARMONY, ReplyReader } from "../formats/index.ts";
import { HarmonyParser } from "../harmony/parser.ts";
import type { Piece } from "../turn/piece.ts";
import { callMarkersOf, hasHarmonyTokens, markersOf, SAMPLE_TOOL } from "./markers.ts";

/** Runs each family's parser on a text, and gives the family that makes most sense of it. */
export function detectFormat(text: string): Format {
  if (hasHarmonyTokens(text)) return HARMONY;
  const candidates = FORMATS.filter(
    (format) => format !== HARMONY && format !== GENERIC && mayHaveWritten(format, text),
  );
  const fits = [GENERIC, ...candidates].map((format) => ({ format, fit: fitOf(format, text) }));
  return fits.reduce((best, next) => (isBetter(next.fit, best.fit) ? next : best)).format;
}

/** The names of the tools that a text calls. */
export function calledTools(format: Format, text: string): string[] {
  const names = piecesOf(format, text).map((piece) => (piece.type === "call" ? piece.call.name : ""));
  return [...new Set(names)].filter(Boolean);
}

/** Whether a text ends reasoning that it did not begin, so that the template must have. */
export function startsInThink({ think }: Format, text: string): boolean {
  const end = think ? text.indexOf(think.close) : -1;
  return think !== undefined && end >= 0 && !text.slice(0, end).includes(think.open);
}

function mayHaveWritten(format: Format, text: string): boolean {
  return !callMarkersOf(format).length || markersOf(format).some((marker) => text.includes(marker));
}

/** Numbers that are greater the better a format fits, the most telling first. */
function fitOf(format: Format, text: string): number[] {
  const pieces = piecesOf(format, text);
  const calls = pieces.flatMap((piece) => (piece.type === "call" ? [piece.call] : []));
  const whole = calls.flatMap(({ name, arguments: json }) => (json ? [{ name, arguments: json, isOpen: false }] : []));
  const unparsed = pieces.reduce((length, piece) => length + (piece.type === "text" ? piece.text.trim().length : 0), 0);
  // A family also reads its neighbours' calls, so reading them is no proof. Writing them the same way is.
  const rewritten = whole.length ? format.writeCalls?.(whole, { firstIndex: 0, isFinished: true }) : undefined;
  const markers = calls.length ? callMarkersOf(format) : [];
  const found = markers.filter((marker) => text.includes(marker)).length;
  const isSame = rewritten !== undefined && text.includes(rewritten);
  return [whole.length, calls.length, -unparsed, found, Number(isSame), found ? found - markers.length : 0];
}

function isBetter(fit: number[], other: number[]): boolean {
  const at = fit.findIndex((value, index) => value !== other[index]);
  return (fit[at] ?? 0) > (other[at] ?? 0);
}

function piecesOf(format: Format, text: string): Piece[] {
  if (format === HARMONY) return new HarmonyParser().push({ text, finish: "stop" });
  // With no tool declared, a call would be left as text.
  const turn = { tools: [{ name: SAMPLE_TOOL, strict: false }], toolChoice: "auto" as const };
  const reader = new ReplyReader({ format, turn, startsInThink: startsInThink(format, text) });
  return reader.read([{ reasoning: "", content: text, toolCalls: [], tokens: 0, finish: "stop" }]);
}
