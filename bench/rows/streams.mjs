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
/** An origin that is silent for longer than this many tokens take has paused, and is no longer flowing. */
const PAUSE_IN_TOKENS = 2;
const WARM_UP = { streams: 40, rate: 1000, tokens: 400 };

/** CPU per token and each token's delay, with 40 streams at 200 tokens/s. */
export function busy(arms, rounds) {
  return compare(arms, rounds, { streams: 40, rate: 200, tokens: 2000, hasCpuTargets: true });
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
    const { cpu, delay, delayOfAll } = figures.get(arm);
    const ms = (value) => `${value.toFixed(2)} ms`;
    if (!ours.includes(arm)) return [arm.name, cpu.toFixed(1), "", "", ms(delay), ms(delayOfAll)];
    const beside = (peer, limit) => {
      const ratio = cpu / figures.get(peer).cpu;
      return load.hasCpuTargets ? against(limit, ratio) : `${ratio.toFixed(2)}×`;
    };
    const ratios = [beside(passthrough, MAX_OF_PASSTHROUGH), beside(portkey, MAX_OF_PORTKEY)];
    return [arm.name, cpu.toFixed(1), ...ratios, against(MAX_DELAY_MS, delay, " ms"), ms(delayOfAll)];
  });
  const target = (limit) => (load.hasCpuTargets ? ` (≤ ${limit}×)` : "");
  const peers = [`of passthrough${target(MAX_OF_PASSTHROUGH)}`, `of Portkey${target(MAX_OF_PORTKEY)}`];
  const title = `${load.streams} × ${load.tokens} tokens at ${load.rate} tokens/s each; delay is from origin to client`;
  const delays = [`p99 delay (≤ ${MAX_DELAY_MS} ms)`, "with the origin's pauses"];
  printTable(title, ["", "CPU, µs/token", ...peers, ...delays], rows);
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
  const waits = takes.flatMap(waitsOf);
  const delays = (some) => some.map(({ ms }) => ms);
  const flowing = waits.filter(({ longestGap }) => longestGap <= (PAUSE_IN_TOKENS * 1000) / rate);
  return {
    starved,
    cpu: (1000 * cpuMs) / (streams * tokens),
    delay: percentile(delays(flowing), 0.99),
    delayOfAll: percentile(delays(waits), 0.99),
  };
}

/**
 * How long each word took, and the longest gap between the origin's words meanwhile. A full stop is left out: it is
 * held for the next token, as it may begin a run of filler.
 */
function waitsOf(take) {
  const { progress } = checked(take);
  const { sent } = take;
  let length = 0;
  let chunk = 0;
  return sent.flatMap(({ token, at }, index) => {
    length += token.length;
    while (progress[chunk].shown < length) chunk++;
    const shownAt = progress[chunk].at;
    let longestGap = 0;
    for (let next = index + 1; next < sent.length && sent[next - 1].at < shownAt; next++) {
      longestGap = Math.max(longestGap, sent[next].at - sent[next - 1].at);
    }
    return token === "." ? [] : { ms: shownAt - at, longestGap };
  });
}
