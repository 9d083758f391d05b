// Checks the proxy on real vLLM servers, and scores vLLM's own chat route beside it. See docs/evidence.md.
//   node checks/vllm/run.mjs [--version X]... [--part NAME]... [--only PART_OF_AN_ID] [--proxy DIR] [--verbose]
// Each part starts one server.
import { parseArgs } from "node:util";
import { buildProxy } from "../model/start-set-up.mjs";
import { CASE_PARTS } from "./case-parts.mjs";
import { ROOT } from "./install.mjs";
import { startRig, VERSIONS } from "./start-rig.mjs";
import { TURN_PARTS } from "./turn-parts.mjs";

/**
 * A part has `flags(version)` for its server, a `writer` unless its model is gpt-oss, perhaps an `env` for the proxy,
 * and `run`, which gives scores by name.
 */
const PARTS = { ...CASE_PARTS, ...TURN_PARTS };

const { values: options } = parseArgs({
  options: {
    version: { type: "string", multiple: true, default: VERSIONS },
    part: { type: "string", multiple: true, default: Object.keys(PARTS) },
    only: { type: "string", default: "" },
    proxy: { type: "string", default: ROOT },
    verbose: { type: "boolean", default: false },
  },
});
const unknown = options.part.find((name) => !Object.hasOwn(PARTS, name));
if (unknown) throw new Error(`There is no part "${unknown}". The parts are ${Object.keys(PARTS).join(", ")}.`);

const cli = await buildProxy(options.proxy);

function describe({ right, prevented, total }) {
  return prevented ? `${right}/${total}, ${prevented} prevented` : `${right}/${total}`;
}

/** Plays one part on one release, prints its table, and returns the proxy's scores. */
async function check(version, name) {
  const { flags, env, writer, run } = PARTS[name];
  console.log(`\nvLLM ${version}: ${name}`);
  const rig = await startRig(version, await flags(version), { name, env, cli, writer });
  const scores = await run(rig, options).finally(rig.stop);
  console.table(Object.fromEntries(Object.entries(scores).map(([row, score]) => [row, { right: describe(score) }])));
  return Object.values(scores).filter(({ isAlone }) => !isAlone);
}

const scores = [];
for (const version of options.version) {
  const isOld = VERSIONS.indexOf(version) > 0;
  for (const name of options.part.filter((each) => !(isOld && PARTS[each].needsNewest))) {
    scores.push(...(await check(version, name)));
  }
}
if (!scores.length) throw new Error("No case was chosen by those options.");
process.exit(scores.every(({ right, prevented = 0, total }) => right + prevented === total) ? 0 : 1);
