// Shows up to which `stream_interval` vLLM's own parsers give the same turns as with none. No proxy runs.
//   node checks/vllm/run-intervals.mjs [--front-end python|rust] [--version X] [--family NAME]...
//     [--generated N] [--verbose]
// `--generated` adds the differential check's first N turns, but for the long ones.
// It starts one server at a time, and exits non-zero if a turn differs in more than white space.
import { parseArgs } from "node:util";
import { goOn } from "../differential/go-on.mjs";
import { makeCase } from "../differential/make-case.mjs";
import { FRONT_ENDS, VERSION } from "../differential/servers.mjs";
import { FAMILIES, servingFlags, writerOf } from "./families.mjs";
import { expectHonoured, INTERVALS, SWEEPS, sweepTurn } from "./interval-sweep.mjs";
import { ScriptedModel } from "./scripted-model.mjs";

/** In characters. A turn is played 23 times, and some parsers read a whole call again for each event. */
const LONGEST_GENERATED = 700;

const { values: options } = parseArgs({
  options: {
    "front-end": { type: "string", default: "python" },
    version: { type: "string", default: VERSION },
    family: { type: "string", multiple: true },
    generated: { type: "string", default: "0" },
    verbose: { type: "boolean", default: false },
  },
});
if (!Object.hasOwn(FRONT_ENDS, options["front-end"])) throw new Error("The front ends are python and rust.");
const frontEnd = FRONT_ENDS[options["front-end"]];
const served = Object.keys(FAMILIES).filter((name) => !frontEnd.lacks.includes(name));
const unknown = options.family?.find((name) => !served.includes(name));
if (unknown) throw new Error(`This front end has no family "${unknown}". It has ${served.join(", ")}.`);

const generated = Number(options.generated);
if (!Number.isInteger(generated) || generated < 0) throw new Error("--generated needs a whole number.");

function generatedSweeps(writer) {
  const cases = Array.from({ length: generated }, (_, index) => makeCase("1", writer, index))
    .filter(({ turn }) => writer.write(turn).length <= LONGEST_GENERATED)
    .map((each) => ({ ...each, write: (generation) => goOn(writer, each, generation) }));
  return {
    "generated, tools": cases.filter(({ request }) => request.tools),
    "generated, no tools": cases.filter(({ request }) => !request.tools),
  };
}

/** The largest interval below all of these differences. */
function sameUpTo(differences) {
  return INTERVALS.findLast((interval) => differences.every((each) => each.interval > interval)) ?? 1;
}

function printTurn(id, { fault, events, differences }) {
  if (options.verbose) console.log(`  ${id}: events ${events.join(" ")}`);
  if (fault && (options.verbose || differences.length)) console.log(`  ${id}: wrong with no interval: ${fault}`);
  for (const what of new Set(differences.map((each) => each.what))) {
    const alike = differences.filter((each) => each.what === what);
    const intervals = alike.map(({ interval }) => interval).join(", ");
    console.log(`${alike[0].isSpace ? "  white space:" : "DIFFERS"} ${id}, at ${intervals}: ${what}`);
  }
}

async function sweep(rig, id, cases) {
  const results = [];
  for (const each of cases) {
    const result = await sweepTurn(rig, each);
    if (!result) continue;
    results.push(result);
    printTurn(`${id}: ${each.id}`, result);
  }
  if (!results.length) return { turns: 0, prevented: cases.length };
  expectHonoured(results);
  const differences = results.flatMap((result) => result.differences);
  const losses = differences.filter(({ isSpace }) => !isSpace);
  const changed = results.filter((result) => result.differences.some(({ isSpace }) => !isSpace));
  if (losses.length) process.exitCode = 1;
  return {
    turns: results.length,
    prevented: cases.length - results.length,
    "right with none": results.filter(({ fault }) => !fault).length,
    differ: changed.length,
    "of those, right with none": changed.filter(({ fault }) => !fault).length,
    "exact up to": sameUpTo(differences),
    "but for white space": sameUpTo(losses),
  };
}

const rows = {};
const python = await frontEnd.install(options.version);
for (const family of options.family ?? served) {
  console.log(`vLLM ${options.version}, ${options["front-end"]} front end: ${family}`);
  const writer = { name: family, ...writerOf(FAMILIES[family]) };
  const model = new ScriptedModel(writer);
  const flags = await servingFlags(python, family, "both");
  const vllm = await frontEnd.start(options.version, await model.listen(), flags, `intervals-${family}`);
  try {
    for (const [kind, cases] of Object.entries({ ...SWEEPS, ...generatedSweeps(writer) })) {
      const id = `${family}, ${kind}`;
      if (cases.length) rows[id] = await sweep({ model, vllm, writer }, id, cases);
    }
  } finally {
    vllm.stop();
  }
}
console.table(rows);
