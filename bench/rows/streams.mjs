import { setTimeout as sleep } from "node:timers/promises";
import { starvedMs } from "../process-stats.mjs";
import { against, printTable } from "../report.mjs";
import { interleave, median, percentile, sideBySide } from "../rounds.mjs";
import { checked, perform, withCpu } from "../stage.mjs";
import { answerOf, toolsOf } from "../workload.mjs";

const TOKENS = 500;
/** An agent's request always declares tools, and the proxy then watches every token for a call. */
const TOOLS = toolsOf(10);
const BUSY = { streams: 40, rate: 200, tokens: TOKENS };
const SINGLE = { streams: 1, rate: 30, tokens: TOKENS };
const WARM_UP = { streams: 40, rate: 2000, tokens: TOKENS };
/** The proxy chooses its interval from the pace that it has seen. A reply of this length shows it a new one. */
const PACE_TOKENS = 128;
const MAX_DELAY_MS = 60;
/** Past this share of its time spent waiting for a core, a proxy's delay is mostly the machine's. */
const MAX_STARVED = 0.2;

const whole = (arm) => ({ ...arm, isWhole: true });
const ignored = (arm) => ({ ...arm, isIntervalIgnored: true });

/** CPU per token and each token's delay, with 40 streams at 200 tokens/s. */
export async function busy({ passthrough, asking, portkey, ours }, rounds) {
  const [wholes, ignoreds] = [ours.map(whole), ours.map(ignored)];
  await interleave([passthrough, asking, portkey, ...ours, ...wholes, ...ignoreds], 1, (arm) => measure(arm, WARM_UP));
  const peers = [passthrough, await askingAsOurs(asking, ours, BUSY), portkey];
  const figures = await interleave([...peers, ...ours, ...wholes, ...ignoreds], rounds, (arm) => measure(arm, BUSY));

  const print = (title, arms, limits) => printStreams(title, arms, figures, { passthrough, portkey }, limits);
  print(`${titleOf(BUSY)}. Of the peers, only "asking" sends stream_interval`, peers, {});
  print("The proxy, streamed", ours, { passthrough: 1, portkey: 0.4, delay: MAX_DELAY_MS });
  print("Not streamed, beside the streaming peers", wholes, { passthrough: 0.5 });
  print("Streamed from an origin that ignores stream_interval", ignoreds, { passthrough: 1.7, delay: MAX_DELAY_MS });
}

/** The same with one stream at 30 tokens/s. */
export async function single({ passthrough, asking, portkey, ours }, rounds) {
  await interleave([passthrough, asking, portkey, ...ours], 1, (arm) => measure(arm, WARM_UP));
  const peers = [passthrough, await askingAsOurs(asking, ours, SINGLE), portkey];
  const arms = [...peers, ...ours];
  // Each arm's tokens come at a moment of their own.
  const measureApart = (arm, at) => sleep((at * 1000) / SINGLE.rate / arms.length).then(() => measure(arm, SINGLE));
  const figures = await sideBySide(arms, rounds, measureApart);

  const print = (title, arms, limits) => printStreams(title, arms, figures, { passthrough, portkey }, limits);
  print(titleOf(SINGLE), peers, {});
  print("The proxy", ours, { passthrough: 2.5, delay: MAX_DELAY_MS });
}

/** Shows the proxies a load's pace, and gives the peer whose client asks for the interval that they then choose. */
async function askingAsOurs(asking, ours, { rate }) {
  const play = (arm, tokens) => perform(arm, { reply: answerOf(tokens), rate });
  await Promise.all(ours.map((arm) => play(arm, PACE_TOKENS)));
  const [{ interval }] = (await play(ours[0], 2)).asks;
  return { ...asking, fields: { stream_interval: interval } };
}

function titleOf({ streams, tokens, rate }) {
  return `${streams} × ${tokens} tokens at ${rate} tokens/s, with ${TOOLS.length} tools declared`;
}

function printStreams(title, arms, figures, peers, limits) {
  const rows = arms.map((arm) => {
    const { interval, cpu, delay, firstDelay } = figures.get(arm);
    const ratios = Object.entries(peers).map(([name, peer]) => against(limits[name], cpu / figures.get(peer).cpu));
    const delays = arm.isWhole ? [] : [delay, firstDelay].map((ms) => against(limits.delay, ms, " ms", 0));
    return [arm.name, interval, cpu.toFixed(1), ...ratios, ...delays];
  });
  const head = ["", "tokens/event", "CPU, µs/token", "of passthrough", "of Portkey", "p99 delay", "of a first token"];
  printTable(title, head, rows);
  const starved = Math.max(...arms.map((arm) => figures.get(arm).starved));
  if (starved <= MAX_STARVED) return;
  console.log(`A proxy waited for a core ${Math.round(100 * starved)}% of the time. Measure again on an idle machine.`);
}

/** The CPU is all that the requests cost, their set-up, log and storage included. */
export async function measure(arm, { streams, rate, tokens }) {
  const replies = Array.from({ length: streams }, (_, seed) => answerOf(tokens, 2 * seed));
  // Clients do not all ask in the same instant.
  const stream = (reply, at) => sleep(3 * at).then(() => perform(arm, { reply, rate, tools: TOOLS }));
  const starvedBefore = starvedMs(arm.pid);
  const { result: takes, cpuMs } = await withCpu(arm, () => Promise.all(replies.map(stream)));
  const figures = {
    starved: (starvedMs(arm.pid) - starvedBefore) / ((1000 * tokens) / rate),
    interval: median(takes.map(({ asks }) => asks[0].interval)),
    cpu: (1000 * cpuMs) / (streams * tokens),
  };
  const turns = takes.map(checked);
  if (arm.isWhole) return figures;
  const delays = takes.map((take, at) => delaysOf(take, turns[at]));
  const firsts = delays.map(([first]) => first);
  return { ...figures, delay: percentile(delays.flat(), 0.99), firstDelay: percentile(firsts, 0.99) };
}

/** For each token that the client is shown, the time from its sampling to the read that brought it. */
function delaysOf({ sampled }, { progress }) {
  let length = 0;
  let chunk = 0;
  return sampled.map(({ token, at }) => {
    length += token.length;
    while (progress[chunk].shown < length) chunk++;
    return progress[chunk].at - at;
  });
}
