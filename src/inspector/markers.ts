// What each family's output looks like, worked out from the table of formats.

import { FORMATS, type Format } from "../families/index.ts";
import { CALL, CHANNEL, CONSTRAIN, MESSAGE, RETURN, START } from "../harmony/tokens.ts";
import { syntaxesOf } from "../markup/syntax/compile.ts";
import { writeCalls } from "../markup/write-calls.ts";

/** The tool's name in a sample call. */
export const SAMPLE_TOOL = "sample_tool";

const HARMONY_TOKENS = [START, CHANNEL, MESSAGE, CONSTRAIN, CALL, RETURN];
/** A tag up to its first attribute, such as `<function=`, or a token in square brackets. */
const TAG = /<[^\s<>=]{4,40}[>= ]|\[[A-Z_]{4,40}\]/g;

const CALL_MARKERS = new Map(FORMATS.map((format) => [format, [...new Set(sampleCall(format).match(TAG))]]));
const ALL_MARKERS = [...new Set([...HARMONY_TOKENS, ...FORMATS.flatMap(markersOf)])];

/** A call as a family writes it, or "" if its syntax is not in the table. */
export function sampleCall(format: Format): string {
  const call = { name: SAMPLE_TOOL, arguments: '{"k":"v"}', isOpen: false };
  return writeCalls(format, [call], { firstIndex: 0, isFinished: true }) ?? "";
}

/** The markers in a family's calls. One that writes bare JSON or Python has none. */
export function callMarkersOf(format: Format): string[] {
  return CALL_MARKERS.get(format) ?? [];
}

/** All the markers that a family writes. */
export function markersOf(format: Format): string[] {
  const { think, answer, specialTokens, stopTokens } = format;
  const pairs = [think, answer].flatMap((pair) => (pair ? [pair.open, pair.close] : []));
  const openers = syntaxesOf(format)
    .flatMap((syntax) => syntax.openers)
    .filter((opener) => opener.length > 4);
  return [...callMarkersOf(format), ...openers, ...pairs, ...specialTokens, ...stopTokens].filter(Boolean);
}

/** Whether text has a marker of any family. */
export function hasMarkers(text: string): boolean {
  return ALL_MARKERS.some((marker) => text.includes(marker));
}

/** Whether text has one of the tokens that give gpt-oss's messages their shape. */
export function hasHarmonyTokens(text: string): boolean {
  return HARMONY_TOKENS.some((token) => text.includes(token));
}
