import { against, printTable } from "../report.mjs";
import { interleave } from "../rounds.mjs";
import { checked, repeat, withCpu } from "../stage.mjs";
import { answerOf } from "../workload.mjs";

const MAX_OF_PASSTHROUGH = 1.5;
const REQUESTS_PER_ROUND = 300;
/** V8 optimizes code only after many calls, and what runs once in a request gets few of them. */
const WARM_UP_ROUNDS = 5;
const SCENE = { reply: answerOf(20) };

/** The CPU of a one-line question and a reply of 20 tokens that is not streamed. */
export async function smallRequest({ passthrough, router, bare, ours }, rounds) {
  const arms = [passthrough, router, bare, ...ours].map((arm) => ({ ...arm, isWhole: true }));
  async function measure(arm) {
    const { result: takes, cpuMs } = await withCpu(arm, () => repeat(REQUESTS_PER_ROUND, arm, SCENE));
    takes.forEach(checked);
    return { ms: cpuMs / REQUESTS_PER_ROUND };
  }
  await interleave(arms, WARM_UP_ROUNDS, measure);
  const figures = await interleave(arms, rounds, measure);
  const rows = arms.map((arm, at) => {
    const { ms } = figures.get(arm);
    return [arm.name, ms.toFixed(2), against(at > 2 ? MAX_OF_PASSTHROUGH : undefined, ms / figures.get(arms[0]).ms)];
  });
  printTable("A small request that is not streamed", ["", "CPU, ms", "of passthrough"], rows);
}
