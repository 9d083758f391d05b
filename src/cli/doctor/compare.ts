import type { Estimate } from "../../traffic/estimate.ts";
import { rate } from "../../traffic/estimate.ts";
import { FAULTS } from "./judge.ts";
import { ARMS, type Arm, type Outcome, type Trial } from "./run-trials.ts";
import { median, signTest } from "./statistics.ts";
import { TASKS } from "./tasks.ts";

/** How vLLM and llama.cpp say that they were not started for tools. */
export const MISSING_FLAG = /--enable-auto-tool-choice|--tool-call-parser|--jinja/;

/** A sign test must give this p or less before a difference is claimed. */
export const SIGNIFICANT = 0.05;

export interface Share extends Estimate {
  count: number;
  total: number;
}

export interface ArmSummary {
  wellFormed: Share;
  /** Of the tasks that want a call. */
  rightCalls: Share | undefined;
  /** Of the tasks that want an answer. */
  rightAnswers: Share | undefined;
  followUps: number;
  /** Medians, over the trials that are well-formed both ways: a quick failure is no gain in speed. */
  firstTokenMs: Estimate | undefined;
  totalMs: Estimate | undefined;
  outputTokens: Estimate | undefined;
  faults: Record<string, number>;
  errors: Record<string, number>;
  repairs: Record<string, number>;
}

export interface Comparison {
  /** Absent when no trial could be compared. */
  arms: Record<Arm, ArmSummary> | undefined;
  /** The median of what each trial took more through the proxy. */
  addedMs: Estimate | undefined;
  /** Tasks that were right more often one way. Runs of one task are alike, so the test counts tasks and not runs. */
  tasks: { better: number; worse: number; pValue: number };
  /** Trials that the origin refused for lack of a flag. They count for neither arm. */
  leftOut: number;
  /** What the reader must know to weigh the figures. */
  cautions: string[];
}

const CALL_TASKS = new Set(TASKS.filter(({ calls }) => calls).map(({ id }) => id));

/** Sets the two arms side by side. */
export function compare(all: Trial[]): Comparison {
  const trials = all.filter(({ origin }) => !MISSING_FLAG.test(origin.error ?? ""));
  const leftOut = all.length - trials.length;
  const sound = trials.filter((trial) => ARMS.every((arm) => !trial[arm].fault));
  const origin = summarize(trials, sound, "origin");
  const proxy = summarize(trials, sound, "proxy");
  return {
    arms: origin && proxy && { origin, proxy },
    addedMs: median(sound.map((trial) => trial.proxy.totalMs - trial.origin.totalMs)),
    tasks: compareTasks(trials),
    leftOut,
    cautions: cautionsFor(trials, leftOut),
  };
}

function summarize(trials: Trial[], sound: Trial[], arm: Arm): ArmSummary | undefined {
  const outcomes = trials.map((trial) => trial[arm]);
  const wellFormed = shareOf(outcomes.map(({ fault }) => !fault));
  if (!wellFormed) return undefined;
  const rightOf = (wantsCall: boolean): Share | undefined =>
    shareOf(trials.filter(({ task }) => CALL_TASKS.has(task) === wantsCall).map((trial) => trial[arm].isRight));
  const medianOf = (pick: (outcome: Outcome) => number | undefined): Estimate | undefined =>
    median(sound.flatMap((trial) => pick(trial[arm]) ?? []));
  return {
    wellFormed,
    rightCalls: rightOf(true),
    rightAnswers: rightOf(false),
    followUps: outcomes.reduce((total, { report }) => total + (report?.generations ?? 1) - 1, 0),
    firstTokenMs: medianOf(({ firstTokenMs }) => firstTokenMs),
    totalMs: medianOf(({ totalMs }) => totalMs),
    outputTokens: medianOf(({ outputTokens }) => outputTokens),
    faults: tally(outcomes.flatMap(({ fault }) => fault ?? [])),
    errors: tally(outcomes.flatMap(({ error }) => error ?? [])),
    repairs: tally(outcomes.flatMap(({ report }) => report?.repairs ?? [])),
  };
}

export function shareOf(passes: boolean[]): Share | undefined {
  const count = passes.filter(Boolean).length;
  return passes.length ? { count, total: passes.length, ...rate(count, passes.length) } : undefined;
}

/** How often each name occurs, the commonest first. */
function tally(names: string[]): Record<string, number> {
  const counts = new Map<string, number>();
  for (const name of names) counts.set(name, (counts.get(name) ?? 0) + 1);
  return Object.fromEntries([...counts].sort(([, a], [, b]) => b - a));
}

function compareTasks(trials: Trial[]): Comparison["tasks"] {
  const gains = new Map<string, number>();
  for (const { task, origin, proxy } of trials) {
    gains.set(task, (gains.get(task) ?? 0) + Number(proxy.isRight) - Number(origin.isRight));
  }
  const better = [...gains.values()].filter((gain) => gain > 0).length;
  const worse = [...gains.values()].filter((gain) => gain < 0).length;
  return { better, worse, pValue: signTest(better, worse) };
}

function cautionsFor(trials: Trial[], leftOut: number): string[] {
  const cautions: string[] = [];
  if (leftOut) {
    cautions.push(
      `The origin refused ${leftOut} requests for lack of a flag. They count for neither side here, but the verdict counts the proxy's turns.`,
    );
  }
  const unforced = trials.filter(({ task }) => TASKS.some(({ id, request }) => id === task && !request.tool_choice));
  const calls = (arm: Arm): boolean => unforced.some((trial) => trial[arm].calls.length > 0);
  if (calls("proxy") && !calls("origin")) {
    cautions.push(
      "The origin made no call unless forced, so its tool parser is probably off. Turn it on for a fair comparison.",
    );
  }
  if (trials.some((trial) => ARMS.some((arm) => trial[arm].fault === "cut"))) {
    cautions.push(`Turns that were ${FAULTS.cut} count as failures on both sides. --max-tokens raises the limit.`);
  }
  return cautions;
}
