import { SingleBar } from "cli-progress";
import type { JsonObject } from "../../turn/turn.ts";
import { askChat, type SeenTurn } from "./ask-chat.ts";
import type { Endpoint } from "./endpoint.ts";
import { type Judgement, judge } from "./judge.ts";
import { TASKS, type Task, type TaskRequest } from "./tasks.ts";
import type { TurnLog } from "./turn-log.ts";

/** The two ways to the model. */
export const ARMS = ["origin", "proxy"] as const;
export type Arm = (typeof ARMS)[number];

export interface TrialPlan {
  model: string;
  runs: number;
  concurrency: number;
  maxTokens: number;
  stream: boolean;
}

export type Outcome = SeenTurn & Judgement;

/** One request, sent both ways. */
export interface Trial extends Record<Arm, Outcome> {
  task: string;
  seed: number;
}

const WARM_UP = { messages: [{ role: "user", content: "Say hello." }] };
const WARM_UP_TOKENS = 8;

/** Runs every task `runs` times on both arms, with a progress bar on standard error. */
export async function runTrials(endpoints: Record<Arm, Endpoint>, plan: TrialPlan, log: TurnLog): Promise<Trial[]> {
  // The first request pays for connections and compilation, so it is not counted.
  for (const arm of ARMS) await askChat(endpoints[arm], { ...bodyOf(WARM_UP, plan), max_tokens: WARM_UP_TOKENS });

  const schedule = Array.from({ length: plan.runs }, () => TASKS).flat();
  const bar = new SingleBar({
    format: "{bar} {value}/{total} requests, each sent both ways; {duration_formatted}",
    clearOnComplete: true,
    noTTYOutput: true,
    notTTYSchedule: 10_000,
  });
  const trials: Trial[] = [];
  // The lanes share one iterator, so each takes the next trial as soon as it is free.
  const waiting = schedule.entries();
  async function runLane(): Promise<void> {
    for (const [index, task] of waiting) {
      trials[index] = await runTrial(endpoints, plan, task, index);
      bar.increment();
    }
  }
  bar.start(schedule.length, 0);
  await Promise.all(Array.from({ length: plan.concurrency }, runLane)).finally(() => bar.stop());
  // Late lines are waited for together, and at the end, so that they hold up no lane.
  await Promise.all(
    trials.map(async ({ seed, proxy }) => {
      proxy.report ??= await log.reportOf(requestIdOf(seed));
    }),
  );
  return trials;
}

function requestIdOf(seed: number): string {
  return `trial-${seed}`;
}

async function runTrial(endpoints: Record<Arm, Endpoint>, plan: TrialPlan, task: Task, index: number): Promise<Trial> {
  const seed = index + 1;
  const body = { ...bodyOf(task.request, plan), seed };
  async function send(arm: Arm): Promise<Outcome> {
    const endpoint = arm === "proxy" ? endpoints.proxy.withRequestId(requestIdOf(seed)) : endpoints.origin;
    const turn = await askChat(endpoint, body);
    return { ...turn, ...judge(task, turn) };
  }
  // Whichever goes second may find the prompt cached, so the arms take turns: from task to task, and from run to run.
  const run = Math.floor(index / TASKS.length);
  if ((TASKS.indexOf(task) + run) % 2)
    return { task: task.id, seed, proxy: await send("proxy"), origin: await send("origin") };
  return { task: task.id, seed, origin: await send("origin"), proxy: await send("proxy") };
}

function bodyOf(request: TaskRequest, { model, maxTokens, stream }: TrialPlan): JsonObject {
  const streaming = stream && { stream, stream_options: { include_usage: true } };
  return { model, ...request, max_tokens: maxTokens, ...streaming };
}
