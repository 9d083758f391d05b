// JSON in which a large integer is a BigInt, so that a check rounds nothing itself.

const STRING_OR_NUMBER = /"(?:[^"\\]|\\.)*"|-?\d[\d.eE+-]*/g;
const LARGE_INTEGER = /^-?\d{16,}$/;

export const stringifyExactly = (value) =>
  JSON.stringify(value, (_, each) => (typeof each === "bigint" ? `⟪${each}⟫` : each))?.replace(/"⟪(-?\d+)⟫"/g, "$1");

export function parseExactly(text) {
  const marked = text.replace(STRING_OR_NUMBER, (token) => (LARGE_INTEGER.test(token) ? `"⟪${token}⟫"` : token));
  return JSON.parse(marked, (_, each) =>
    typeof each === "string" && /^⟪-?\d+⟫$/.test(each) ? BigInt(each.slice(1, -1)) : each,
  );
}
