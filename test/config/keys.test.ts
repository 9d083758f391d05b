import { expect, test } from "vitest";
import { readSetting } from "../../src/config/settings.ts";

const KEY = "sk-4f9a1c7e2b8d6035aa";

test.each(["// for the ci", "//ci", "/* ci */", "-- the ci", "; the ci", "(the ci)", "- ci", "<- ci", "→ ci"])(
  "a remark such as %j is refused",
  (remark) => {
    expect(() => readSetting({ API_KEYS: `${KEY} ${remark}` }, "API_KEYS")).toThrow("entry 2");
  },
);

test.each(["// for the ci", "#for the ci"])("so is one that touches its key: %j", (remark) => {
  expect(() => readSetting({ API_KEYS: KEY + remark }, "API_KEYS")).toThrow("entry 1");
});

test.each([
  [`alice ${KEY}`, 1],
  [`${KEY}, bob`, 2],
  ["alice bob", 1],
])("a plain word among several keys is refused, and not shown: %j", (API_KEYS, entry) => {
  const read = () => readSetting({ API_KEYS }, "API_KEYS");
  expect(read).toThrow(`plain word as entry ${entry}`);
  expect(read).not.toThrow(/alice|bob|sk-/);
});

test.each([
  ["secret", ["secret"]],
  ["Bearer secret", ["secret"]],
  ["k1 sk-a 42", ["k1", "sk-a", "42"]],
  ['{"alice": "red", "bob": "blue"}', ["red", "blue"]],
])("short keys work: %j", (API_KEYS, keys) => {
  expect(readSetting({ API_KEYS }, "API_KEYS").map(({ key }) => key)).toEqual(keys);
});

test("base64 keys may open or end with slashes", () => {
  const keys = ["//8Qm1x0Zr4TnV7cKp2YwE9a", "Qm1x0Zr4TnV7cKp2YwE9a5//", KEY];
  expect(readSetting({ API_KEYS: keys.join(" ") }, "API_KEYS").map(({ key }) => key)).toEqual(keys);
});

test("an operator's key does not share its label with a client's", () => {
  const settings = { API_KEYS: "k1", OPERATOR_KEYS: "k2" };
  expect([...readSetting(settings, "API_KEYS"), ...readSetting(settings, "OPERATOR_KEYS")]).toEqual([
    { label: "key-1", key: "k1" },
    { label: "operator-1", key: "k2" },
  ]);
});
