import { expect, test } from "vitest";
import { countStructure } from "../../src/server/json-structure.ts";

test.each([
  ["[{},{},[1,2]]", 4, 3],
  [JSON.stringify({ code: 'f([{a, b}], "[,")', path: "C:\\", next: [] }), 2, 2],
  ['["never closed, [', 1, 0],
])("%s has %i containers and %i commas", (text, containers, commas) => {
  expect(countStructure(text)).toMatchObject({ containers, commas });
});

test.each([
  ['{"a":1,"b":{"c":1,"d":2,"e":3},"f":[{"g":"h:i"}]}', { all: 7, outermost: 3, most: 3 }],
  ['{"a":{"b":1,"c":2},"d":{"e":1,"f":2,"g":3}}', { all: 7, outermost: 2, most: 3 }],
  ['}}{"a":1', { all: 1, outermost: 1, most: 1 }],
])("%s has the fields %j", (text, fields) => {
  expect(countStructure(text).fields).toEqual(fields);
});

test.each([
  ["[9007199254740993]", true],
  ["[900719925474099,900719925474099]", false],
  ['["9007199254740993"]', false],
])("whether %s has a number that parsing may round: %s", (text, hasLongNumber) => {
  expect(countStructure(text).hasLongNumber).toBe(hasLongNumber);
});
