import { WORDS } from "../../json/loose-json.ts";
import { typedValue } from "../../schema/value-types.ts";
import { type Input, MAX_RUN, type Reading } from "../../text/input.ts";
import { Markers } from "../../text/markers.ts";
import type { JsonObject } from "../../turn/turn.ts";
import { ArgumentsBuilder, MAX_DEPTH, mayBeString, type Path, unquotedValue } from "./arguments-builder.ts";
import { type JsonToken, jsonTokens } from "./json-tokens.ts";
import { escapePythonString, PYTHON_QUOTES, readPythonString } from "./python-string.ts";
import type { ArgumentSyntax } from "./syntax.ts";

const CLOSERS: Record<string, string> = { "{": "}", "[": "]", "(": ")" };

/** Reads nested literals into JSON. Each step says whether it could. */
class LiteralReader {
  readonly built: ArgumentsBuilder;
  readonly #input: Input;
  readonly #schema: JsonObject | undefined;
  /** The token around a string that has no escapes. Python has none, and no bare strings either. */
  readonly #quote: Markers | undefined;

  constructor(input: Input, schema: JsonObject | undefined, built: ArgumentsBuilder, quote: Markers | undefined) {
    this.#input = input;
    this.#schema = schema;
    this.built = built;
    this.#quote = quote;
  }

  /** Reads members up to and with their closing bracket. */
  *members(path: Path, closer: string, assign: string): Reading<boolean> {
    const keys = new Set<string>();
    this.built.add("{");
    while (!(yield* this.#input.sequence(closer))) {
      const key = yield* this.#key();
      if (key === undefined || keys.has(key) || !(yield* this.#input.sequence(assign))) return false;
      this.built.add(`${keys.size ? "," : ""}${JSON.stringify(key)}:`);
      keys.add(key);
      if (!(yield* this.#value([...path, key])) || !(yield* this.#endsEntry(closer))) return false;
    }
    this.built.add("}");
    return true;
  }

  *#elements(path: Path, closer: string): Reading<boolean> {
    this.built.add("[");
    for (let index = 0; !(yield* this.#input.sequence(closer)); index++) {
      if (index) this.built.add(",");
      if (!(yield* this.#value([...path, index]))) return false;
      // `("a")` is no tuple, and is more likely a slip than a string.
      if (closer === ")" && !index && (yield* this.#input.nextVisible()) === closer) return false;
      if (!(yield* this.#endsEntry(closer))) return false;
    }
    this.built.add("]");
    return true;
  }

  *#endsEntry(closer: string): Reading<boolean> {
    return (yield* this.#input.sequence(",")) || (yield* this.#input.nextCharacter()) === closer;
  }

  *#key(): Reading<string | undefined> {
    let key = "";
    const opening = yield* this.#openString();
    if (!opening) return (yield* this.#input.run(/[:=,<{}()[\]"']/)).trim() || undefined;
    const isClosed = yield* this.#string(opening, (text) => {
      key += text;
    });
    return isClosed ? key : undefined;
  }

  *#value(path: Path): Reading<boolean> {
    const input = this.#input;
    yield* input.space();
    const first = yield* input.nextCharacter();
    const closer = first === "(" && this.#quote ? undefined : CLOSERS[first];
    if (closer) {
      input.take(1);
      if (path.length > MAX_DEPTH) return false;
      return yield* first === "{" ? this.members(path, closer, ":") : this.#elements(path, closer);
    }
    const opening = yield* this.#openString();
    if (opening) return yield* this.#stringValue(opening, path);
    const word = yield* input.run(this.#quote ? /[,<{}[\]]/ : /[,{}()[\]]/);
    const json = word.length < MAX_RUN ? this.#bareValue(word.trim(), path) : undefined;
    if (json !== undefined) this.built.add(json);
    return json !== undefined;
  }

  *#stringValue(opening: string, path: Path): Reading<boolean> {
    const { built } = this;
    if (!this.#quote || mayBeString(this.#schema, path)) {
      built.add('"');
      const isClosed = yield* this.#string(opening, (text) => built.addCharacters(text));
      if (isClosed) built.endString();
      return isClosed;
    }
    // FunctionGemma quotes numbers too.
    let text = "";
    const isClosed = yield* this.#string(opening, (piece) => {
      text += piece;
    });
    if (isClosed) built.add(typedValue(text, this.#schema, path));
    return isClosed;
  }

  *#openString(): Reading<string | undefined> {
    return (this.#quote && (yield* this.#input.oneOf(this.#quote))) ?? (yield* this.#input.oneOf(PYTHON_QUOTES));
  }

  *#string(opening: string, onText: (text: string) => void): Reading<boolean> {
    if (!this.#quote?.matchAt(opening, 0).marker) return yield* readPythonString(this.#input, opening, onText);
    yield* this.#input.until(this.#quote, onText);
    return yield* this.#input.literal(opening);
  }

  #bareValue(word: string, path: Path): string | undefined {
    if (this.#quote) return word ? unquotedValue(word, this.#schema, path) : undefined;
    return WORDS.get(word) ?? pythonNumber(word);
  }
}

/** A Python number in JSON's spelling, with every digit kept. */
function pythonNumber(word: string): string | undefined {
  const [, sign, whole, fraction, exponent = ""] =
    /^(?:\+|(-))?(0|[1-9]\d*)?(?:\.(\d*))?(e[+-]?\d+)?$/i.exec(word.replace(/(?<=\d)_(?=\d)/g, "")) ?? [];
  if (!whole && !fraction) return undefined;
  return `${sign ?? ""}${whole ?? "0"}${fraction === undefined ? "" : `.${fraction || "0"}`}${exponent}`;
}

function literalSyntax(open: string, assign: string, quote: Markers | undefined): Pick<ArgumentSyntax, "parser"> {
  return {
    parser: () =>
      function* (input, { schema, preview }) {
        const reader = new LiteralReader(input, schema, new ArgumentsBuilder(preview), quote);
        const isRead = (yield* input.sequence(open)) && (yield* reader.members([], CLOSERS[open] ?? "", assign));
        // A bracket too many has left members outside.
        const overflows = isRead && quote !== undefined && (yield* input.nextVisible()) === ",";
        return isRead && !overflows ? reader.built.json : undefined;
      },
  };
}

/** Gemma's arguments: like JSON, but keys are bare and a token of its own stands around each string. */
export function quotedArguments(quote: string): ArgumentSyntax {
  const writeToken = ({ kind, text, isWhole }: JsonToken): string =>
    kind === "string" ? quote + text + (isWhole ? quote : "") : text;
  return {
    ...literalSyntax("{", ":", new Markers([quote])),
    openers: ["{"],
    delimiters: [quote],
    write: (json) => [...jsonTokens(json)].map(writeToken).join(""),
  };
}

function writePythonToken({ kind, text, isWhole, depth }: JsonToken): string {
  if (depth === 0) return kind === "{" ? "(" : ")";
  if (kind === ",") return ", ";
  if (kind === ":") return depth === 1 ? "=" : ": ";
  if (kind === "string" || (kind === "key" && depth > 1)) return `"${escapePythonString(text)}${isWhole ? '"' : ""}`;
  const word = kind === "literal" && [...WORDS].findLast(([, json]) => json.startsWith(text));
  return word ? word[0].slice(0, text.length) : text;
}

/** Python's keyword arguments, with their parentheses. Every value is a literal. */
export const PYTHON_ARGUMENTS: ArgumentSyntax = {
  ...literalSyntax("(", "=", undefined),
  openers: ["("],
  delimiters: [],
  write: (json) => [...jsonTokens(json)].map(writePythonToken).join("") || "(",
};
