import { against, printTable } from "../report.mjs";
import { interleave } from "../rounds.mjs";
import { checked, repeat, withCpu } from "../stage.mjs";
import { answerOf, callOf, historyOf, toolsOf } from "../workload.mjs";

export const MAX_GROWTH = 12;
/** A call is then checked and sent on as it is written. */
export const STREAMED_CALLS = { tool_stream: true };

/** `times` is how often the larger of a pair runs in a round. 500 KB is about all that gpt-oss's context holds. */
const PARTS = [
  {
    name: "prompt, 50 to 500 KB",
    times: 4,
    scene: (size) => ({ history: historyOf(5 * size), tools: toolsOf(2 * size), reply: answerOf(6) }),
  },
  {
    name: "reply, 2,000 to 20,000 tokens",
    times: 1,
    scene: (size) => ({ tools: toolsOf(1), reply: answerOf(2000 * size) }),
  },
  {
    name: "arguments, 2,000 to 20,000 tokens",
    times: 1,
    scene: (size) => ({ tools: toolsOf(1), reply: callOf(2000 * size), fields: STREAMED_CALLS }),
  },
];

/** How CPU grows with ten times the prompt, the reply, or one call's arguments. */
export async function growth({ ours }, rounds) {
  // With a token in each event, the parsers are called the most.
  const arms = ours.map((arm) => ({ ...arm, isIntervalIgnored: true }));
  const rows = [];
  for (const { name, times, scene } of PARTS) {
    const [small, large] = [scene(1), scene(10)];
    // The small one runs more often, so that it bears its share of garbage collection too.
    const measure = async (arm) => ({
      small: await cpuOf(arm, small, 4 * times),
      large: await cpuOf(arm, large, times),
    });
    await Promise.all(arms.map(measure));
    for (const [arm, { small, large }] of await interleave(arms, rounds, measure)) {
      rows.push([name, arm.name, small.toFixed(1), large.toFixed(1), against(MAX_GROWTH, large / small)]);
    }
  }
  printTable("Ten times the size", ["", "", "CPU, ms", "at ten times", "growth"], rows);
}

/** The CPU of one turn of a scene, in milliseconds. */
async function cpuOf(arm, scene, times) {
  const { result: takes, cpuMs } = await withCpu(arm, () => repeat(times, arm, scene));
  takes.forEach(checked);
  return cpuMs / times;
}
