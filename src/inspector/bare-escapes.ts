// Text that was copied from the middle of a string has escapes but no quotes around it. Its `\n` may be a log's line
// break, or the model's own backslash, as in `C:\temp\new.txt`.
import { hasOnlyValidEscapes, undoEscapes } from "./string-literal.ts";

/** A string whose own quotes are not escaped. */
const QUOTED = /"(?:[^"\\]|\\.)*"?/;
const ESCAPE_OR_QUOTED = new RegExp(String.raw`(?:\\.|[^"\\])+|(${QUOTED.source})`, "gs");

/** A Windows path: from a drive, a host, a variable or `.`, or through a well-known folder. */
const PATH =
  /(?:\b[A-Za-z]:|%\w{1,40}%|(?<![\w.])\.{1,2}|(?<![^\s("'])\/\w[\w.-]{0,60})\\[a-z]\w[\w.\\-]*|\\node_modules/;
/** `src\new\notes.txt`, which may also be three lines. */
const RELATIVE_PATH = /(?<=\w)(?:\\[a-z][\w-]{0,60}){1,9}\.[a-z]{1,4}\b(?!\()/g;
/** The commands of LaTeX that begin as an escape does. */
const COMMAND =
  /\\(?:n(?:abla|e|eq|eg|u|i|ot|otin|mid|leq|geq|ewline|ewcommand|ewpage|oindent|onumber)|t(?:imes|heta|au|ag|an|anh|o|op|ilde|riangle|ext[a-z]{0,6}|frac)|r(?:ho|ight[a-z]{0,10}|angle|ceil|floor|ef))(?![a-zA-Z])/;
/** Where a model writes backslashes of its own: in code, in maths and in a Windows path. */
const OWN_BACKSLASHES = new RegExp(
  String.raw`\x60[^\x60]{1,200}\x60|\$[^$]{1,200}\$(?!\d)|${PATH.source}|${COMMAND.source}`,
  "g",
);
/** An escape that a sentence speaks of, as in "end each line with \n." */
const MENTIONED = /(?<=^|[ '(])(?:\\[a-z]|\\[xuU][\da-fA-F]{2,8}){1,2}(?=$|[ '),.])/g;
/** A line break that cannot begin a word such as `\nabla`, a character's code, or a quote. */
const LOGGED = /\\n(?![a-z])|[\w|｜]>\\n|\\[xuU][\da-fA-F]{2}|\\"/;
/** A line break or a tab that may also begin a word, or an apostrophe. */
const MAY_BE_LOGGED = /\\[nt']/;
/** A path or a formula whose backslash is doubled, as a log would print it. */
const DOUBLED = /\b[A-Za-z]:\\\\\w|\\\\(?:[a-z]{2,20}\{|[([])|\$\\\\[a-z]/;

/** Whether a log could have printed a text: on one line, and with no backslash that begins no escape. */
export function couldBeEscaped(text: string): boolean {
  return !text.includes("\n") && hasOnlyValidEscapes(text);
}

/** Whether a text's backslashes look more like a log's than the model's, and whether that is clear. */
export function signsOfEscapes(text: string): { isEscaped: boolean; isClear: boolean } {
  const single = text.replaceAll("\\\\", "/");
  // `\frac` and `\beta` are far more common than a form feed or a backspace.
  if (/\\[bf]/.test(single)) return { isEscaped: false, isClear: true };
  const unexplained = withoutOwn(outsideStrings(single));
  if (LOGGED.test(unexplained)) return { isEscaped: true, isClear: true };
  const isEscaped = MAY_BE_LOGGED.test(unexplained.replace(RELATIVE_PATH, "_")) || DOUBLED.test(outsideStrings(text));
  // A log doubles every backslash of the model's, so a single one that is the model's shows that there was none.
  const hasOwn = single.includes("\\") && !withoutOwn(single).includes("\\");
  return hasOwn ? { isEscaped: false, isClear: true } : { isEscaped, isClear: false };
}

function outsideStrings(text: string): string {
  return text.replace(ESCAPE_OR_QUOTED, (found, quoted) => (quoted ? "_" : found));
}

function withoutOwn(text: string): string {
  return text.replace(MENTIONED, "_").replace(OWN_BACKSLASHES, "_");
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
