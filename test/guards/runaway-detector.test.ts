import { expect, test } from "vitest";
import { RunawayDetector } from "../../src/guards/runaway-detector.ts";
import { SPLITTERS } from "../support/cases.ts";

const writing = (text) => JSON.stringify({ path: "a.txt", text }).slice(0, -2);

function found(text) {
  const [whole, ...others] = SPLITTERS.slice(0, 3).map((split) => {
    const detector = new RunawayDetector();
    return split(text).some((piece) => detector.push(piece)) ? detector.found : undefined;
  });
  expect(others).toEqual([whole, whole]);
  return whole;
}

test.each([
  ["tabs between members", `{"a":1,${"\t".repeat(2048)}"b"`, "white_space"],
  ["escaped line breaks", writing(" \n".repeat(1024)), "white_space"],
  ["one line", writing("import os\n".repeat(1600)), "repetition"],
  ["one member", `{${'"again":true,'.repeat(1400)}`, "repetition"],
  ["one mark", writing("!".repeat(17_000)), "repetition"],
  ["zeros", `{"a":[${"0,".repeat(67_000)}`, "repetition"],
])("a call that runs on in %s is found", (_, text, kind) => {
  expect(found(text)).toBe(kind);
});

test.each([
  ["a line said 500 times", "I will not talk in class.\n".repeat(500)],
  ["a table of zeros", `${"0,".repeat(99)}0\n`.repeat(200)],
  ["a table of placeholders", `    "[?] ",\n`.repeat(5070)],
  ["base64 padding", "A".repeat(50_000)],
  ["escapes that are text", String.raw`\n`.repeat(3000)],
])("a file with %s is not", (_, text) => {
  expect(found(writing(text))).toBeUndefined();
});
