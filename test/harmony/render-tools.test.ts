import { expect, test } from "vitest";
import { renderTools } from "../../src/harmony/render-tools.ts";

const ref = (at) => ({ $ref: `#/$defs/d${at}` });
const named = (count, prefix, value) =>
  Object.fromEntries(Array.from({ length: count }, (_, at) => [`${prefix}${at}`, value(at)]));
const toolsWith = (count, parameters) => Array.from({ length: count }, (_, at) => ({ name: `t${at}`, parameters }));

test.each([20, 128])("%i tools whose six definitions all refer to each other fit a context", (count) => {
  const $defs = named(6, "d", (from) => ({ type: "object", properties: named(8, "p", (at) => ref((from + at) % 6)) }));
  const printed = renderTools(toolsWith(count, { type: "object", properties: { root: ref(0) }, $defs }));
  const types = printed.split(/type t\d+ = /).slice(1);
  expect(types).toHaveLength(count);
  expect(printed.length).toBeLessThan(300_000);
  expect(types.at(-2)).toBe(types[0]);
  expect(types[0]).toContain("p7?: {");
});

test("a description is a comment on each line, and one of 4 million line breaks is refused", () => {
  expect(renderTools([{ name: "f", description: "a\r\n\nb\n" }])).toContain("\n// a\n// \n// b\ntype f");
  expect(() => renderTools([{ name: "f", description: "\n".repeat(4e6) }])).toThrow("description of f");
});

test("a long list that prints as nothing still counts each time that a reference leads to it", () => {
  const $defs = { d0: { type: "string", enum: Array(100_000).fill(0) } };
  const parameters = { properties: named(1000, "p", () => ref(0)), $defs };
  expect(() => renderTools(toolsWith(1, parameters))).toThrow("schema of t0");
});
