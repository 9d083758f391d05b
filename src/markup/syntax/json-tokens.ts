import { parseJson } from "../../json/json-text.ts";

/** A token of JSON text. Only the last token of a prefix can be unfinished. */
export interface JsonToken {
  kind: "{" | "}" | "[" | "]" | "," | ":" | "key" | "string" | "literal";
  /** A key's or a string's characters, or any other token as it is written. */
  text: string;
  /** The token as it is written, with the white space before it. */
  source: string;
  isWhole: boolean;
  /** How many objects and arrays are around it. A bracket stands outside what it opens or closes. */
  depth: number;
}

const TOKEN = /\s*(?:([{}[\],:])|"([^"\\]*(?:\\(?:u[\da-fA-F]{4}|[^u])[^"\\]*)*)("?)|([^\s{}[\],:"\\]+))/gy;

/** Splits any prefix of valid JSON. Half an escape or half a surrogate pair at its end is left out. */
export function* jsonTokens(json: string): Generator<JsonToken> {
  const open: string[] = [];
  let previous = "";
  for (const { 0: source, 1: mark, 2: characters, 3: quote, 4: literal, index } of json.matchAll(TOKEN)) {
    if (mark === "}" || mark === "]") open.pop();
    const depth = open.length;
    if (mark === "{" || mark === "[") open.push(mark);
    if (mark) yield { kind: mark as JsonToken["kind"], text: mark, source, isWhole: true, depth };
    else if (literal) {
      yield { kind: "literal", text: literal, source, isWhole: index + source.length < json.length, depth };
    } else {
      const text = String(parseJson(`"${characters}"`) ?? characters);
      const kind = open.at(-1) === "{" && previous !== ":" ? "key" : "string";
      yield { kind, text: quote ? text : text.replace(/[\ud800-\udbff]$/, ""), source, isWhole: quote !== "", depth };
    }
    previous = mark ?? "";
  }
}
