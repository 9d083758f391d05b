import { setTimeout as sleep } from "node:timers/promises";
import { starvedMs } from "../process-stats.mjs";
import { against, printTable } from "../report.mjs";
import { interleave, median, percentile, sideBySide } from "../rounds.mjs";
import { checked, perform, prepare, send, withCpu } from "../stage.mjs";
import { answerOf, fileCallOf, historyOf, toolsOf } from "../workload.mjs";

/** An agent's request always declares tools, and the proxy then watches every token for a call. */
const TOOLS = toolsOf(10);
const AGENT = { streams: 40, rate: 200, exchanges: 22, replyOf: (seed) => answerOf(300, 2 * seed) };
const FILE = { ...AGENT, replyOf: (seed) => fileCallOf(6000, seed) };
const SINGLE = { streams: 1, rate: 30, exchanges: 0, replyOf: () => answerOf(500) };
const WARM_UP = { ...AGENT, rate: 2000 };
const WARM_UP_ROUNDS = 4;
/** The proxy chooses its interval from the pace that it has seen. A reply of this length shows it a new one. */
const PACE_TOKENS = 80;
const TARGETS = { cpu: 0.5, firstDelay: 20, delay: 100 };
/** Past this share of its time spent waiting for a core, a proxy's delay is mostly the machine's. */
const MAX_STARVED = 0.2;

/** The headline: 40 agents at once, each with 225 KB of its own history, and 300 tokens of reply. */
export const agent = (arms, rounds) =>
  compare("An agent's turn", AGENT, { ...arms, ours: [...arms.ours, arms.onRust] }, rounds);

/** The same, where the reply is one call that writes a file. */
export const file = (arms, rounds) => compare("One call with a 6 KB file", FILE, arms, rounds);

/** The agent's turn where no one watches it, and where the origin sends each token by itself. */
export function unusual(arms, rounds) {
  const ours = arms.ours.flatMap((arm) => [
    { ...arm, name: `${arm.name}, not streamed`, isWhole: true },
    { ...arm, name: `${arm.name}, interval ignored`, isIntervalIgnored: true },
  ]);
  return compare("An agent's turn", AGENT, { ...arms, ours }, rounds, {});
}

/** One slow stream for a small request. */
export async function single({ router, passthrough, ours }, rounds) {
  await interleave([router, passthrough, ...ours], 1, (arm) => measure(arm, WARM_UP));
  await pacedInterval(ours, SINGLE);
  const arms = [router, passthrough, ...ours];
  // Each arm's tokens come at a moment of their own.
  const measureApart = (arm, at) => sleep((at * 1000) / SINGLE.rate / arms.length).then(() => measure(arm, SINGLE));
  print("One stream of 500 tokens, at 30 tokens/s", await sideBySide(arms, rounds, measureApart), router, ours, {});
}

async function compare(title, load, { router, passthrough, bare, ours }, rounds, targets = TARGETS) {
  await interleave([router, passthrough, bare, ...ours], WARM_UP_ROUNDS, (arm) => measure(arm, WARM_UP));
  const fields = { stream_interval: await pacedInterval(ours, load) };
  const asking = (targets === TARGETS ? [router, passthrough, bare] : []).map((peer) => ({
    ...peer,
    name: `${peer.name}, client asks`,
    fields,
  }));
  // A round takes longer than a proxy remembers a pace, which steady traffic would keep fresh.
  const measurePaced = async (arm) => {
    if (ours.includes(arm)) await pacedInterval([arm], load);
    return measure(arm, load);
  };
  const figures = await interleave([router, ...asking, ...ours], rounds, measurePaced);
  print(`${title}, ${load.streams} at once, at ${load.rate} tokens/s`, figures, router, ours, targets);
}

/** Shows the proxies a load's pace, and gives the longest interval that they then choose. */
async function pacedInterval(ours, { rate }) {
  const play = (tokens) =>
    Promise.all(ours.map((arm) => perform(arm, { reply: answerOf(tokens), rate, tools: TOOLS })));
  await play(PACE_TOKENS);
  return Math.max(...(await play(2)).flatMap(({ arm, asks }) => (arm.isWhole ? [] : asks[0].interval)));
}

function print(title, figures, router, ours, targets) {
  const rows = [...figures].map(([arm, { kilobytes, interval, cpu, delay, firstDelay }]) => {
    const limits = ours.includes(arm) ? targets : {};
    const delays = arm.isWhole
      ? []
      : [against(limits.firstDelay, firstDelay, "", 0), against(limits.delay, delay, "", 0)];
    return [
      arm.name,
      kilobytes.toFixed(0),
      interval,
      cpu.toFixed(1),
      against(limits.cpu, cpu / figures.get(router).cpu),
      ...delays,
    ];
  });
  printTable(title, ["", "KB", "tokens/event", "CPU, ms", "of the router", "first token, p99 ms", "later ones"], rows);
  const starved = Math.max(...[...figures.values()].map(({ starved }) => starved));
  if (starved > MAX_STARVED) console.log(`A proxy waited for a core ${Math.round(100 * starved)}% of the time.`);
}

const histories = new Map();
let roundsSoFar = 0;

/** Each agent has a history of its own. As from one step to the next, all but its last exchange has been sent before. */
function historyFor(agent, exchanges) {
  if (!exchanges) return [];
  if (!histories.has(agent)) histories.set(agent, historyOf(exchanges - 1, 100 * agent));
  return [...histories.get(agent), ...historyOf(1, 10_000 + 100 * roundsSoFar + agent)];
}

/** The CPU is all that a turn costs: its set-up, log, totals and storage included. */
export async function measure(arm, { streams, rate, exchanges, replyOf }) {
  roundsSoFar++;
  const requests = Array.from({ length: streams }, (_, at) =>
    prepare(arm, { reply: replyOf(at), rate, tools: TOOLS, history: historyFor(at, exchanges) }),
  );
  // Clients do not all ask in the same instant.
  const stream = (request, at) => sleep(3 * at).then(() => send(request));
  const [starvedBefore, began] = [starvedMs(arm.pid), performance.now()];
  const { result: takes, cpuMs } = await withCpu(arm, () => Promise.all(requests.map(stream)));
  const figures = {
    kilobytes: takes[0].bodyLength / 1000,
    starved: (starvedMs(arm.pid) - starvedBefore) / (performance.now() - began),
    interval: median(takes.map(({ asks }) => asks[0].interval)),
    cpu: cpuMs / streams,
  };
  const turns = takes.map(checked);
  if (arm.isWhole) return figures;
  const delays = takes.map((take, at) => delaysOf(take, turns[at]));
  const [firsts, later] = [delays.map(([first]) => first), delays.flatMap((each) => each.slice(1))];
  return { ...figures, delay: percentile(later, 0.99), firstDelay: percentile(firsts, 0.99) };
}

/** For each token of reasoning or text, the time from its sampling to the read that brought it. */
function delaysOf({ sampled, reply }, { progress }) {
  let length = 0;
  let chunk = 0;
  return sampled.slice(0, reply.reasoning.length + reply.text.length).map(({ token, at }) => {
    length += token.length;
    while (progress[chunk].shown < length) chunk++;
    return progress[chunk].at - at;
  });
}
