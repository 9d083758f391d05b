import { INVISIBLE } from "./filler.ts";

/** Spaces that no keyboard has, invisible characters, and the replacement character. */
const ODD = `\\u00a0\\u2000-\\u200a\\u202f\\ufffd${INVISIBLE}`;
const RUN = new RegExp(`[${ODD}…?](?:[. ]{0,8}[${ODD}…?])*`, "g");
const MARK = new RegExp(`[${ODD}…]|\\?\\?`, "g");
const NEARBY = 16;
/** French puts a no-break space before `?`, and inside its quotation marks. */
const FRENCH = /^[\u00a0\u202f]?…[\u00a0\u202f]\??$/;
/** `……` is how these scripts write an ellipsis. */
const DOUBLES_ELLIPSIS = /[\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}\p{Script=Hangul}]/u;

/** The short runs of filler in one string, such as two no-break spaces or `????`. The `??` of code is none. */
export function decayIn(text: string): string[] {
  return [...text.matchAll(RUN)].flatMap(({ 0: run, index }) => {
    const marks = run.match(MARK) ?? [];
    if (run === "……" && DOUBLES_ELLIPSIS.test(text.slice(Math.max(0, index - NEARBY), index + NEARBY))) return [];
    if (FRENCH.test(run) && /[?»]/.test(text.slice(index, index + run.length + 1))) return [];
    const endsValue = run === "??" && index + run.length === text.length;
    return marks.length > 1 || run.includes("???") || endsValue ? [run] : [];
  });
}
