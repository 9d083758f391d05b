// Shows on real vLLM that the proxy harms no turn that the server alone gets right. See docs/evidence.md.
import { parseArgs } from "node:util";
import { buildProxy } from "../model/start-set-up.mjs";
import { ROOT } from "../vllm/install.mjs";
import { makeCase } from "./make-case.mjs";
import { aliasesOf, playFamily } from "./play-family.mjs";
import { describe, tableBy } from "./report.mjs";
import { FRONT_ENDS, flagsFor, PLAYED, VERSION } from "./servers.mjs";

const HELP = `Usage: npm run check:differential -- [flags]

  --front-end NAME   python, or rust, which needs no PyTorch (python)
  --family NAME      Repeat it for more: ${PLAYED.map(({ name }) => name).join(", ")} (all)
  --turns N          For each family (${FRONT_ENDS.python.turns} on python, ${FRONT_ENDS.rust.turns} on rust)
  --seed TEXT        Another seed gives other turns (1)
  --only TEXT        Play only the turns whose id, FAMILY/NUMBER/KIND, contains this
  --proxy DIR        Another checkout's folder, or a git revision (this checkout)
  --verbose          Also print the turns that the server alone gets wrong, and a table by kind`;

/** While one server starts or waits, another has work. */
const FAMILIES_AT_ONCE = 2;

const { values: options } = parseArgs({
  options: {
    "front-end": { type: "string", default: "python" },
    family: { type: "string", multiple: true },
    turns: { type: "string" },
    seed: { type: "string", default: "1" },
    only: { type: "string", default: "" },
    proxy: { type: "string" },
    verbose: { type: "boolean", default: false },
    help: { type: "boolean", default: false },
  },
});

function refuse(message) {
  console.error(`${message}\n\n${HELP}`);
  process.exit(2);
}

if (options.help) {
  console.log(HELP);
  process.exit(0);
}
if (!Object.hasOwn(FRONT_ENDS, options["front-end"])) refuse(`There is no front end "${options["front-end"]}".`);
const frontEnd = FRONT_ENDS[options["front-end"]];
const served = PLAYED.filter(({ name }) => !frontEnd.lacks.includes(name));
const unknown = options.family?.find((asked) => !served.some(({ name }) => name === asked));
if (unknown) refuse(`The ${options["front-end"]} front end is not played with a family "${unknown}".`);
const turns = Number(options.turns ?? frontEnd.turns);
if (!Number.isInteger(turns) || turns < 1) refuse("--turns needs a whole number above 0.");

const { seed } = options;
const plans = [];
for (const family of served.filter(({ name }) => options.family?.includes(name) ?? true)) {
  const all = Array.from({ length: turns }, (_, index) => makeCase(seed, family, index));
  const cases = all.filter(({ id }) => id.includes(options.only));
  if (cases.length) plans.push({ family, cases, flags: await flagsFor(frontEnd, family, aliasesOf(family)) });
}
if (!plans.length) refuse(`No turn's id contains "${options.only}".`);

const cli = await buildProxy(options.proxy ?? ROOT);
const command = [
  `npm run check:differential -- --front-end ${options["front-end"]} --seed ${seed} --turns ${turns}`,
  ...(options.proxy ? [`--proxy ${options.proxy}`] : []),
].join(" ");

const results = new Map(plans.map((plan) => [plan, []]));
// The lanes share one iterator, so each takes the next family as soon as it is free.
const waiting = plans.values();
async function runLane() {
  for (const plan of waiting) {
    console.error(`Playing ${plan.cases.length} turns of ${plan.family.name}`);
    for await (const result of playFamily(plan, { frontEnd, cli, seed })) {
      results.get(plan).push(result);
      if (result.isHarmed || (options.verbose && !result.isRightAlone)) console.log(`${describe(result, command)}\n`);
    }
  }
}
await Promise.all(Array.from({ length: FAMILIES_AT_ONCE }, runLane));

const all = [...results.values()].flat();
console.log(`vLLM ${VERSION}, ${options["front-end"]} front end, seed ${seed}, ${Math.round(process.uptime())} s`);
if (options.verbose) console.table(tableBy(all, ({ each }) => each.kind));
console.table(tableBy(all, ({ family }) => family.name));
process.exit(all.some(({ isHarmed }) => isHarmed) ? 1 : 0);
