import { expect, test } from "vitest";
import { FillerFilter } from "../../src/guards/filler.ts";
import { SPLITTERS } from "../support/cases.ts";

function filter(text) {
  const [whole, ...others] = SPLITTERS.map((split) => {
    const filler = new FillerFilter();
    const passed =
      split(text)
        .map((piece) => filler.push(piece))
        .join("") + filler.flush();
    return { passed, hasDecayed: filler.hasDecayed };
  });
  for (const other of others) expect(other).toEqual(whole);
  return whole;
}

test.each([
  ["a family emoji and a flag", "👩‍👩‍👧 🏴󠁧󠁢󠁳󠁣󠁴󠁿 ❤️‍🔥"],
  ["Persian", "می‌خواهم\u200c\u200f بروم"],
  ["Khmer's word breaks", "ខ្ញុំ\u200bចង់\u200b\u200bទៅ"],
  ["255 characters of filler", `a${" ".repeat(255)}b`],
  ["a padded table cell", `| a${" ".repeat(900)}|\n`],
  ["a test runner's dots in a fence", `\`\`\`\n${`${".".repeat(79)}\n`.repeat(10)}\`\`\``],
  ["a long rule", "-".repeat(5000)],
  ["2,047 exclamation marks", `Yes${"!".repeat(2047)}`],
  ["exclamation marks in a fence", `\`\`\`\n${"!".repeat(3000)}\n\`\`\``],
  ["a picture in emoji", `${"🟥🟦".repeat(16)}\n`.repeat(40)],
  [
    "a long list of emoji",
    Array.from({ length: 1500 }, (_, at) => String.fromCodePoint(0x1f600 + (at % 70))).join(" "),
  ],
])("%s passes untouched", (_, text) => {
  expect(filter(text)).toEqual({ passed: text, hasDecayed: false });
});

test("a run of invisible characters goes", () => {
  expect(filter("a \u200b\u200c\u2060b.\ufeff\ufeff\ufeff").passed).toBe("a b.");
});

test.each([
  [`Done${" ".repeat(256)}`, "Done"],
  [`Done.${"… ".repeat(200)}more`, "Done."],
  [`Wait${".".repeat(300)}`, "Wait"],
  [`\`\`\`\ncode${"\n".repeat(2048)}`, "```\ncode"],
  [`| a${"\u200b".repeat(256)}`, "| a"],
])("decay number %# sends none of its filler", (text, passed) => {
  expect(filter(text)).toEqual({ passed, hasDecayed: true });
});

test.each([
  [`We agreed to${"!".repeat(2048)}`, "We agreed to!"],
  [`Enjoy. ${"🎉✨ ".repeat(700)}`, "Enjoy. 🎉"],
  [`\`a\` ${"?!\n".repeat(700)}`, "`a` ?"],
])("decay into symbols, number %#, sends only the first of them", (text, passed) => {
  expect(filter(text)).toEqual({ passed, hasDecayed: true });
});

test("a single mark or emoji is not held, even when it comes in halves", () => {
  const filler = new FillerFilter();
  const pieces = ["Hi!", " Ready?", " Go \ud83d", "\ude80"];
  expect(pieces.map((piece) => filler.push(piece))).toEqual(pieces);
});

test("after a rewind, a second decay sends nothing and good text goes on", () => {
  const filler = new FillerFilter();
  const generations = [`To${"!".repeat(3000)}`, "!".repeat(3000), " ship"].map((text) => {
    filler.rewind();
    return filler.push(text);
  });
  expect(generations).toEqual(["To!", "", " ship"]);
});

test("symbols pass where decay is not to be cut", () => {
  const filler = Object.assign(new FillerFilter(), { cutsDecay: false });
  expect(filler.push("!".repeat(3000))).toHaveLength(3000);
});

test.each(["~", "`"])("a run of a million %s is read, and opens a fence", (char) => {
  const text = `${char.repeat(1e6)}\n${"!".repeat(3000)}`;
  expect(new FillerFilter().push(text)).toHaveLength(text.length);
});
