// The backslash escapes of JSON's and Python's strings.

export const JSON_ESCAPE = /\\(?:["\\/bfnrt]|u[\da-fA-F]{4})/;
const CODE_POINT = /\\(?:x[\da-fA-F]{2}|u[\da-fA-F]{4}|U00(?:0[\da-fA-F]|10)[\da-fA-F]{4})/;
export const PYTHON_ESCAPE = new RegExp(String.raw`${CODE_POINT.source}|\\(?:[0-7]{1,3}|["'\\abfnrtv\n])`);
/** An escape that either language prints. */
export const PRINTED_ESCAPE = new RegExp(String.raw`${CODE_POINT.source}|\\["'\\/bfnrt]`);

const CONTROLS: Record<string, string> = { a: "\x07", b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v", "\n": "" };

/** The character that one whole escape stands for. */
export function characterOf(escaped: string): string {
  const letter = escaped.charAt(1);
  if (/\d/.test(letter)) return String.fromCharCode(Number.parseInt(escaped.slice(1), 8));
  if (escaped.length > 2) return String.fromCodePoint(Number.parseInt(escaped.slice(2), 16));
  return CONTROLS[letter] ?? letter;
}

/** Spells each UTF-16 unit of a text as `\uXXXX`. */
export function unicodeEscapes(text: string): string {
  return text.replace(/[\s\S]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
}
