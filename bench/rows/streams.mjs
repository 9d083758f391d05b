import { setTimeout as sleep } from "node:timers/promises";
import { starvedMs } from "../process-stats.mjs";
import { against, printTable } from "../report.mjs";
import { interleave, percentile } from "../rounds.mjs";
import { checked, perform, withCpu } from "../stage.mjs";
import { answerOf } from "../workload.mjs";

const MAX_OF_PASSTHROUGH = 1.5;
const MAX_OF_PORTKEY = 0.5;
const MAX_DELAY_MS = 40;
/** Past this share of its time spent waiting for a core, a proxy's delay is mostly the machine's. */
const MAX_STARVED = 0.2;
const WARM_UP = { streams: 40, rate: 1000, tokens: 400 };

/** CPU per token and each token's delay, with 40 streams at 200 tokens/s. */
export function busy(arms, rounds) {
  return compare(arms, rounds, { streams: 40, rate: 200, tokens: 500, hasCpuTargets: true });
}

/** The same with one stream at 30 tokens/s, where there is nothing to gather. */
export function single(arms, rounds) {
  return compare(arms, rounds, { streams: 1, rate: 30, tokens: 70 });
}

async function compare({ passthrough, portkey, ours }, rounds, load) {
  const arms = [passthrough, portkey, ...ours];
  await interleave(arms, 2, (arm) => measure(arm, WARM_UP));
  const figures = await interleave(arms, rounds, (arm) => measure(arm, load));

  const rows = arms.map((arm) => {
    const { cpu, delay } = figures.get(arm);
    if (!ours.includes(arm)) return [arm.name, cpu.toFixed(1), "", "", `${delay.toFixed(2)} ms`];
    const beside = (peer, limit) => {
      const ratio = cpu / figures.get(peer).cpu;
      return load.hasCpuTargets ? against(limit, ratio) : `${ratio.toFixed(2)}×`;
    };
    const ratios = [beside(passthrough, MAX_OF_PASSTHROUGH), beside(portkey, MAX_OF_PORTKEY)];
    return [arm.name, cpu.toFixed(1), ...ratios, against(MAX_DELAY_MS, delay, " ms")];
  });
  const target = (limit) => (load.hasCpuTargets ? ` (≤ ${limit}×)` : "");
  const peers = [`of passthrough${target(MAX_OF_PASSTHROUGH)}`, `of Portkey${target(MAX_OF_PORTKEY)}`];
  const title = `${load.streams} × ${load.tokens} tokens at ${load.rate} tokens/s each; delay is from origin to client`;
  printTable(title, ["", "CPU, µs/token", ...peers, `p99 delay (≤ ${MAX_DELAY_MS} ms)`], rows);
  const starved = Math.max(...arms.map((arm) => figures.get(arm).starved));
  if (starved <= MAX_STARVED) return;
  console.log(`A proxy waited for a core ${Math.round(100 * starved)}% of the time. Measure again on an idle machine.`);
}

/** The CPU is all that the requests cost, their set-up and storage included. */
export async function measure(arm, { streams, rate, tokens }) {
  const replies = Array.from({ length: streams }, (_, seed) => answerOf(tokens, 2 * seed));
  // Clients do not all ask in the same instant.
  const stream = (reply, at) => sleep(3 * at).then(() => perform(arm, { reply, rate }));
  const starvedBefore = starvedMs(arm.pid);
  const { result: takes, cpuMs } = await withCpu(arm, () => Promise.all(replies.map(stream)));
  const starved = (starvedMs(arm.pid) - starvedBefore) / ((1000 * tokens) / rate);
  return { starved, cpu: (1000 * cpuMs) / (streams * tokens), delay: percentile(takes.flatMap(delaysOf), 0.99) };
}

/** How long each word took. A full stop is left out: it is held for the next token, as it may begin a run of filler. */
function delaysOf(take) {
  const { progress } = checked(take);
  const delays = [];
  let length = 0;
  let chunk = 0;
  for (const { token, at } of take.sent) {
    length += token.length;
    while (progress[chunk].shown < length) chunk++;
    if (token !== ".") delays.push(progress[chunk].at - at);
  }
  return delays;
}
