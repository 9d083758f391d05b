// Strings as JSON and Python's repr() print them, which is how a model's output stands in a log.
import { characterOf, PRINTED_ESCAPE } from "../json/escapes.ts";

/** A string on one line. Its closing quote may be missing, so that a search never has to go back and try again. */
export const LITERAL = /"(?:[^"\\\n]|\\.)*"?|'(?:[^'\\\n]|\\.)*'?/;

const WHOLE_LITERAL = /^(?:"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)')$/;
const LITERALS = new RegExp(LITERAL, "g");
/** A list or a tuple, once each string is one quote and the white space is gone. */
const LIST = /^(?:\["(?:,")*,?\]|\(",(?:",)*"?\))$/;
const ESCAPES = new RegExp(PRINTED_ESCAPE, "g");

/** The value of a whole string, or undefined if neither JSON nor Python would print it so. */
export function literalValue(literal: string): string | undefined {
  const [, double, single] = WHOLE_LITERAL.exec(literal) ?? [];
  const inner = double ?? single;
  return inner !== undefined && hasOnlyValidEscapes(inner) ? undoEscapes(inner) : undefined;
}

/** The values of a list of whole strings, or undefined if the text is anything else. */
export function listValues(text: string): string[] | undefined {
  if (!LIST.test(text.replace(LITERALS, '"').replace(/\s/g, ""))) return undefined;
  const values = (text.match(LITERALS) ?? []).map(literalValue);
  return values.every((value) => value !== undefined) ? values : undefined;
}

/** Whether every backslash begins an escape. The one in `\alpha` or `C:\Users` does not. */
export function hasOnlyValidEscapes(text: string): boolean {
  return !text.replace(ESCAPES, "").includes("\\");
}

/** Turns each escape into its character. Any other backslash stays. */
export function undoEscapes(text: string): string {
  return text.replace(ESCAPES, characterOf);
}
