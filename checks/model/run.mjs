// Measures a real thinking model behind real vLLM, with and without the proxy. See docs/evidence.md.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { HERE } from "./install.mjs";
import { playTask } from "./play-task.mjs";
import { prepareRun, RUN_OPTIONS } from "./prepare-run.mjs";
import { RealModel } from "./real-model.mjs";
import { formatReport } from "./report.mjs";
import { SET_UPS, startSetUp } from "./start-set-up.mjs";
import { FAMILIES, MAX_TOKENS } from "./tasks.mjs";

/** Whichever side can enforce a reasoning budget gets this one, unless the task has its own. */
const REASONING_BUDGET = MAX_TOKENS * 0.75;
const LANES = 20;
const BASELINE = join(HERE, "baseline.jsonl");

const { values: options } = parseArgs({
  options: {
    ...RUN_OPTIONS,
    "set-up": { type: "string", multiple: true, default: Object.keys(SET_UPS) },
    "reasoning-budget": { type: "string", default: "75%" },
  },
});

const unknown = options["set-up"].find((name) => !SET_UPS[name]);
if (unknown) throw new Error(`"${unknown}" is none of the set-ups: ${Object.keys(SET_UPS).join(", ")}.`);
const families = FAMILIES.map((tasks) => tasks.filter(({ id }) => id.includes(options.only)))
  .filter((tasks) => tasks.length)
  // The longest start first, so that few tokens are sampled in a batch that is nearly empty.
  .sort((a, b) => Number("start" in b[0]) - Number("start" in a[0]) || b.length - a.length);
if (!families.length) throw new Error(`No task's id contains "${options.only}".`);

const { folder, cli, memory, sampler, vocabulary } = await prepareRun(options);
const total = families.flat().length * options["set-up"].length * 2;
const results = [];
/** For each set-up, what the proxy asked of the server beside its turns' generations. */
const asides = {};

async function play(setUp, arm, task) {
  const hasBudget = arm === "origin" && SET_UPS[setUp.name].includes("--reasoning-parser");
  const fields = hasBudget ? { thinking_token_budget: REASONING_BUDGET } : {};
  const { result, transcript } = await playTask({ setUp, arm, fields, vocabulary }, task);
  results.push(result);
  console.error(`${results.length}/${total}, ${sampler?.sampled ?? 0} new tokens: ${setUp.name}, ${arm}, ${task.id}`);
  if (task.group === "held-out") return;
  const file = join(folder, setUp.name, `${task.id.replace("/", ".")}.${arm}.json`);
  writeFileSync(file, JSON.stringify({ ...result, transcript }, null, 2));
}

async function playAll(setUp) {
  // The lanes share one iterator, so each takes the next family as soon as it is free.
  const waiting = families.values();
  async function runLane() {
    for (const tasks of waiting)
      for (const task of tasks) for (const arm of ["origin", "proxy"]) await play(setUp, arm, task);
  }
  await Promise.all(Array.from({ length: LANES }, runLane));
  setUp.stop();
  const tokenizeCalls = setUp.relay.exchanges.filter(({ path }) => path === "/tokenize").length;
  asides[setUp.name] = { samples: setUp.model.samples, tokenizeCalls };
}

const playing = [];
for (const name of options["set-up"]) {
  const model = new RealModel({ memory, sampler, vocabulary });
  const reasoningBudget = Number(options["reasoning-budget"]) || options["reasoning-budget"];
  playing.push(playAll(await startSetUp(name, { model, cli, reasoningBudget, folder })));
}
await Promise.all(playing);

const lines = results.map((result) => `${JSON.stringify(result)}\n`).sort();
writeFileSync(join(folder, "results.jsonl"), lines.join(""));
const baseline = readFileSync(BASELINE, "utf8").split("\n").filter(Boolean);
console.log(
  formatReport(
    results,
    baseline.map((line) => JSON.parse(line)),
    asides,
  ),
);
process.exit(0);
