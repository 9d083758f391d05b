import { expect, test } from "vitest";
import { storageUrl } from "../../src/config/storage-url.ts";

test.each([
  [" Valkey://:p%25ss@host:6379/0/ ", { url: "redis://:p%25ss@host:6379/0", prefix: "harmony-edge" }],
  ['"rediss://host?prefix=staging"', { url: "rediss://host", prefix: "staging" }],
  ["", undefined],
])("%j is read", (value, expected) => {
  expect(storageUrl.parse(value)).toEqual(expected);
});

test.each(["host:6379", "redis://:secret%ss@host", "redis://:secret#1@host", "redis://:secret@host?db=1"])(
  "%j is refused, and not repeated",
  (value) => {
    expect(storageUrl.safeParse(value).error.message).not.toContain("secret");
  },
);
