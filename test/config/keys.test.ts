import { expect, test } from "vitest";
import { readKeys } from "../../src/config/keys.ts";

const KEY = "sk-4f9a1c7e2b8d6035aa";

test.each(["// for the ci", "//ci", "/* ci */", "-- the ci", "; the ci", "(the ci)", "- ci", "<- ci", "→ ci"])(
  "a remark such as %j is refused",
  (remark) => {
    expect(() => readKeys({ API_KEYS: `${KEY} ${remark}` })).toThrow("entry 2");
  },
);

test.each(["// for the ci", "#for the ci"])("so is one that touches its key: %j", (remark) => {
  expect(() => readKeys({ API_KEYS: KEY + remark })).toThrow("entry 1");
});

test("words that may be keys still work, with a warning that does not show them", () => {
  const { keys, warnings } = readKeys({ API_KEYS: `${KEY} alice bob` });
  expect(keys).toHaveLength(3);
  expect(warnings).toEqual([expect.stringContaining("key-2, key-3")]);
  expect(warnings[0]).not.toContain("alice");
});

test("base64 keys may open or end with slashes", () => {
  const keys = ["//8Qm1x0Zr4TnV7cKp2YwE9a", "Qm1x0Zr4TnV7cKp2YwE9a5//", KEY];
  expect(readKeys({ API_KEYS: keys.join(" ") })).toMatchObject({ keys: keys.map((key) => ({ key })), warnings: [] });
});
