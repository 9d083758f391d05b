import { expect, test } from "vitest";
import { rate, ratio, share } from "../../src/traffic/estimate.ts";

/** A fixed run of numbers between 0 and 1. */
function randomFrom(seed) {
  let state = seed;
  return () => {
    state = (state * 48271) % 2147483647;
    return state / 2147483647;
  };
}

test("where a few conversations hold all the faults, the interval still has the true share about 19 times in 20", () => {
  const random = randomFrom(7);
  const covers = { share: 0, rate: 0 };
  for (let day = 0; day < 400; day++) {
    const groups = Array.from({ length: 16 }, () => [0, 0]);
    for (let conversation = 0; conversation < 320; conversation++) {
      const group = groups[Math.floor(random() * 16)];
      group[0] += random() < 0.2 ? 10 : 0;
      group[1] += 20;
    }
    const intervals = {
      share: share(groups),
      rate: rate(
        groups.reduce((sum, [count]) => sum + count, 0),
        6400,
      ),
    };
    for (const [name, { low, high }] of Object.entries(intervals)) covers[name] += Number(low <= 0.1 && 0.1 <= high);
  }
  expect(covers.share / 400).toBeGreaterThan(0.92);
  expect(covers.share / 400).toBeLessThan(0.98);
  expect(covers.rate / 400).toBeLessThan(0.6);
});

test("no failure in a few turns leaves doubt", () => {
  expect(share(Array(10).fill([0, 1])).high).toBeCloseTo(0.2775, 4);
});

test("too few groups give no interval, and none give no figure", () => {
  expect([
    ratio([
      [1, 4],
      [0, 0],
    ]),
    ratio([[0, 0]]),
  ]).toEqual([{ value: 0.25 }, undefined]);
});
