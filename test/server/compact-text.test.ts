import { expect, test } from "vitest";
import { compactText } from "../../src/server/compact-text.ts";

const LONG = "plain words ".repeat(1000);
const isCompact = (holder, key) => Object.getOwnPropertyDescriptor(holder, key).get !== undefined;

test.each([
  ["a curly apostrophe", `It’s ${LONG}`, true],
  ["a byte order mark and an emoji", `\ufeff${LONG}🙂`, true],
  ["half an emoji", `${LONG}\ud83d`, false],
  ["Chinese", "雪".repeat(5000), false],
  ["Latin-1", `Tromsø ${LONG}`, false],
  ["little in it", "It’s short.", false],
])("text with %s reads the same afterwards", (_, text, shrinks) => {
  const messages = [{ role: "user", content: [{ type: "text", text }] }];
  const before = JSON.stringify(messages);
  compactText([messages]);
  expect(isCompact(messages[0].content[0], "text")).toBe(shrinks);
  expect(JSON.stringify(messages) === before).toBe(true);
});

test("text that two holders share is kept, and counted, once", () => {
  const text = `It’s ${LONG}`;
  const holders = [{ content: text }, { input: text }];
  const size = compactText(holders);
  expect([isCompact(holders[0], "content"), isCompact(holders[1], "input")]).toEqual([true, true]);
  expect(size / text.length).toBeCloseTo(1.05, 1);
});

test("other data is counted and left as it is", () => {
  const tool = { description: `It’s ${LONG}`, parameters: Array.from({ length: 1000 }, () => ({})) };
  expect(compactText([], [tool])).toBeGreaterThan(2 * LONG.length + 1000 * 40);
  expect(isCompact(tool, "description")).toBe(false);
});
