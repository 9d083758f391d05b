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
  [30, 3],
  [200, 18],
])("at %d tokens a second, an event has %i", (rate, interval) => {
  expect(paceOf(1000 / rate).interval("m", true, STALL_MS)).toBe(interval);
});

test("one model's pace says nothing of another's", () => {
  expect(paceOf(5).interval("other", true, STALL_MS)).toBe(1);
});

test("slowing down is believed at once, and speeding up is not", () => {
  expect(paceOf(5, 100).interval("m", true, STALL_MS)).toBe(1);
  expect(paceOf(100, 5).interval("m", true, STALL_MS)).toBe(2);
});

test("a whole reply gets two seconds of tokens, unless that could look like a stall", () => {
  expect(paceOf().interval("m", false, STALL_MS)).toBe(16);
  expect(paceOf(100).interval("m", false, STALL_MS)).toBe(21);
  expect(paceOf(100).interval("m", false, 2000)).toBe(6);
});
