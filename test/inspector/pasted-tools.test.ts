import { expect, test } from "vitest";
import { readTools } from "../../src/inspector/pasted-tools.ts";

test.each([
  "f g.h",
  "functions.f, functions.g.h",
  '["functions.f", "g.h(a)"]',
  "tools=[f, g.h]",
  "f(a, b), g.h()",
  "- f\n- g.h",
  "Tools:\n  * `f`\n  * **g.h**",
  "• f reads the user's file, or fails\r\n• g.h (slow)",
  "The tools are:\n1. functions.f(a) - reads it\n   - a: the path\n2) `g.h`: writes it",
  "f: reads it, slowly\ng.h — writes it",
  'def f(\n  a,  # it\'s (a) path\n) -> dict[str, int]:\n  """Reads it."""\n\nasync def g.h(): ...',
])("%j names two tools", (pasted) => {
  expect(readTools(pasted).map(({ name }) => name)).toEqual(["f", "g.h"]);
});

test.each([
  ["f()", {}, []],
  ["f(a, b)", { a: {}, b: {} }, ["a", "b"]],
  ['f(a: str, b: int = 3, c="x, y)")', { a: { type: "string" }, b: { type: "integer" }, c: {} }, ["a"]],
  ["f(self, a: dict[str, int], *, b: Optional[str], **rest)", { a: { type: "object" }, b: {} }, ["a"]],
  ["f(a: float | None, b: Path)", { a: { type: ["number", "null"] }, b: {} }, ["b"]],
  ["f(a?: string[], b: Record<string, number>)", { a: { type: "array" }, b: { type: "object" } }, ["b"]],
])("%s has its parameters", (pasted, properties, required) => {
  expect(readTools(pasted)).toEqual([{ name: "f", parameters: { type: "object", properties, required } }]);
});

test("a signature with no end is refused", () => {
  expect(() => readTools("f(a, b")).toThrow("lacks its closing bracket");
});
