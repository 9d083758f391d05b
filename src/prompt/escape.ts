// A tokenizer makes a control token of any text that spells one. An invisible character after the spelling's first
// keeps it text. The model may copy that character, so it is taken out of the reply again.
import { anyOf } from "../text/any-of.ts";
import type { Piece } from "../turn/piece.ts";

export const JOINER = "\u2060";

/** What markers begin with. A joiner that already follows one of these is doubled, so that the escape can be undone. */
const OPENING = "[<[\\]｜]";
const ESCAPED = new RegExp(`(${OPENING})${JOINER}`, "g");
const ESCAPED_IN_JSON = new RegExp(`(${OPENING})(?:${JOINER}|\\\\u2060)`, "g");
/** The end of a piece after which the next may go on with an escape. */
const UNFINISHED = new RegExp(`${OPENING}(?:\\\\(?:u(?:2(?:06?)?)?)?)?$`);

export type Escape = (text: string) => string;

/** Makes the function that keeps these spellings as text. */
export function escaperOf(spellings: readonly string[]): Escape {
  const pattern = new RegExp(`${OPENING}(?<=(?=.${JOINER}${spellings.length ? "|" : ""}${anyOf(spellings)}).)`, "g");
  // A search for one character is many times quicker than the pattern, and rules most texts out.
  const firsts = [...new Set([JOINER, ...spellings.map((spelling) => spelling.charAt(0))])];
  return (text) => (firsts.some((first) => text.includes(first)) ? text.replace(pattern, `$&${JOINER}`) : text);
}

/** The same for JSON text, which the origin decodes. Go's encoder, for one, writes every `<` as `\u003c`. */
export function escapeJson(json: string, escapeText: Escape): string {
  const decoded = json.replace(/\\(?:u([\da-f]{4})|(.))/gi, (written, code?: string, char?: string) => {
    const meant = code ? String.fromCharCode(Number.parseInt(code, 16)) : char;
    return meant && (code ? meant >= " " && !'"\\'.includes(meant) : meant === "/") ? meant : written;
  });
  const escaped = escapeText(decoded);
  return escaped === decoded ? json : escaped;
}

/** Makes the stage that takes the escapes out of a generation's pieces, however they are split. */
export function unescaper(): (pieces: Piece[]) => Piece[] {
  let held: Extract<Piece, { type: "reasoning" | "text" | "arguments" }> | undefined;
  return (pieces) =>
    pieces.flatMap((piece): Piece[] => {
      if (piece.type === "raw" || piece.type === "repair") return [piece];
      const before = held;
      held = undefined;
      if (piece.type === "reasoning" || piece.type === "text" || piece.type === "arguments") {
        const all = (before?.text ?? "") + piece.text;
        const rest = UNFINISHED.exec(all.slice(-6))?.[0] ?? "";
        if (rest) held = { type: piece.type, text: rest };
        const text = all.slice(0, all.length - rest.length);
        const pattern = piece.type === "arguments" ? ESCAPED_IN_JSON : ESCAPED;
        return text ? [{ type: piece.type, text: text.replace(pattern, "$1") }] : [];
      }
      const last = before ? [before] : [];
      if (piece.type !== "call") return [...last, piece];
      const call = { ...piece.call, arguments: piece.call.arguments?.replace(ESCAPED_IN_JSON, "$1") };
      return [...last, { type: "call", call }];
    });
}
