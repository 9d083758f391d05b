// Counts how often a real model leaves a loop, with and without the proxy's note. See docs/evidence.md.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { HISTORIES } from "./loop-histories.mjs";
import { NOTES, OPENER } from "./loop-wordings.mjs";
import { playHistory } from "./play-history.mjs";
import { prepareRun, RUN_OPTIONS } from "./prepare-run.mjs";
import { RealModel } from "./real-model.mjs";
import { formatLoops } from "./report-loops.mjs";
import { startSetUp } from "./start-set-up.mjs";

const RESCUE = "repeated_turns";
const PROXIES = { proxy: {}, "rescue-off": { RESCUES_OFF: RESCUE } };
/** Few enough that the sampler still holds a history when its next way is played. */
const LANES = 10;

const { values: options } = parseArgs({
  options: {
    ...RUN_OPTIONS,
    tuning: { type: "boolean", default: false },
    every: { type: "string", default: "1" },
    thinking: { type: "boolean", default: false },
  },
});

const group = options.tuning ? "tuning" : "held-out";
const histories = HISTORIES.filter((history) => history.group === group && history.id.includes(options.only)).filter(
  (_, at) => at % Number(options.every) === 0,
);
if (!histories.length) throw new Error(`--only and --every leave no ${group} history.`);

const candidates = Object.entries(NOTES).map(([name, notes]) => ({ name, arm: "rescue-off", notes }));
const ways = [
  { name: "no note", arm: "rescue-off" },
  ...(options.tuning ? candidates : [{ name: "the proxy's note", arm: "proxy" }]),
  // An opener would take the place of the thought.
  ...(options.thinking ? [] : [{ name: "an opener", arm: "rescue-off", opener: OPENER }]),
];

const { folder, cli, memory, sampler, vocabulary } = await prepareRun(options);
const model = new RealModel({ memory, sampler, vocabulary });
const setUp = await startSetUp("both-parsers", { model, cli, reasoningBudget: "75%", folder, proxies: PROXIES });
const results = [];

async function play(history, { name, arm, ...way }) {
  const player = { setUp, arm, vocabulary };
  const { result, transcript } = await playHistory(player, history, { ...way, isThinking: options.thinking });
  const file = join(folder, setUp.name, `${history.id}.${name.replace(/\W+/g, "-")}.json`);
  writeFileSync(file, JSON.stringify({ ...result, transcript }, null, 2));
  // A turn that ends in an error has no report.
  if (result.fault !== "error" && Boolean(result.repairs?.includes(RESCUE)) !== (arm === "proxy")) {
    throw new Error(`${RESCUE} must be named when it is on, and only then. See ${file}`);
  }
  results.push({ way: name, ...result });
  const progress = `${results.length}/${histories.length * ways.length}, ${sampler?.sampled ?? 0} new tokens`;
  console.error(`${progress}: ${history.id}, ${name}: ${result.outcome}`);
}

const waiting = histories.values();
async function runLane() {
  for (const history of waiting) for (const way of ways) await play(history, way);
}
await Promise.all(Array.from({ length: LANES }, runLane));

const lines = results.map((result) => `${JSON.stringify(result)}\n`).sort();
writeFileSync(join(folder, "results.jsonl"), lines.join(""));
const names = ways.map(({ name }) => name);
console.log(formatLoops(results, names));
process.exit(0);
