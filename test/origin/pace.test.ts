import { expect, test } from "vitest";
import { Pace } from "../../src/origin/pace.ts";

const STALL_MS = 60_000;

function paceOf(...msPerToken) {
  const pace = new Pace();
  for (const ms of msPerToken) pace.note("m", ms);
  return pace;
}

test.each([
  [10, 1],
  [30, 2],
  [200, 11],
  [2000, 16],
  [Number.POSITIVE_INFINITY, 16],
])("at %d tokens a second, an event has %i", (rate, interval) => {
  expect(paceOf(1000 / rate).interval("m", true, STALL_MS)).toBe(interval);
});

test("one model's pace says nothing of another's", () => {
  expect(paceOf(5).interval("other", true, STALL_MS)).toBe(1);
});

test("slowing down is believed at once, and speeding up is not", () => {
  expect(paceOf(5, 60).interval("m", true, STALL_MS)).toBe(1);
  expect(paceOf(60, 5).interval("m", true, STALL_MS)).toBe(2);
});

test("a whole reply gets the largest interval that cannot look like a stall", () => {
  expect(paceOf().interval("m", false, STALL_MS)).toBe(16);
  expect(paceOf(100).interval("m", false, STALL_MS)).toBe(16);
  expect(paceOf(5000).interval("m", false, STALL_MS)).toBe(4);
});
