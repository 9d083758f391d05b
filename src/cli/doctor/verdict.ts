import type { Change } from "./change.ts";
import { type Comparison, type Share, SIGNIFICANT, shareOf } from "./compare.ts";
import type { Finding } from "./finding.ts";
import type { Trial } from "./run-trials.ts";

export interface Verdict {
  status: "pass" | "fail" | "skipped";
  /** Why it failed, or was skipped. Each is a sentence. */
  reasons: string[];
  /** Of every turn through the proxy. Absent when none ran. */
  wellFormed?: Share;
  /** The least share that passes. */
  atLeast?: number;
}

export interface Evidence {
  checks: Finding[];
  plan: { runs: number };
  trials: Trial[];
  comparison?: Comparison;
  change?: Change;
}

/** Whether an origin is fit to serve through the proxy, and if not, every reason why. */
export function verdictOf({ checks, plan, trials, comparison, change }: Evidence, atLeast: number): Verdict {
  const failed = checks.filter(({ status }) => status === "fail");
  const reasons = failed.map(({ check }) => `The ${check} check failed.`);
  // The comparison leaves out what the origin refused for lack of a flag. Here all count: a client would get them all.
  const wellFormed = shareOf(trials.map(({ proxy }) => !proxy.fault));
  if (plan.runs && !failed.length && trials.every(({ proxy }) => proxy.error)) {
    reasons.push("No turn could be judged, since every request through the proxy ended in an error.");
  } else if (wellFormed && wellFormed.value < atLeast) {
    reasons.push(`${describeShare(wellFormed)}, which is under ${Number((atLeast * 100).toFixed(4))}% (--at-least).`);
  }
  const { better = 0, worse = 0, pValue = 1 } = comparison?.tasks ?? {};
  if (worse > better && pValue <= SIGNIFICANT) {
    reasons.push(`The proxy does harm: ${worse} tasks went worse through it, and ${better} better.`);
  }
  if (change) reasons.push(...setbacksIn(change));
  return { status: reasons.length ? "fail" : "pass", reasons, wellFormed, atLeast };
}

function setbacksIn({ lost, better, worse, pValue, checks }: Change): string[] {
  const setbacks = checks
    .filter(({ saved }) => saved === "ok")
    .map(({ check, now }) => `The ${check} check was ok in the saved run, and now ${now}s.`);
  if (lost.length) setbacks.push(`Always right in the saved run, and never now: ${lost.join(", ")}.`);
  if (worse.length > better.length && pValue <= SIGNIFICANT) {
    setbacks.push(`${worse.length} tasks went worse than in the saved run, and ${better.length} better.`);
  }
  return setbacks;
}

function describeShare({ count, total }: Share): string {
  return `${count} of ${total} turns through the proxy ${count === 1 ? "was" : "were"} well-formed`;
}

/** One line, for one origin. */
export function formatVerdict({ status, reasons, wellFormed }: Verdict): string {
  if (status !== "pass") return `${status === "fail" ? "Failed" : "Skipped"}. ${reasons.join(" ")}`;
  return `Passed. ${wellFormed ? describeShare(wellFormed) : "No check failed, and no task was run"}.`;
}

/** One line, for several. */
export function formatVerdicts(runs: { origin: string; verdict: Verdict }[]): string {
  const failed = runs.filter(({ verdict }) => verdict.status === "fail");
  const checked = runs.filter(({ verdict }) => verdict.status !== "skipped").length;
  const ofChecked = `of ${checked} ${checked === 1 ? "origin" : "origins"} checked.`;
  if (!failed.length) return `Passed at ${checked} ${ofChecked}`;
  const reasons = failed.map(({ origin, verdict }) => `${origin}: ${verdict.reasons.join(" ")}`);
  return [`Failed at ${failed.length} ${ofChecked}`, ...reasons].join(" ");
}
