import { afterEach, expect, test, vi } from "vitest";
import { readDoctorOptions } from "../../../src/cli/doctor/options.ts";

const URL = "https://gpu.example.com";
afterEach(() => vi.unstubAllEnvs());

test.each([
  [[], "Bearer listed"],
  [["--api-key", ""], "Bearer listed"],
  [["--api-key", '"given"'], "Bearer given"],
])("the server's entry in ORIGINS gives its headers, and with %j its key is %s", (flags, authorization) => {
  vi.stubEnv("ORIGINS", JSON.stringify([{ url: URL, apiKey: "listed", headers: { "X-Access": "token" } }]));
  expect(readDoctorOptions(["--origin", `${URL}/v1`, ...flags]).headers).toEqual({
    authorization,
    "x-access": "token",
  });
});
