import type { Input, Reading } from "../../text/input.ts";
import { Markers } from "../../text/markers.ts";

const QUOTES = ['"', "'", '"""', "'''"];
const ENDS = new Map(QUOTES.map((quote) => [quote, new Markers([quote, "\\"])]));
export const PYTHON_QUOTES = new Markers(QUOTES.flatMap((quote) => [quote, `r${quote}`]));

const ESCAPES: Record<string, string> = { n: "\n", t: "\t", r: "\r", b: "\b", f: "\f", v: "\v", a: "\x07", "\n": "" };
const HEX_DIGITS: Record<string, number> = { x: 2, u: 4, U: 8 };

function* readDigits(input: Input, digit: RegExp, most: number): Reading<string> {
  let digits = "";
  while (digits.length < most && digit.test(yield* input.nextCharacter())) digits += input.take(1);
  return digits;
}

/** What a backslash and the text after it stand for. Python keeps a backslash that begins no escape. */
function* readEscape(input: Input): Reading<string> {
  const octal = yield* readDigits(input, /[0-7]/, 3);
  if (octal) return String.fromCharCode(Number.parseInt(octal, 8));
  const letter = input.take(1);
  const length = HEX_DIGITS[letter];
  if (!length) return ESCAPES[letter] ?? (/["'\\]/.test(letter) ? letter : `\\${letter}`);
  const digits = yield* readDigits(input, /[\da-f]/i, length);
  const code = Number.parseInt(digits, 16);
  return digits.length === length && code <= 0x10ffff ? String.fromCodePoint(code) : `\\${letter}${digits}`;
}

/** Reads a Python string whose opening, one of `PYTHON_QUOTES`, has been read. Says whether it was closed. */
export function* readPythonString(input: Input, opening: string, onText: (text: string) => void): Reading<boolean> {
  const isRaw = opening.startsWith("r");
  const quote = opening.slice(isRaw ? 1 : 0);
  const ends = ENDS.get(quote) as Markers;
  while ((yield* input.until(ends, onText)) === "\\") {
    input.take(1);
    if (!isRaw) onText(yield* readEscape(input));
    else if (yield* input.nextCharacter()) onText(`\\${input.take(1)}`);
  }
  return yield* input.literal(quote);
}

/** Characters as they stand between double quotes. Python reads JSON's escapes alike. */
export function escapePythonString(text: string): string {
  return JSON.stringify(text).slice(1, -1);
}
