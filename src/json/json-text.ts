// JSON handled as text: parsing and printing it would round large numbers and reorder keys.

import { isObject } from "../turn/turn.ts";
import { JsonNesting } from "./nesting.ts";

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

/** The text of each whole element of an array, or of each key and each value of an object. */
export function children(json: string): string[] {
  const found: string[] = [];
  // `[1, 2,` and `[1, 2` both end with a child taken. With a letter added, only a whole child leaves some text over.
  // Lists that stand side by side, as in `[TOOL_CALLS][{…}]`, count as one.
  for (let rest = `${json}x`; /[[{]/.test(rest); ) {
    rest = rest.slice(rest.search(/[[{]/) + 1);
    for (const nesting = new JsonNesting(1); nesting.depth > 0 && rest; ) {
      const child = nesting.take(rest, 0, true);
      rest = rest.slice(child.length);
      if (rest) found.push(child.slice(0, -1).trim());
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
