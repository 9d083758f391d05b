import { anyOf } from "../text/any-of.ts";

/** Below this length a value is hidden only where it stands as a word, so that a header `x-team: a` spoils no message. */
const SHORT = 8;

/** Makes a function that hides the values of an origin's headers, which a server or gateway may echo in an error. */
export function redactor(headers: Record<string, string>): (text: string) => string {
  const values = Object.values(headers).map((value) => value.replace(/^(Bearer|Basic)\s+/i, ""));
  const spellings = values.filter(Boolean).flatMap((value) => {
    const inJson = JSON.stringify(value).slice(1, -1);
    return [value, inJson, inJson.replaceAll("/", "\\/"), encodeURIComponent(value)];
  });
  if (!spellings.length) return (text) => text;
  const patterns = [...new Set(spellings)]
    .sort((a, b) => b.length - a.length)
    .map((spelling) => {
      const literal = anyOf([spelling]);
      return spelling.length < SHORT ? `(?<![A-Za-z0-9])${literal}(?![A-Za-z0-9])` : literal;
    });
  const secrets = new RegExp(patterns.join("|"), "g");
  return (text) => text.replace(secrets, "[hidden]");
}
