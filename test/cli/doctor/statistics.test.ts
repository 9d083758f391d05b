import { expect, test } from "vitest";
import { median, signTest } from "../../../src/cli/doctor/statistics.ts";
import { rate } from "../../../src/traffic/estimate.ts";

const upTo = (count) => Array.from({ length: count }, (_, index) => count - index);

test.each([
  [0, 20, 0, 0.1611],
  [81, 263, 0.2553, 0.3662],
  [10, 10, 0.7225, 1],
])("Wilson's interval for %i of %i", (count, total, low, high) => {
  expect(rate(count, total)).toEqual({
    value: count / total,
    low: expect.closeTo(low, 4),
    high: expect.closeTo(high, 4),
  });
});

test.each([
  [0, undefined],
  [5, { value: 3 }],
  [6, { value: 3.5, low: 1, high: 6 }],
  [100, { value: 50.5, low: 40, high: 61 }],
  [10_000, { value: 5000.5, low: 4902, high: 5099 }],
])("the median of 1 to %i", (count, expected) => {
  expect(median(upTo(count))).toEqual(expected);
});

test.each([
  [0, 0, 1],
  [5, 0, 2 / 32],
  [1, 9, 22 / 1024],
  [4, 4, 1],
])("the sign test of %i against %i", (wins, losses, chance) => {
  expect(signTest(wins, losses)).toBeCloseTo(chance, 10);
});
