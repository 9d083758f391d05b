// The spellings of a family's markers, and what they say of a text that has them.

import { COMMON, GENERIC } from "../families/built-in/generic.ts";
import { FORMATS } from "../families/built-in/index.ts";
import { pairsOf } from "../families/description.ts";
import type { Format } from "../families/format.ts";
import { syntaxOf } from "./syntax/compile.ts";

/** Tokens with a bar at either end, such as `<|im_end|>`, `<｜User｜>` and `<turn|>`. */
const BARRED_TOKEN = /<[|｜][^\s<>]{1,60}>|<[^\s<>]{1,60}[|｜]>/g;
/** Such as `<s>`, which is a marker in one family and HTML in all others. */
const PLAIN_TAG = /^<\/?[a-z]+>$/;

/** The families whose markers a model may write, its own first. An unknown model's template may not show all of its. */
export function familiesOf(format: Format): readonly Format[] {
  return format.name === GENERIC.name ? [...new Set([format, ...FORMATS])] : [format];
}

/** Makes a format's list once. */
function listOf(markersOf: (format: Format) => readonly (string | undefined)[]): (format: Format) => string[] {
  const lists = new WeakMap<Format, string[]>();
  return (format) => {
    const list = lists.get(format) ?? [...new Set(familiesOf(format).flatMap(markersOf))].flatMap((one) => one ?? []);
    lists.set(format, list);
    return list;
  };
}

const thinkOpenersOf = listOf(({ think }) => [
  COMMON.think.open,
  think?.open.trim(),
  ...(think?.also ?? []).map(({ open }) => open),
]);
const thinkClosersOf = listOf(({ think }) => [COMMON.think, ...pairsOf(think)].map(({ close }) => close));
const allTurnMarkersOf = listOf(({ turnMarkers }) => turnMarkers);

/** The markers that a model writes inside its turn. */
export const replyMarkersOf = listOf(({ think, answer, calls, specialTokens }) => [
  think?.open,
  think?.close,
  answer?.open,
  answer?.close,
  COMMON.result,
  COMMON.result.replace("<", "</"),
  ...specialTokens,
  ...calls.map(syntaxOf).flatMap(({ openers, closers, delimiters }) => [...openers, ...closers, ...delimiters]),
]);

/** How a prompt leaves the model: inside a thought, after one that is closed, or free to begin one. */
export type ThoughtState = "open" | "closed" | "free";

export function thoughtAfter(format: Format, promptEnding: string): ThoughtState {
  const endsInOneOf = (markers: string[]): boolean => markers.some((marker) => promptEnding.trimEnd().endsWith(marker));
  if (endsInOneOf(thinkOpenersOf(format))) return "open";
  const answerOpener = format.answer ? [format.answer.open] : [];
  return endsInOneOf([...thinkClosersOf(format), ...answerOpener]) ? "closed" : "free";
}

/** Whether a reply's first token is a marker that opens a thought, or the start of one. */
export function beginsThought(format: Format, token: string): boolean {
  const text = token.trim();
  // A parser that is cut off after `<|channel>`, before the word `thought`, gives that token as content too.
  if (format.specialTokens.includes(text) && text !== format.think?.open) return false;
  return text.length > 1 && thinkOpenersOf(format).some((open) => open.startsWith(text) || text.startsWith(open));
}

export function turnMarkersOf(format: Format): string[] {
  return allTurnMarkersOf(format).filter((marker) => format.turnMarkers.includes(marker) || !PLAIN_TAG.test(marker));
}

/** The markers of turns and roles in what a template prints for a conversation that has no calls. */
export function turnMarkersIn(format: Format, rendered: string): string[] {
  const tokens = [
    ...(rendered.match(BARRED_TOKEN) ?? []),
    ...format.stopTokens.filter((stop) => rendered.includes(stop)),
  ];
  return [...new Set(tokens)].filter((token) => !replyMarkersOf(format).some((marker) => marker.includes(token)));
}

/** All that this family's tokenizer may take for a control token in a text. It errs towards too many. */
export function controlTokensIn(format: Format, text: string): string[] {
  const patterns = [BARRED_TOKEN, ...familiesOf(format).flatMap(({ controlTokens }) => controlTokens ?? [])];
  const known = [...replyMarkersOf(format), ...allTurnMarkersOf(format), ...format.stopTokens];
  const matches = patterns.flatMap((pattern) => text.match(new RegExp(pattern, "g")) ?? []);
  return [...new Set([...known.filter((marker) => text.includes(marker)), ...matches])];
}
