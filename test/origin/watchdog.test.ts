import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { Watchdog } from "../../src/origin/watchdog.ts";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

/** Seconds from the start until the alarm, after `act` has had its way with the watchdog. */
function secondsToAlarm(act, isInCall) {
  const start = Date.now();
  let at;
  const alarm = () => {
    at = Date.now();
  };
  act(new Watchdog({ firstEventMs: 120_000, stallMs: 60_000 }, alarm, isInCall));
  vi.runAllTimers();
  return (at - start) / 1000;
}

test("the first token has its own limit, and a call ten times the stall limit", () => {
  const hear = (watchdog) => watchdog.heard();
  expect(secondsToAlarm(() => {})).toBe(120);
  expect(secondsToAlarm(hear, () => false)).toBe(60);
  expect(secondsToAlarm(hear, () => true)).toBe(600);
});

test("the clock stops while the client reads, and goes on from where it was", () => {
  const act = (watchdog) => {
    watchdog.heard();
    vi.advanceTimersByTime(20_000);
    watchdog.pause();
    vi.advanceTimersByTime(1000_000);
    watchdog.resume();
  };
  expect(secondsToAlarm(act)).toBe(1060);
});
