import { expect, test } from "vitest";
import { readOrigins } from "../../src/config/index.ts";

test.each([
  ["Off", false],
  ["0", false],
  ["1", true],
  ["On", true],
  ["", true],
])("STREAM_INTERVAL=%j is %s", (STREAM_INTERVAL, isOn) => {
  expect(readOrigins({ ORIGINS: "localhost:8000", STREAM_INTERVAL })[0].allowsInterval).toBe(isOn);
});

test.each(["10", 2])("STREAM_INTERVAL=%j is refused, since it is no number of tokens", (STREAM_INTERVAL) => {
  expect(() => readOrigins({ ORIGINS: "localhost:8000", STREAM_INTERVAL })).toThrow("STREAM_INTERVAL");
});

const withModels = (models) => readOrigins({ ORIGINS: [{ url: "localhost:8000", models }] });

test.each([[["glm", " org/qwen "]], ["glm, org/qwen"]])("an origin's models as %j", (models) => {
  expect(withModels(models)[0].models).toEqual(["glm", "org/qwen"]);
});

test.each([[[]], [""], [[5]]])("an origin's models as %j are refused", (models) => {
  expect(() => withModels(models)).toThrow(/ORIGINS.*models/s);
});
