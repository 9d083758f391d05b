import { against, printTable } from "../report.mjs";
import { interleave } from "../rounds.mjs";
import { checked, repeat, withCpu } from "../stage.mjs";
import { answerOf, callOf, historyOf, toolsOf } from "../workload.mjs";

const MAX_GROWTH = 12;

/** `times` is how often the larger of a pair runs in a round. 500 KB is about all that gpt-oss's context holds. */
const PARTS = [
  {
    name: "prompt, 50 to 500 KB",
    times: 6,
    scene: (size) => ({ history: historyOf(5 * size), tools: toolsOf(2 * size), reply: answerOf(6) }),
  },
  { name: "reply, 4,000 to 40,000 tokens", times: 1, scene: (size) => ({ reply: answerOf(4000 * size) }) },
  {
    name: "arguments, 4,000 to 40,000 tokens",
    times: 1,
    scene: (size) => ({ tools: toolsOf(1), reply: callOf(4000 * size) }),
  },
];

/** How CPU grows with ten times the prompt, the reply, or one call's arguments. */
export async function growth({ ours }, rounds) {
  const rows = [];
  for (const { name, times, scene } of PARTS) {
    const [small, large] = [scene(1), scene(10)];
    // The small one runs more often, so that it bears its share of garbage collection too.
    const measure = async (arm) => ({
      small: await cpuOf(arm, small, 4 * times),
      large: await cpuOf(arm, large, times),
    });
    await interleave(ours, 1, measure);
    for (const [arm, { small, large }] of await interleave(ours, rounds, measure)) {
      rows.push([name, arm.name, small.toFixed(1), large.toFixed(1), against(MAX_GROWTH, large / small)]);
    }
  }
  printTable("Ten times the size", ["", "", "CPU, ms", "at ten times", `growth (≤ ${MAX_GROWTH}×)`], rows);
}

async function cpuOf(arm, scene, times) {
  const { result: takes, cpuMs } = await withCpu(arm, () => repeat(times, arm, scene));
  takes.forEach(checked);
  return cpuMs / times;
}
