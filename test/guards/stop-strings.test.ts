import { expect, test } from "vitest";
import { StopStrings } from "../../src/guards/stop-strings.ts";
import { SPLITTERS } from "../support/cases.ts";

test.each([
  [["END"], "one EN two END three", "one EN two ", "END"],
  [["abc", "b"], "xabc", "xa", "b"],
  [["aab"], "aaab", "a", "aab"],
  [["c", "bc"], "abc", "a", "bc"],
  [["END"], "ends in EN", "ends in EN", undefined],
])("%j in %j", (list, text, kept, found) => {
  for (const split of SPLITTERS) {
    const stops = new StopStrings(list);
    expect(
      split(text)
        .map((piece) => stops.push(piece))
        .join("") + stops.flush(),
    ).toBe(kept);
    expect(stops.found).toBe(found);
  }
});
