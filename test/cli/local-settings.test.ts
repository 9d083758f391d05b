import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { readLocalSettings } from "../../src/cli/local-settings.ts";
import { emptyFolder } from "./command.ts";

afterEach(() => {
  vi.restoreAllMocks();
  vi.unstubAllEnvs();
});

function read(text) {
  const file = join(emptyFolder(), "settings");
  writeFileSync(file, `STORAGE=off\r\n${text}\r\n`);
  vi.stubEnv("API_KEYS", "");
  const printed = vi.spyOn(console, "error").mockImplementation(() => {});
  return { settings: readLocalSettings(file), said: printed.mock.calls.join("\n") };
}

test.each([
  "set API_KEYS=SECRET",
  '$env:API_KEYS="SECRET"',
  "api_keys=SECRET",
  "API_KEYS SECRET",
  "ORIGIN_API_KEY=a API_KEYS=SECRET",
  '"API_KEYS": "SECRET"',
])("%s is refused, since skipping it would leave the proxy open", (line) => {
  expect(() => read(line)).toThrow("Line 2 of");
  expect(() => read(line)).not.toThrow("SECRET");
});

test.each([
  ["set ORIGIN_API_KEY=SECRET", "Line 2 of .* is skipped"],
  ["API_KEYS=SECRET\nAPI_KEYS=other", "Line 3 of .* sets API_KEYS again"],
  ["API_KEY=SECRET", "sets API_KEY, which is not"],
  ["API_KEYS=b#SECRET", "API_KEYS in .* may be cut short"],
])("%j is pointed out", (text, warning) => {
  const { said } = read(text);
  expect(said).toMatch(new RegExp(warning));
  expect(said).not.toContain("SECRET");
});

test("comments, export and a value of several lines pass in silence", () => {
  const { settings, said } = read(`# API_KEYS=old\n\nexport ORIGINS=localhost\nMODELS='{\n  "a": "b"\n}'`);
  expect([settings.ORIGINS, JSON.parse(settings.MODELS), said]).toEqual(["localhost", { a: "b" }, ""]);
});

test("a file that was named must be there", () => {
  expect(() => readLocalSettings(join(emptyFolder(), "none"))).toThrow("ENOENT");
});

test("the example file is read without a complaint", () => {
  const printed = vi.spyOn(console, "error");
  expect(readLocalSettings(".dev.vars.example").ORIGINS).toBeTruthy();
  expect(printed).not.toHaveBeenCalled();
});

test.each([
  "ALLOW_ANONYMOUS=true # so no API_KEYS",
  "ALLOW_ANONYMOUS=true # API_KEYS=old",
  'ALLOW_ANONYMOUS=true\nNOTE="no API_KEYS"',
])("%j only mentions the keys", (text) => expect(read(text).settings.ALLOW_ANONYMOUS).toBe("true"));
