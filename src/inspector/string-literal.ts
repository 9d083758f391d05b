// Strings as JSON and Python's repr() print them, which is how a model's output stands in a log.
import { characterOf, PRINTED_ESCAPE } from "../json/escapes.ts";

/** A string on one line. Its closing quote may be missing, so that a search never has to go back and try again. */
export const LITERAL = /"(?:[^"\\\n]|\\.)*"?|'(?:[^'\\\n]|\\.)*'?/;

const WHOLE_LITERAL = /^(?:"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)')$/;
const ESCAPES = new RegExp(PRINTED_ESCAPE, "g");

/** The value of a whole string, or undefined if neither JSON nor Python would print it so. */
export function literalValue(literal: string): string | undefined {
  const [, double, single] = WHOLE_LITERAL.exec(literal) ?? [];
  const inner = double ?? single;
  return inner !== undefined && hasOnlyValidEscapes(inner) ? undoEscapes(inner) : undefined;
}

/** Whether every backslash begins an escape. The one in `\alpha` or `C:\Users` does not. */
export function hasOnlyValidEscapes(text: string): boolean {
  return !text.replace(ESCAPES, "").includes("\\");
}

/** Turns each escape into its character. Any other backslash stays. */
export function undoEscapes(text: string): string {
  return text.replace(ESCAPES, characterOf);
}
