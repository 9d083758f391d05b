import { isObject } from "../turn/turn.ts";
import { compact, parseJson } from "./json-text.ts";
import { looseTokens } from "./lexer.ts";

/** Closers are matched by search. Past this many tokens, asking the model again is the cheaper way. */
const MAX_TOKENS_TO_REPAIR = 20_000;
const MAX_ENCODINGS = 3;

export interface RepairedArguments {
  /** A compact JSON object. */
  json: string;
  wasRepaired: boolean;
}

/**
 * Mends the syntax of a call's arguments, or gives undefined. No value is ever added, dropped or finished.
 *
 * @param isEnded Whether the model itself was seen to end the call. Only then are missing `}` and `]` added.
 */
export function repairArguments(raw: string, isEnded: boolean): RepairedArguments | undefined {
  let text = raw;
  for (let encodings = 0; encodings < MAX_ENCODINGS; encodings++) {
    const value = parseJson(text);
    if (isObject(value)) return { json: compact(text), wasRepaired: text !== raw };
    const inner = typeof value === "string" ? value : unwrap(text);
    if (inner === text) break;
    text = inner;
  }
  const json = mendSyntax(text, isEnded);
  return json === undefined ? undefined : { json, wasRepaired: true };
}

/** Takes off a code fence, or a layer of escapes that has lost its outer quotes. */
function unwrap(text: string): string {
  const trimmed = text.trim();
  if (!trimmed) return "{}";
  if (/^\{(?:\s|\\n)*\\"/.test(trimmed)) return String(parseJson(`"${trimmed}"`) ?? text);
  return trimmed.replace(/^(?:`{1,3}\w*|json(?=\s*\{))/, "").replace(/`{1,3}$/, "");
}

function mendSyntax(text: string, isEnded: boolean): string | undefined {
  const written = looseTokens(text);
  if (written?.[0] !== "{" || written.length > MAX_TOKENS_TO_REPAIR) return undefined;
  const tokens = balance(written, isEnded);
  return tokens && mendCommas(tokens);
}

/** Drops closers that close nothing, and adds those that are missing if that is allowed. */
function balance(written: string[], isEnded: boolean): string[] | undefined {
  const tokens: string[] = [];
  const owed: string[] = [];
  for (const token of written) {
    if (token === "{") owed.push("}");
    else if (token === "[") owed.push("]");
    else if (token === "}" || token === "]") {
      const closed = owed.lastIndexOf(token);
      if (closed < 0) continue;
      if (closed < owed.length - 1 && !isEnded) return undefined;
      tokens.push(...owed.splice(closed).reverse());
      continue;
    }
    tokens.push(token);
  }
  // A lone "{" would become a call with no arguments, which the model never wrote.
  const isCutShort = owed.length > 0 && (!isEnded || tokens.at(-1) === "{" || tokens.at(-1) === "[");
  return isCutShort ? undefined : [...tokens, ...owed.reverse()];
}

/** Puts one comma between each two entries, and none elsewhere. Two in a row may stand for a value that was left out. */
function mendCommas(tokens: string[]): string | undefined {
  if (tokens.some((token, at) => token === "," && tokens[at + 1] === ",")) return undefined;
  const json = tokens
    .map((token, at) => {
      const [before = "{", after = "}"] = [tokens[at - 1], tokens[at + 1]];
      if (token === ",") return "{[".includes(before) || "}]".includes(after) ? "" : token;
      return "{[,:".includes(before) || "}],:".includes(token) ? token : `,${token}`;
    })
    .join("");
  return isObject(parseJson(json)) ? json : undefined;
}
