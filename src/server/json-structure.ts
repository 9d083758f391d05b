/** What JSON text holds outside its strings. Parsed, each of these takes far more memory than its character. */
export interface JsonStructure {
  /** Objects and arrays. */
  containers: number;
  commas: number;
}

/** Counts without parsing. It leaps over strings, which are nearly all of a usual request. The text need not be valid. */
export function countStructure(text: string): JsonStructure {
  let containers = 0;
  let commas = 0;
  for (let at = 0; at < text.length; at++) {
    const char = text[at];
    if (char === '"') at = closingQuote(text, at);
    else if (char === ",") commas++;
    else if (char === "{" || char === "[") containers++;
  }
  return { containers, commas };
}

function closingQuote(text: string, opening: number): number {
  for (let at = text.indexOf('"', opening + 1); at >= 0; at = text.indexOf('"', at + 1)) {
    let backslashes = 0;
    while (text[at - backslashes - 1] === "\\") backslashes++;
    if (backslashes % 2 === 0) return at;
  }
  return text.length;
}
