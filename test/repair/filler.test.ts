import { expect, test } from "vitest";
import { FillerFilter } from "../../src/repair/filler.ts";
import { SPLITTERS } from "../support/cases.ts";

function filter(text) {
  const [whole, ...others] = SPLITTERS.map((split) => {
    const filler = new FillerFilter(true);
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
