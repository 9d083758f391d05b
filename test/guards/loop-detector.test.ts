import { expect, test } from "vitest";
import { LoopDetector } from "../../src/guards/loop-detector.ts";
import { SPLITTERS } from "../support/cases.ts";

const counted = (count, line) => Array.from({ length: count }, (_, n) => line(n)).join("");

function passed(text, split) {
  const detector = new LoopDetector();
  return split(text)
    .map((piece) => detector.push(piece))
    .join("");
}

test.each([
  ["a sentence", " Let me check again."],
  ["a paragraph", counted(30, (n) => `Step ${n} looks right. `)],
  ["one character", "!"],
  ["Chinese", "让我再想想。"],
  ["zeros without end", "0, "],
])("%s, repeated, is cut at the same place however it is split", (_, unit) => {
  const text = `It is 4.${unit.repeat(80_000 / unit.length)}`;
  const lengths = new Set(SPLITTERS.map((split) => passed(text, split).length));
  expect(lengths.size).toBe(1);
  expect([...lengths][0]).toBeLessThan(unit === "0, " ? 66_000 : 8000);
});

test.each([
  ["a row of 2,000 zeros", "0, ".repeat(2000)],
  ["a table that counts", counted(2000, (n) => `| ${n} | none |\n`)],
  ["a line said 40 times", "I will not talk in class.\n".repeat(40)],
  ["base64 padding", "A".repeat(10_000)],
  ["identical rows of data", `${counted(60, (n) => `${n}.5,`)}\n`.repeat(200)],
])("%s is no loop", (_, text) => {
  expect(passed(text, SPLITTERS[2])).toBe(text);
});
