import { COMMON, GENERIC } from "./families/generic.ts";
import { FORMATS } from "./families/index.ts";
import type { Format } from "./format.ts";

/** Tokens with a bar at either end, such as `<|im_end|>`, `<｜User｜>` and `<turn|>`. */
const BARRED_TOKEN = /<[|｜][^\s<>]{1,60}>|<[^\s<>]{1,60}[|｜]>/;

/** The families whose markers a model may write. An unknown model may be of any. */
function familiesOf(format: Format): readonly Format[] {
  return format === GENERIC ? FORMATS : [format];
}

/** Makes a format's list once. */
function listOf(markersOf: (format: Format) => (string | undefined)[]): (format: Format) => string[] {
  const lists = new Map<Format, string[]>();
  return (format) => {
    const list = lists.get(format) ?? [...new Set(familiesOf(format).flatMap(markersOf))].flatMap((one) => one ?? []);
    lists.set(format, list);
    return list;
  };
}

const thinkOpenersOf = listOf(({ think }) => [COMMON.think.open, think?.open, think?.alsoOpens]);

const markersOf = listOf(({ think, calls, specialTokens, stopTokens }) => [
  think?.open,
  think?.close,
  COMMON.result,
  COMMON.result.replace("<", "</"),
  ...specialTokens,
  ...stopTokens,
  ...calls.flatMap(({ openers, closers, delimiters }) => [...openers, ...closers, ...delimiters]),
]);

const delimitersOf = listOf(({ calls }) => [...calls, ...COMMON.calls].flatMap(({ delimiters }) => delimiters));

/** Whether a prompt that ends so leaves the reasoning open. */
export function opensThink(format: Format, promptEnding: string): boolean {
  const ending = promptEnding.trimEnd();
  return thinkOpenersOf(format).some((open) => ending.endsWith(open));
}

/** Whether text spells something that this family's tokenizer may take for a control token. It errs towards yes. */
export function spellsControlToken(format: Format, text: string): boolean {
  return (
    BARRED_TOKEN.test(text) ||
    markersOf(format).some((marker) => text.includes(marker)) ||
    familiesOf(format).some(({ controlTokens }) => controlTokens?.test(text))
  );
}

/** Whether a string begins or ends with a token that bounds values in a call, as when a server's parser slips. */
export function opensOrEndsWithDelimiter(format: Format, value: string): boolean {
  const text = value.trim();
  return delimitersOf(format).some((delimiter) => text.startsWith(delimiter) || text.endsWith(delimiter));
}
