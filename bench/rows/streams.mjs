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
  return compare(arms, rounds, { streams: 40, rate: 200, tokens: 2000, hasCpuTargets: true });
}

/** The same with one stream at 30 tokens/s, where there is nothing to gather. */
export function single(arms, rounds) {
  return compare(arms, rounds, { streams: 1, rate: 30, tokens: 70 });
}

async function compare({ passthrough, portkey, gatherOnly, ours }, rounds, load) {
  const arms = [passthrough, portkey, gatherOnly, ...ours];
  await interleave(arms, 2, (arm) => measure(arm, WARM_UP));
  const figures = await interleave(arms, rounds, (arm) => measure(arm, load));

  const rows = arms.map((arm) => {
    const { cpu, delay, delayWithPauses } = figures.get(arm);
    const ms = (value) => `${value.toFixed(2)} ms`;
    if (arm === passthrough || arm === portkey)
      return [arm.name, cpu.toFixed(1), "", "", ms(delay), ms(delayWithPauses)];
    const beside = (peer, limit) => {
      const ratio = cpu / figures.get(peer).cpu;
      return load.hasCpuTargets ? against(limit, ratio) : `${ratio.toFixed(2)}×`;
    };
    const ratios = [beside(passthrough, MAX_OF_PASSTHROUGH), beside(portkey, MAX_OF_PORTKEY)];
    return [arm.name, cpu.toFixed(1), ...ratios, against(MAX_DELAY_MS, delay, " ms"), ms(delayWithPauses)];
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
  const p99 = (msOf) => percentile(waits.map(msOf), 0.99);
  return {
    starved,
    cpu: (1000 * cpuMs) / (streams * tokens),
    delay: p99(({ ms, pausedMs }) => ms - pausedMs),
    delayWithPauses: p99(({ ms }) => ms),
  };
}

/** How long each word took. A full stop is left out: it is held for the next token, as it may begin a run of filler. */
function waitsOf(take) {
  const { progress } = checked(take);
  const pauses = pausesOf(take);
  let length = 0;
  let chunk = 0;
  return take.sent.flatMap(({ token, at }) => {
    length += token.length;
    while (progress[chunk].shown < length) chunk++;
    const shownAt = progress[chunk].at;
    const overlaps = pauses.map(({ from, to }) => Math.max(0, Math.min(to, shownAt) - Math.max(from, at)));
    return token === "." ? [] : { ms: shownAt - at, pausedMs: overlaps.reduce((sum, ms) => sum + ms, 0) };
  });
}

/** The times when the origin was not flowing: from when a token was due until it came, if that was very late. */
function pausesOf({ sent, rate }) {
  const interval = 1000 / rate;
  const lateness = sent.slice(1).map(({ at }, before) => ({ from: sent[before].at + interval, to: at }));
  return lateness.filter(({ from, to }) => to - from > interval);
}
