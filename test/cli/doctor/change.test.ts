import { expect, test } from "vitest";
import { changeSince } from "../../../src/cli/doctor/change.ts";
import { formatChange } from "../../../src/cli/doctor/report.ts";
import { runOf } from "./made-up-run.ts";

test("the two runs stand side by side, with only the tasks and checks that changed", () => {
  const checks = (status) => ({ checks: [{ check: "tools", status }] });
  const shown = formatChange(changeSince(runOf("++ -- ++", checks("ok")), runOf("+x +- ++", checks("warn"))));
  expect(shown).toMatch(/Well-formed turns.*6\/6.*5\/6/);
  expect(shown).toMatch(/worse: one-argument.*2\/2.*1\/2.*\n.*better: no-arguments.*0\/2.*1\/2/);
  expect(shown).toMatch(/The tools check.*ok.*warn/);
  expect(shown).not.toMatch(/enum|differ/);
});

const { plan } = runOf("++");

test.each([
  [{ model: { id: "other" } }, 'model: "m" then, "other" now'],
  [{ plan: { ...plan, maxTokens: 9 } }, "--max-tokens: 2048 then, 9 now"],
  [{ plan: { ...plan, stream: false } }, "--no-stream: false then, true now"],
  [{ origin: "http://b" }, "differ in origin"],
  [{ trials: [] }, "only the checks are compared"],
])("a run with %j gets a caution", (fields, caution) => {
  const { cautions } = changeSince(runOf("++"), { ...runOf("++"), ...fields });
  expect(cautions).toEqual([expect.stringContaining(caution)]);
});

test("a loss in a single run may be chance, and is said to be", () => {
  expect(changeSince(runOf("+"), runOf("-")).cautions).toEqual([expect.stringContaining("chance")]);
});
