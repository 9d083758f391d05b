import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { checkSavable, readSavedRuns, savedRunFor } from "../../../src/cli/doctor/saved-runs.ts";
import { emptyFolder } from "../command.ts";
import { runOf } from "./made-up-run.ts";

const RUN = runOf("+ x");
const TEXT = JSON.stringify(RUN, null, 2);

function fileOf(content) {
  const file = join(emptyFolder(), "run.json");
  writeFileSync(file, content);
  return file;
}

test.each([
  ["with no verdict, as --json used to print it", TEXT],
  ["after npm's own lines", `\n> harmony-edge@1 doctor\n> node dist/cli.js doctor --json\n\n${TEXT}`],
  ["in PowerShell's UTF-16", Buffer.from(`\ufeff${TEXT}`, "utf16le")],
  ["in a list, beside a skipped origin", JSON.stringify([{ ...RUN, verdict: { status: "skipped" } }, RUN])],
])("a run is read %s", (_, content) => {
  expect(readSavedRuns(fileOf(content))).toMatchObject([{ trials: [{ proxy: { isRight: true } }, {}] }]);
});

test.each(["", "[]", "Checking http://a", '{"version":2}', TEXT.slice(0, 99), JSON.stringify({ ...RUN, version: 1 })])(
  "a foreign file is refused: %#",
  (content) => expect(() => readSavedRuns(fileOf(content))).toThrow("run.json is not a run"),
);

test("an origin is compared with its own run, or else one of its model, or else the first", () => {
  const at = (origin, id) => ({ origin, model: { id } });
  const runs = [at("a", "m"), at("b", "n"), at("c", "n")];
  const found = [at("c", "n"), at("d", "n"), at("d", "o")].map((now) => savedRunFor(runs, now).origin);
  expect(found).toEqual(["c", "b", "a"]);
});

test("a file that cannot be written is refused", () => {
  const folder = emptyFolder();
  expect(() => checkSavable(join(folder, "none", "run.json"))).toThrow("ENOENT");
  expect(() => checkSavable(join(fileOf(""), "run.json"))).toThrow("ENOTDIR");
  expect(() => checkSavable(folder)).toThrow("names a folder");
  expect(() => checkSavable("")).toThrow("needs the name");
});
