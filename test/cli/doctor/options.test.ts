import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { readDoctorOptions } from "../../../src/cli/doctor/options.ts";
import { emptyFolder } from "../command.ts";

const URL = "https://gpu.example.com";
afterEach(() => vi.unstubAllEnvs());

test.each([
  [[], "Bearer listed"],
  [["--api-key", ""], "Bearer listed"],
  [["--api-key", '"given"'], "Bearer given"],
])("the server's entry in ORIGINS gives its headers, and with %j its key is %s", (flags, authorization) => {
  vi.stubEnv("ORIGINS", JSON.stringify([{ url: URL, apiKey: "listed", headers: { "X-Access": "token" } }]));
  expect(readDoctorOptions(["--origin", `${URL}/v1`, ...flags]).targets[0].headers).toEqual({
    authorization,
    "x-access": "token",
  });
});

test.each([
  ["90%", 0.9],
  ["90", 0.9],
  ["0.9", 0.9],
  [" 90 % ", 0.9],
  [".9", 0.9],
  ["0,9", 0.9],
  ["99.9", 0.999],
  ["1", 1],
  ["1%", 0.01],
  ["0", 0],
])("--at-least %j is %d", (text, share) => {
  expect(readDoctorOptions(["--origin", URL, "--at-least", text]).atLeast).toBe(share);
});

test.each(["", "most", "101", "-1", "9 0"])("--at-least %j is refused", (text) => {
  expect(() => readDoctorOptions(["--origin", URL, `--at-least=${text}`])).toThrow("90%, 90 or 0.9");
});

test("--settings names the file that ORIGINS is read from", () => {
  vi.stubEnv("ORIGINS", "");
  const file = join(emptyFolder(), "prod.env");
  writeFileSync(file, `ORIGINS=${URL}`);
  expect(readDoctorOptions(["--settings", file]).targets).toMatchObject([{ url: URL }]);
});
