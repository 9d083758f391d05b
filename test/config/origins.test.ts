import { expect, test } from "vitest";
import { readOrigins } from "../../src/config/origins.ts";

test.each([
  ["10", true],
  [2, true],
  ["1", false],
  ["0", false],
  ["On", true],
  ["", true],
])("STREAM_INTERVAL=%j is %s", (STREAM_INTERVAL, isOn) => {
  expect(readOrigins({ ORIGINS: "localhost:8000", STREAM_INTERVAL })[0].allowsInterval).toBe(isOn);
});
