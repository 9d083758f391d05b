import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { Watchdog } from "../../src/origin/watchdog.ts";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const SET = { firstEventMs: 120_000, stallMs: 60_000 };
const DEFAULTS = { ...SET, isDefault: { firstEvent: true, stall: true } };
const hear = (watchdog) => watchdog.heard();

/** The alarm's time in seconds and its message, after `act` has had its way with the watchdog. */
async function alarmOf(timeouts, watched = {}, act = () => {}) {
  const start = Date.now();
  const alarms = [];
  const onSilence = ({ message }) => alarms.push({ seconds: (Date.now() - start) / 1000, message });
  await act(new Watchdog(timeouts, { isAlive: async () => true, onSilence, ...watched }));
  await vi.runAllTimersAsync();
  expect(alarms.length).toBeLessThan(2);
  return alarms[0];
}

test.each([
  ["for the first token", {}, undefined, 120],
  ["for a stall", { mayHoldTokens: true }, hear, 60],
  ["for a stall, ten times over in a call", { mayHoldTokens: true, isInCall: () => true }, hear, 600],
])("the operator's limit %s holds, though the origin is alive", async (_, watched, act, seconds) => {
  expect(await alarmOf(SET, watched, act)).toMatchObject({ seconds });
});

test("the clock stops while the client reads, and goes on from where it was", async () => {
  const act = (watchdog) => {
    watchdog.heard();
    vi.advanceTimersByTime(20_000);
    watchdog.pause();
    vi.advanceTimersByTime(1000_000);
    watchdog.resume();
  };
  expect(await alarmOf(SET, {}, act)).toMatchObject({ seconds: 1060 });
});

describe("with the default limits", () => {
  test.each([
    ["before the first token", {}, undefined, "no token in 900 s"],
    ["while its parser may hold tokens", { mayHoldTokens: true }, hear, "stalled for 900 s"],
  ])("an origin that is alive has 15 minutes %s", async (_, watched, act, words) => {
    expect(await alarmOf(DEFAULTS, watched, act)).toEqual({ seconds: 900, message: expect.stringContaining(words) });
  });

  test("a stall is still a stall where every token must show", async () => {
    expect(await alarmOf(DEFAULTS, {}, hear)).toMatchObject({ seconds: 60 });
  });

  test("a limit that the operator sets leaves the other one patient", async () => {
    const timeouts = { ...SET, isDefault: { firstEvent: true, stall: false } };
    expect(await alarmOf(timeouts, { mayHoldTokens: true })).toMatchObject({ seconds: 900 });
    expect(await alarmOf(timeouts, { mayHoldTokens: true }, hear)).toMatchObject({ seconds: 60 });
  });

  test("the first failed health check ends the wait", async () => {
    let checks = 0;
    expect(await alarmOf(DEFAULTS, { isAlive: async () => ++checks < 3 })).toEqual({
      seconds: 150,
      message: expect.stringContaining("no token in 150 s, and failed a health check"),
    });
  });

  test("a stream that has finished is not waited for", async () => {
    expect(await alarmOf(DEFAULTS, { mayHoldTokens: true }, (dog) => dog.shorten(3000))).toMatchObject({ seconds: 3 });
  });

  test.each([
    ["a token", hear, 125 + 60],
    ["the end", (watchdog) => watchdog.stop(), undefined],
  ])("%s that comes during a health check outweighs its failure", async (_, then, seconds) => {
    const isAlive = () => new Promise((resolve) => setTimeout(resolve, 10_000, false));
    const alarm = await alarmOf(DEFAULTS, { isAlive }, async (watchdog) => {
      await vi.advanceTimersByTimeAsync(125_000);
      then(watchdog);
    });
    expect(alarm?.seconds).toBe(seconds);
  });
});
