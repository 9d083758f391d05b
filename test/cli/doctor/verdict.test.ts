import { expect, test } from "vitest";
import { changeSince } from "../../../src/cli/doctor/change.ts";
import { compare } from "../../../src/cli/doctor/compare.ts";
import { verdictOf } from "../../../src/cli/doctor/verdict.ts";
import { runOf } from "./made-up-run.ts";

const times = (count, word) => Array(count).fill(word).join(" ");
const checked = (status) => runOf("", { checks: [{ check: "grammar", status }] });

function expectVerdict(run, { atLeast = 0.9, saved }, reason) {
  const change = saved && changeSince(saved, run);
  const { status, reasons } = verdictOf({ ...run, comparison: compare(run.trials), change }, atLeast);
  expect(reasons).toEqual(reason ? [expect.stringMatching(reason)] : []);
  expect(status).toBe(reason ? "fail" : "pass");
}

test.each([
  ["a share just at the bar", runOf("+++++ ----x"), 0.9, undefined],
  ["a share under the bar", runOf("+++++ +++xe"), 0.9, /^8 of 10 turns.*under 90%/],
  ["the same share under a lower bar", runOf("+++++ +++xe"), 0.8, undefined],
  ["good turns that the origin alone refused", runOf("+ +", { origin: "f f" }), 0.9, undefined],
  ["bad turns that the origin alone refused", runOf("+ x", { origin: "+ f" }), 0.9, /^1 of 2/],
  ["refusals that the proxy passed on", runOf("+ f f"), 0.9, /^1 of 3/],
  ["nothing but errors, with no bar", runOf("e f"), 0, /No turn could be judged/],
  ["six tasks harmed", runOf(times(6, "-"), { origin: times(6, "+") }), 0.9, /does harm: 6 tasks/],
  ["five, which may be chance", runOf(times(5, "-"), { origin: times(5, "+") }), 0.9, undefined],
  ["six tasks helped", runOf(times(6, "+"), { origin: times(6, "-") }), 0.9, undefined],
  ["a warning, with no trials asked for", checked("warn"), 0.9, undefined],
  ["a failed check, which stops the trials", { ...checked("fail"), plan: { runs: 3 } }, 0.9, /grammar check failed/],
])("%s", (_, run, atLeast, reason) => expectVerdict(run, { atLeast }, reason));

test.each([
  ["a task that is lost, though another is won", runOf("+++ ---"), runOf("--- +++"), /never now: one-argument\.$/],
  ["a task that was not always right", runOf("++-"), runOf("---"), undefined],
  ["a task that is still right at times", runOf("+++"), runOf("+--"), undefined],
  ["six tasks a little worse", runOf(times(6, "++")), runOf(times(6, "+-")), /^6 tasks went worse/],
  ["five", runOf(times(5, "++")), runOf(times(5, "+-")), undefined],
  ["six a little better", runOf(times(6, "+-")), runOf(times(6, "++")), undefined],
  ["fewer runs, as often right", runOf(times(6, "+++")), runOf(times(6, "+")), undefined],
  ["a task that the saved run lacks", runOf("+"), runOf("+ -"), undefined],
  ["a check that was ok", checked("ok"), checked("warn"), /grammar check was ok.*now warns/],
  ["a check that was mended", checked("warn"), checked("ok"), undefined],
  ["a check that did not run now", checked("ok"), runOf(""), undefined],
])("against a saved run: %s", (_, saved, now, reason) => expectVerdict(now, { saved }, reason));
