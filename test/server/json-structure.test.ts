import { expect, test } from "vitest";
import { countStructure } from "../../src/server/json-structure.ts";

test.each([
  ["[{},{},[1,2]]", 4, 3],
  [JSON.stringify({ code: 'f([{a, b}], "[,")', path: "C:\\", next: [] }), 2, 2],
  ['["never closed, [', 1, 0],
])("%s has %i containers and %i commas", (text, containers, commas) => {
  expect(countStructure(text)).toEqual({ containers, commas });
});
