import { expect, test } from "vitest";
import { workerSettings } from "../../../src/cli/doctor/with-proxy.ts";
import { readOrigins } from "../../../src/config/index.ts";

const TARGET = { url: "https://gpu.example.com", headers: {} };
const MODEL = { id: "m", isHarmony: false };

test.each(["OBSERVE", "OBSERVE_KEYS", "CAPTURE_SECONDS", "STORAGE_URL", "RATE_LIMIT_PER_MINUTE"])(
  "the doctor's own Worker is not given %s",
  (name) => {
    const settings = workerSettings({ [name]: "1", RESCUES_OFF: "all" }, TARGET, MODEL);
    expect(Object.keys(settings)).toEqual(["RESCUES_OFF", "ORIGINS", "MODELS"]);
  },
);

test("an origin that goes without a key is sent none through the proxy", () => {
  expect(readOrigins(workerSettings({ ORIGIN_API_KEY: "shared" }, TARGET, MODEL))[0].headers).toEqual({});
});
