import type { Estimate } from "../../traffic/estimate.ts";
import { type Share, shareOf } from "./compare.ts";
import type { SavedRun } from "./saved-runs.ts";
import { median, signTest } from "./statistics.ts";

/** A run's turns through the proxy. */
export interface RunSummary {
  wellFormed: Share | undefined;
  right: Share | undefined;
  followUps: number;
  /** The median of the well-formed turns. */
  totalMs: Estimate | undefined;
}

/** How often a task was right through the proxy, then and now. */
export interface TaskChange {
  task: string;
  saved: Share;
  now: Share;
}

/** How a run differs from a saved one. */
export interface Change {
  saved: RunSummary;
  now: RunSummary;
  better: TaskChange[];
  worse: TaskChange[];
  pValue: number;
  /** Tasks that were right in every saved run, and are right in none now. */
  lost: string[];
  /** Checks that ran both times, with another result. */
  checks: { check: string; saved: string; now: string }[];
  cautions: string[];
}

const PLAN_FLAGS = [
  ["runs", "--runs"],
  ["concurrency", "--concurrency"],
  ["maxTokens", "--max-tokens"],
] as const;

/** Only the proxy's side counts, since that is what clients get. */
export function changeSince(saved: SavedRun, now: SavedRun): Change {
  const tasks = [...new Set(now.trials.map(({ task }) => task))].flatMap((task): TaskChange[] => {
    const [before, after] = [saved, now].map(({ trials }) => rightOf(trials.filter((trial) => trial.task === task)));
    return before && after ? [{ task, saved: before, now: after }] : [];
  });
  // By shares, since the two may differ in how often each task ran.
  const better = tasks.filter((task) => task.now.value > task.saved.value);
  const worse = tasks.filter((task) => task.now.value < task.saved.value);
  const cautions = differencesOf(saved, now);
  if (!tasks.length) cautions.push("No task ran both times, so only the checks are compared.");
  else if (worse.length && Math.min(saved.plan.runs, now.plan.runs) === 1) {
    cautions.push("With one run of each task, chance alone can lose one. --runs 3 is a steadier gate.");
  }
  return {
    saved: summarize(saved),
    now: summarize(now),
    better,
    worse,
    pValue: signTest(better.length, worse.length),
    lost: worse.filter((task) => task.saved.value === 1 && task.now.value === 0).map(({ task }) => task),
    checks: now.checks.flatMap(({ check, status }) => {
      const before = saved.checks.find((finding) => finding.check === check)?.status;
      return before && before !== status ? [{ check, saved: before, now: status }] : [];
    }),
    cautions,
  };
}

function rightOf(trials: SavedRun["trials"]): Share | undefined {
  return shareOf(trials.map(({ proxy }) => proxy.isRight));
}

function summarize({ trials }: SavedRun): RunSummary {
  const turns = trials.map(({ proxy }) => proxy);
  return {
    wellFormed: shareOf(turns.map(({ fault }) => !fault)),
    right: rightOf(trials),
    followUps: turns.reduce((total, { report }) => total + (report?.generations ?? 1) - 1, 0),
    totalMs: median(turns.flatMap(({ fault, totalMs }) => (fault ? [] : totalMs))),
  };
}

function differencesOf(saved: SavedRun, now: SavedRun): string[] {
  const facts: [name: string, before: unknown, after: unknown][] = [
    ["origin", saved.origin, now.origin],
    ["model", saved.model?.id, now.model?.id],
    ...PLAN_FLAGS.map(([field, flag]): [string, number, number] => [flag, saved.plan[field], now.plan[field]]),
    ["--no-stream", !saved.plan.stream, !now.plan.stream],
  ];
  return facts
    .filter(([, before, after]) => before !== undefined && after !== undefined && before !== after)
    .map(
      ([name, before, after]) =>
        `The runs differ in ${name}: ${JSON.stringify(before)} then, ${JSON.stringify(after)} now.`,
    );
}
