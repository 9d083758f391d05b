// JSON handled as text: parsing and printing it would round large numbers and reorder keys.
import { isObject } from "../turn/turn.ts";

const STRING = /"[^"\\]*(?:\\.[^"\\]*)*"/.source;
const STRING_OR_SPACE = new RegExp(`(${STRING})|\\s+`, "gs");

/** The value of some JSON text, or undefined if it is not JSON. */
export function parseJson(text: string, parse: (json: string) => unknown = JSON.parse): unknown {
  try {
    return parse(text);
  } catch {
    return undefined;
  }
}

/** Removes the white space between the tokens of valid JSON. */
export function compact(json: string): string {
  return json.replace(STRING_OR_SPACE, "$1");
}

/** Follows the nesting of JSON text as it arrives. */
export class JsonNesting {
  depth = 0;
  inString = false;
  #isEscaped = false;

  /** Takes the next character, and says whether it stands outside every string. */
  step(char: string): boolean {
    if (this.inString) {
      this.inString = this.#isEscaped || char !== '"';
      this.#isEscaped = !this.#isEscaped && char === "\\";
      return false;
    }
    if (char === "{" || char === "[") this.depth++;
    else if (char === "}" || char === "]") this.depth--;
    this.inString = char === '"';
    return !this.inString;
  }
}

/** The text of each whole element of an array, or of each key and each value of an object. */
export function children(json: string): string[] {
  const nesting = new JsonNesting();
  const found: string[] = [];
  let start = 0;
  for (let at = 0; at < json.length; at++) {
    const char = json.charAt(at);
    const depthBefore = nesting.depth;
    if (!nesting.step(char)) continue;
    if (depthBefore === 0) start = at + 1;
    else if (nesting.depth === 0 || (nesting.depth === 1 && (char === "," || char === ":"))) {
      found.push(json.slice(start, at).trim());
      start = at + 1;
    }
  }
  return found.filter(Boolean);
}

/** The text of each member of a valid object, by key. */
export function members(json: string): Map<string, string> {
  const parts = children(json);
  return new Map(parts.flatMap((key, at) => (at % 2 ? [] : [[String(parseJson(key)), parts[at + 1] ?? ""] as const])));
}

/** Every key and every plain value of some JSON. */
export function textsIn(json: string): string[] {
  const values: unknown[] = [JSON.parse(json)];
  const texts: string[] = [];
  for (const value of values) {
    if (Array.isArray(value)) for (const item of value) values.push(item);
    else if (isObject(value)) for (const member of Object.entries(value)) values.push(...member);
    else texts.push(String(value));
  }
  return texts;
}
