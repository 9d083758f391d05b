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

/** The short runs of filler in one string, such as two no-break spaces or `????`. */
export function decayIn(text: string): string[] {
  return [...text.matchAll(RUN)].flatMap(({ 0: run, index }) => {
    const marks = run.match(MARK) ?? [];
    if (run === "……" && DOUBLES_ELLIPSIS.test(text.slice(Math.max(0, index - NEARBY), index + NEARBY))) return [];
    if (FRENCH.test(run) && /[?»]/.test(text.slice(index, index + run.length + 1))) return [];
    if (/[^?. ]/.test(run)) return marks.length > 1 ? [run] : [];
    // Question marks alone may be a pattern, as in `log-????.txt` and `*.??`, or an operator.
    const [before, after] = [text.slice(Math.max(0, index - 2), index), text.charAt(index + run.length)];
    const standsApart = !/\*$|(?<!\.)\.$/.test(before) && (after === "" || (/\s/.test(after) && run.includes("???")));
    return standsApart && run.includes("??") ? [run] : [];
  });
}
