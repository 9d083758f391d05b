import type { Token } from "../../json/lexer.ts";
import { Dialect, PYTHON, PYTHON_QUOTES, textOfToken, tokensOf, WORDS } from "../../json/lexer.ts";
import type { Literals } from "../../json/literal.ts";
import { LiteralReader } from "../../json/literal.ts";
import { Quote } from "../../json/quote.ts";
import { typedValue } from "../../schema/value-types.ts";
import type { JsonObject } from "../../turn/turn.ts";
import { ArgumentsBuilder, mayBeString, unquotedValue } from "./arguments-builder.ts";
import type { ArgumentSyntax } from "./syntax.ts";

function literalSyntax(
  open: string,
  assign: string,
  literalsFor: (schema: JsonObject | undefined) => Literals,
): Pick<ArgumentSyntax, "parser" | "openers"> {
  return {
    openers: [open],
    parser: () =>
      function* (input, { schema, preview }) {
        const built = new ArgumentsBuilder(preview);
        const literals = literalsFor(schema);
        const reader = new LiteralReader(input, literals, (json) => built.add(json));
        const isRead = (yield* input.sequence(open)) && (yield* reader.members([], open, assign));
        // A bracket too many has left members outside.
        const overflows = isRead && open === "{" && (yield* input.nextVisible()) === ",";
        return isRead && !overflows ? built.json : undefined;
      },
  };
}

/** Gemma's arguments: like JSON, but keys are bare and a token of its own stands around each string. */
export function quotedArguments(quote: string): ArgumentSyntax {
  const dialect = new Dialect({ ...PYTHON_QUOTES, [quote.trim()]: new Quote({ close: quote.trim() }) }, PYTHON.spell);
  const writeToken = (token: Token): string =>
    token.kind === "string" ? quote + textOfToken(token) + (token.isWhole ? quote : "") : textOfToken(token);
  return {
    ...literalSyntax("{", ":", (schema) => ({
      dialect,
      bare: (word, path) => (word ? unquotedValue(word, schema, path) : undefined),
      // FunctionGemma quotes numbers too.
      unquoting: (path) => (mayBeString(schema, path) ? undefined : (text) => typedValue(text, schema, path)),
    })),
    delimiters: [quote],
    write: (json) => tokensOf(json).map(writeToken).join(""),
  };
}

function writePythonToken(token: Token): string {
  const { kind, isWhole, depth } = token;
  const text = textOfToken(token);
  if (depth === 0) return kind === "{" ? "(" : ")";
  if (kind === ",") return ", ";
  if (kind === ":") return depth === 1 ? "=" : ": ";
  // Python reads JSON's escapes alike, but for `\/`, which is never printed.
  if (kind === "string" || (kind === "key" && depth > 1))
    return JSON.stringify(text).slice(0, isWhole ? undefined : -1);
  const word = kind === "literal" && [...WORDS].findLast(([, json]) => json.startsWith(text));
  return word ? word[0].slice(0, text.length) : text;
}

/** Python's keyword arguments, with their parentheses. Every value is a literal. */
export const PYTHON_ARGUMENTS: ArgumentSyntax = {
  ...literalSyntax("(", "=", () => ({ dialect: PYTHON })),
  delimiters: [],
  write: (json) => tokensOf(json).map(writePythonToken).join("") || "(",
};
