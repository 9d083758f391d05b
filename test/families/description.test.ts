import { expect, test } from "vitest";
import { description, filled } from "../../src/families/description.ts";
import { FORMATS, formatFrom, formatNamed, GENERIC } from "../../src/families/index.ts";
import { writeCalls } from "../../src/markup/write-calls.ts";
import { readReply } from "../markup/read-reply.ts";

/** A built-in format, less what only the registry has. */
function describedBy(format) {
  return Object.fromEntries(Object.keys(description.shape).flatMap((key) => (format[key] ? [[key, format[key]]] : [])));
}

test.each(FORMATS)("$name is a description that JSON can hold", (format) => {
  const described = describedBy(format);
  expect(description.parse(JSON.parse(JSON.stringify(described)))).toEqual(described);
});

test("a description changes only the parts that it gives, and adds to the rules of the template", () => {
  const base = formatNamed("qwen3.5");
  const format = formatFrom({ extends: base.name, stopTokens: ["<over>"], template: { efforts: ["low"] } });
  const template = { ...base.template, efforts: ["low"] };
  expect(describedBy(format)).toEqual({ ...describedBy(base), stopTokens: ["<over>"], template });
  expect(base.stopTokens).not.toContain("<over>");
});

test("a description that extends nothing begins from the generic one", () => {
  expect(describedBy(formatFrom({}))).toEqual(describedBy(GENERIC));
});

test("a description's calls take the place of those that it extends", () => {
  const calls = [{ syntax: "python", section: { open: "<act>", close: "</act>" } }];
  const format = { extends: "mistral", calls };
  const clock = { name: "clock", arguments: "{}", isOpen: false };
  expect(writeCalls(formatFrom(format), [clock], { firstIndex: 0, isFinished: true })).toBe("<act>clock()</act>");
  expect(readReply(format, { content: "<act>clock()</act>" }).calls).toEqual(["clock {}"]);
  expect(readReply(format, { content: "[TOOL_CALLS]clock[ARGS]{}" }).calls).toEqual([]);
});

test.each([
  ["{name}:{index}", { name: "f", index: 0 }, "f:0"],
  ["{name}:{other}", { name: "$&" }, "$&:{other}"],
  ['is="{isString}"', { isString: false }, 'is="false"'],
])("%s is filled with %j", (pattern, values, text) => {
  expect(filled(pattern, values)).toBe(text);
});
