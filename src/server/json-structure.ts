import { LIMITS } from "../turn/limits.ts";

/** What JSON text holds outside its strings. Parsed, each of these takes far more memory than its character. */
export interface JsonStructure {
  /** Objects and arrays. */
  containers: number;
  commas: number;
  /** The members of all its objects, of the outermost one, and of the largest. */
  fields: { all: number; outermost: number; most: number };
  /** It has a number of 16 digits or more, which parsing may round. */
  hasLongNumber: boolean;
}

const LONG_NUMBER = 16;

/** Counts without parsing. It leaps over strings, which are nearly all of a usual request. The text need not be valid. */
export function countStructure(text: string): JsonStructure {
  const fields = { all: 0, outermost: 0, most: 0 };
  const counts = { containers: 0, commas: 0, fields, hasLongNumber: false };
  /** The fields so far of each object that is open around the innermost one. */
  const outer: number[] = [];
  let inner = 0;
  let digits = 0;
  for (let at = 0; at < text.length && counts.containers <= LIMITS.bodyContainers; at++) {
    const char = text.charAt(at);
    digits = char >= "0" && char <= "9" ? digits + 1 : 0;
    if (char === '"') at = closingQuote(text, at);
    else if (char === ",") counts.commas++;
    else if (char === "[") counts.containers++;
    else if (char === "}") inner = outer.pop() ?? 0;
    else if (char === "{") {
      counts.containers++;
      outer.push(inner);
      inner = 0;
    } else if (char === ":") {
      fields.all++;
      fields.most = Math.max(fields.most, ++inner);
      if (outer.length === 1) fields.outermost++;
    } else if (digits === LONG_NUMBER) counts.hasLongNumber = true;
  }
  return counts;
}

function closingQuote(text: string, opening: number): number {
  for (let at = text.indexOf('"', opening + 1); at >= 0; at = text.indexOf('"', at + 1)) {
    let backslashes = 0;
    while (text[at - backslashes - 1] === "\\") backslashes++;
    if (backslashes % 2 === 0) return at;
  }
  return text.length;
}
