// The backslash escapes of JSON's and Python's strings.

/** An escape that either language prints. */
export const ESCAPE = /\\(?:x[\da-fA-F]{2}|u[\da-fA-F]{4}|U00(?:0[\da-fA-F]|10)[\da-fA-F]{4}|["'\\/bfnrt])/;

const CONTROLS: Record<string, string> = { b: "\b", f: "\f", n: "\n", r: "\r", t: "\t" };

/** The character that one whole `ESCAPE` stands for. */
export function characterOf(escaped: string): string {
  if (escaped.length > 2) return String.fromCodePoint(Number.parseInt(escaped.slice(2), 16));
  return CONTROLS[escaped.charAt(1)] ?? escaped.charAt(1);
}

/** Spells each UTF-16 unit of a text as `\uXXXX`. */
export function unicodeEscapes(text: string): string {
  return text.replace(/[\s\S]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
}
