// Text that was copied from the middle of a string has escapes but no quotes around it. Its `\n` may be a log's line
// break, or the model's own backslash, as in `C:\temp\new.txt`.
import { hasOnlyValidEscapes, undoEscapes } from "./string-literal.ts";

/** A string whose own quotes are not escaped. */
const QUOTED = /"(?:[^"\\]|\\.)*"?/;
const ESCAPE_OR_QUOTED = new RegExp(String.raw`(?:\\.|[^"\\])+|(${QUOTED.source})`, "gs");

/** Where a model writes backslashes of its own: in code, in maths and in a Windows path. */
const OWN_BACKSLASHES = /`[^`]{1,200}`|\$[^$]{1,200}\$|\b[A-Za-z]:\\[a-z]\w[\w.\\-]*/g;
/** An escape that a sentence speaks of, as in "end each line with \n." */
const MENTIONED = /(?<=^|[ '(])\\\w+(?=$|[ '),.])/g;
/** A line break that cannot begin a word such as `\nabla`, a character's code, or a quote. */
const LOGGED = /\\n(?![a-z])|[\w|｜]>\\n|\\[xuU][\da-fA-F]{2}|\\"/;

/** Whether a text's backslashes are more likely a log's than the model's. */
export function looksEscaped(text: string): boolean {
  if (text.includes("\n") || !hasOnlyValidEscapes(text)) return false;
  const single = text.replaceAll("\\\\", "/");
  // `\frac` and `\beta` are far more common than a form feed or a backspace.
  if (/\\[bf]/.test(single)) return false;
  const outsideStrings = single.replace(ESCAPE_OR_QUOTED, (found, quoted) => (quoted ? "_" : found));
  return LOGGED.test(outsideStrings.replace(OWN_BACKSLASHES, "_").replace(MENTIONED, "_"));
}

/**
 * Undoes the escapes. A log escapes every double quote or none, so text with both kinds, such as
 * `{\n "q": "a \"b\""\n}`, was put together by hand, and the escapes inside its strings are the model's.
 */
export function undoBareEscapes(text: string): string {
  const quotes = new Set(text.match(/\\.|"/gs));
  if (!quotes.has('"') || !quotes.has('\\"')) return undoEscapes(text);
  return text.replace(ESCAPE_OR_QUOTED, (found, quoted) => (quoted ? found : undoEscapes(found)));
}
