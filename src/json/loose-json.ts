import { characterOf, ESCAPE } from "./escapes.ts";

const SKIPPED = /(?:\s|\/\/[^\n]*|\\[nt])*/y;
const BARE = /[^\s{}[\],:"'\\]+/y;
const NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?$/;
const VALID_ESCAPE = /\\(?:["\\/bfnrt]|u[0-9a-fA-F]{4})/y;
/** Python prints no `\x64` for a `d`, so in `bin\x64` and `bin\x86` the backslash is a path's. */
const PYTHON_ESCAPE = new RegExp(String.raw`(?!\\x[2-9])${ESCAPE.source}`, "y");
/** What follows a string's real end: punctuation, a comment, or a gap where a comma was left out. */
const AFTER_STRING = /\s*(?:[,:}\]]|\/\/ |$)|\s+["']/y;
const CONCATENATION = /\s*\+/y;
const BEFORE_COLON = /\s*:/y;

const CLOSING_QUOTES = new Map([
  ['"', '"'],
  ["'", "'"],
  ["“", "”"],
  ['\\"', '\\"'],
]);

/** JSON's words, by their spellings in JSON and in Python. */
export const WORDS = new Map([
  ["true", "true"],
  ["false", "false"],
  ["null", "null"],
  ["True", "true"],
  ["False", "false"],
  ["None", "null"],
]);

function matchAt(pattern: RegExp, text: string, at: number): string | undefined {
  pattern.lastIndex = at;
  return pattern.exec(text)?.[0];
}

/**
 * Splits almost-JSON into tokens that are each valid JSON or punctuation. Gives undefined where that would take
 * a guess: a string that never ends, or a bare word as a value.
 */
export function tokenizeLooseJson(text: string): string[] | undefined {
  const tokens: string[] = [];
  for (let at = skip(text, 0); at < text.length; ) {
    const token = readToken(text, at);
    if (!token) return undefined;
    tokens.push(token.json);
    at = skip(text, token.end);
  }
  return tokens;
}

function skip(text: string, at: number): number {
  return at + (matchAt(SKIPPED, text, at)?.length ?? 0);
}

interface Token {
  json: string;
  end: number;
}

function readToken(text: string, at: number): Token | undefined {
  const char = text.charAt(at);
  if ("{}[],:".includes(char)) return { json: char, end: at + 1 };
  for (const [opening, closing] of CLOSING_QUOTES) {
    if (text.startsWith(opening, at)) return readString(text, at + opening.length, closing);
  }
  const word = matchAt(BARE, text, at);
  if (!word) return undefined;
  const end = at + word.length;
  if (matchAt(BEFORE_COLON, text, end)) return { json: JSON.stringify(word), end };
  const json = NUMBER.test(word) ? word : WORDS.get(word);
  return json === undefined ? undefined : { json, end };
}

function readString(text: string, start: number, quote: string): Token | undefined {
  let json = '"';
  let innerQuotes = 0;
  for (let at = start; at < text.length; ) {
    if (text.startsWith(quote, at)) {
      const end = at + quote.length;
      if (matchAt(AFTER_STRING, text, end) !== undefined) {
        // Quotes left unescaped inside a string come in pairs. A lone one means that its end was misjudged.
        const isSure = innerQuotes % 2 === 0 && !isAmbiguousPath(text.slice(start, at));
        return isSure ? { json: `${json}"`, end } : undefined;
      }
      if (matchAt(CONCATENATION, text, end)) return undefined;
      innerQuotes++;
    }
    const char = text.charAt(at);
    const escaped = char === "\\" ? matchAt(VALID_ESCAPE, text, at) : undefined;
    // Single quotes are Python's, which prints `é` as `\xe9` where it keeps to ASCII.
    const inPython = char === "\\" && !escaped && quote === "'" ? matchAt(PYTHON_ESCAPE, text, at) : undefined;
    if (inPython) {
      json += JSON.stringify(characterOf(inPython)).slice(1, -1);
      at += inPython.length;
      continue;
    }
    const needsEscape = char === "\\" || char === '"' || char < " ";
    json += escaped ?? (needsEscape ? JSON.stringify(char).slice(1, -1) : char);
    at += escaped?.length ?? 1;
  }
  return undefined;
}

/** In `C:\Users\tom` the backslashes were plainly never escaped, so `\t` is no tab. */
function isAmbiguousPath(written: string): boolean {
  if (!/^(?:[A-Za-z]:|\.\.?)\\/.test(written)) return false;
  const escapes = written.replaceAll("\\\\", "");
  return /\\[bfnrt]/.test(escapes) && /\\[^"/bfnrtu]/.test(escapes);
}
