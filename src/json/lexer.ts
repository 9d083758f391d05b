// The one lexer of JSON and of what models write in its place. It takes any slices, and keeps spellings.
import { Input, type Reading } from "../text/input.ts";
import { Markers } from "../text/markers.ts";
import { JSON_ESCAPE, PRINTED_ESCAPE, PYTHON_ESCAPE } from "./escapes.ts";
import { type OnPart, Quote } from "./quote.ts";

export interface Token {
  kind: "{" | "}" | "[" | "]" | "," | ":" | "key" | "string" | "literal";
  /** In JSON's spelling. Undefined for a word that means nothing. A string that is not whole is given its closing quote. */
  json: string | undefined;
  /** As it was written, but for a string's quotes, which are JSON's. */
  source: string;
  /** The white space before it. */
  gap: string;
  /** False if the text ended in it, or if a string's end is in doubt. */
  isWhole: boolean;
  /** How many objects and arrays are around it. A bracket stands outside what it opens or closes. */
  depth: number;
}

/** How a language writes what stands between its brackets and commas. */
export class Dialect {
  readonly #openings: Markers;
  readonly #quotes: Record<string, Quote>;
  /** What may stand between two tokens. */
  readonly gap: RegExp;
  /** The JSON for a bare word. */
  readonly spell: (word: string) => string | undefined;

  /** @param quotes By what opens them. */
  constructor(quotes: Record<string, Quote>, spell: Dialect["spell"], gap = /[ \t\r\n]{0,4096}/y) {
    this.#openings = new Markers(Object.keys(quotes));
    this.#quotes = quotes;
    this.gap = gap;
    this.spell = spell;
  }

  /** Reads what opens a string, if that comes next. */
  *open(input: Input): Reading<Quote | undefined> {
    return this.#quotes[(yield* input.oneOf(this.#openings)) ?? ""];
  }
}

/** JSON's words, by their spellings in JSON and in Python. */
export const WORDS = new Map([
  ["true", "true"],
  ["false", "false"],
  ["null", "null"],
  ["True", "true"],
  ["False", "false"],
  ["None", "null"],
]);
const NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?$/;
const WORD = /[^\s{}[\],:"'\\]+/y;

const spellWord = (word: string): string | undefined => (NUMBER.test(word) ? word : WORDS.get(word));
const loose = (close: string, escapes = JSON_ESCAPE): Quote => new Quote({ close, escapes, isLoose: true });

/** Text is JSON as long as each token's `json` is its `source`. */
export const STRICT = new Dialect({ '"': new Quote({ close: '"', escapes: JSON_ESCAPE }) }, spellWord);

/** Almost-JSON. Single quotes are Python's, which prints no `\x64` for a `d`: in `bin\x64` the backslash is a path's. */
export const LOOSE = new Dialect(
  {
    '"': loose('"'),
    "'": loose("'", new RegExp(String.raw`(?!\\x[2-9])(?:${PRINTED_ESCAPE.source})`)),
    "“": loose("”"),
    '\\"': loose('\\"'),
  },
  spellWord,
  /(?:\s|\/\/[^\n]*|\\[nt])*/y,
);

export const PYTHON_QUOTES: Record<string, Quote> = Object.fromEntries(
  ['"', "'", '"""', "'''"].flatMap((close) => [
    [close, new Quote({ close, escapes: PYTHON_ESCAPE })],
    [`r${close}`, new Quote({ close, escapes: /(?!)/ })],
  ]),
);

export const PYTHON = new Dialect(PYTHON_QUOTES, (word) => WORDS.get(word) ?? pythonNumber(word));

/** A Python number in JSON's spelling, with every digit kept. */
function pythonNumber(word: string): string | undefined {
  const [, sign, whole, fraction, exponent = ""] =
    /^(?:\+|(-))?(0|[1-9]\d*)?(?:\.(\d*))?(e[+-]?\d+)?$/i.exec(word.replace(/(?<=\d)_(?=\d)/g, "")) ?? [];
  if (!whole && !fraction) return undefined;
  return `${sign ?? ""}${whole ?? "0"}${fraction === undefined ? "" : `.${fraction || "0"}`}${exponent}`;
}

/** Splits text into tokens as it arrives. It knows no grammar, and takes any text. */
export class Lexer {
  readonly #input: Input;
  readonly #dialect: Dialect;
  /** The brackets that are open. */
  readonly brackets: string[] = [];
  #isAtKey = false;

  constructor(input: Input, dialect = STRICT) {
    this.#input = input;
    this.#dialect = dialect;
  }

  /** The next token, or undefined at the end. `onPart` hears of a string or a key as it grows. */
  *next(onPart?: OnPart): Reading<Token | undefined> {
    const [input, brackets, isAtKey] = [this.#input, this.brackets, this.#isAtKey];
    let gap = "";
    for (let more = " "; more; gap += more) more = yield* input.match(this.#dialect.gap);
    const char = yield* input.nextCharacter();
    if (!char) return undefined;
    if (char === "}" || char === "]") brackets.pop();
    const depth = brackets.length;
    if (char === "{" || char === "[") brackets.push(char);
    this.#isAtKey = char === "{" || (char === "," && brackets.at(-1) === "{");
    if ("{}[],:".includes(char)) {
      return { kind: char as Token["kind"], json: char, source: input.take(1), gap, isWhole: true, depth };
    }
    const quote = yield* this.#dialect.open(input);
    if (!quote) {
      const word = (yield* input.match(WORD)) || input.take(1);
      const isWhole = (yield* input.nextCharacter()) !== "";
      return { kind: "literal", json: this.#dialect.spell(word), source: word, gap, isWhole, depth };
    }
    let json = '"';
    let source = '"';
    const isWhole = yield* quote.read(input, (part, written) => {
      json += part;
      source += written;
      onPart?.(part, written);
    });
    return {
      kind: isAtKey ? "key" : "string",
      json: `${json}"`,
      source: isWhole ? `${source}"` : source,
      gap,
      isWhole,
      depth,
    };
  }
}

/** The tokens of a text that is all there, though it may be only the start of a value. */
export function tokensOf(text: string, dialect = STRICT): Token[] {
  return Input.read(text, function* (input) {
    const lexer = new Lexer(input, dialect);
    const tokens: Token[] = [];
    for (let token = yield* lexer.next(); token; token = yield* lexer.next()) tokens.push(token);
    return tokens;
  });
}

/** A key's or a string's characters, or any other token as it is written. */
export function textOfToken({ kind, json = "", source }: Token): string {
  return kind === "key" || kind === "string" ? JSON.parse(json) : source;
}

/** Almost-JSON as tokens of JSON. Undefined where that would take a guess, as at a bare word that is not a key. */
export function looseTokens(text: string): string[] | undefined {
  const tokens = tokensOf(text, LOOSE).map(({ kind, json, source, isWhole }, at, all) => {
    if (kind !== "literal") return isWhole ? json : undefined;
    return all[at + 1]?.kind === ":" && source !== "\\" ? JSON.stringify(source) : json;
  });
  return tokens.every((json) => json !== undefined) ? tokens : undefined;
}
