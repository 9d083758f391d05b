// Measures `serve` beside a Worker that only passes bytes on, and beside vLLM's router. Linux only.
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { printMachine } from "./report.mjs";
import { bundle } from "./rows/bundle.mjs";
import { families } from "./rows/families.mjs";
import { firstToken } from "./rows/first-token.mjs";
import { growth } from "./rows/growth.mjs";
import { largeRequest } from "./rows/large-request.mjs";
import { roundTrips } from "./rows/round-trips.mjs";
import { smallRequest } from "./rows/small-request.mjs";
import { agent, file, single, unusual } from "./rows/streams.mjs";
import { features, stores } from "./rows/wide.mjs";
import { startArms, warmUp } from "./start-arms.mjs";

const ROWS = {
  agent,
  file,
  unusual,
  single,
  "small-request": smallRequest,
  "first-token": firstToken,
  "round-trips": roundTrips,
  "large-request": largeRequest,
  growth,
  features,
  stores,
  families,
  bundle,
};

const USAGE = `Usage: npm run bench -- [--only ROW]… [--rounds N] [--dist DIR]

  --only ROW    One of: ${Object.keys(ROWS).join(", ")}.
  --rounds N    Each figure is the median of N rounds, after a warm-up. The default is 3.
  --dist DIR    Measure another checkout's build than dist/.`;

function readFlags() {
  const options = {
    only: { type: "string", multiple: true, default: Object.keys(ROWS) },
    rounds: { type: "string", default: "3" },
    dist: { type: "string", default: fileURLToPath(new URL("../dist", import.meta.url)) },
  };
  try {
    const { only, rounds, dist } = parseArgs({ options }).values;
    const unknown = only.find((name) => !Object.hasOwn(ROWS, name));
    if (unknown !== undefined) throw new Error(`There is no row named "${unknown}".`);
    if (!/^[1-9]\d*$/.test(rounds)) throw new Error("--rounds must be a whole number, 1 or more.");
    return { only, rounds: Number(rounds), dist: resolve(dist) };
  } catch (error) {
    console.error(`${error.message}\n\n${USAGE}`);
    process.exit(2);
  }
}

const { only, rounds, dist } = readFlags();
printMachine();
console.log(`Medians of ${rounds} interleaved rounds, against a scripted origin on loopback.`);
// These start servers of their own.
const isApart = (name) => ["round-trips", "features", "stores", "bundle"].includes(name);
const arms = only.every(isApart) ? { dist, all: [], close() {} } : await startArms(dist);
try {
  await warmUp(arms.all);
  for (const name of only) {
    await ROWS[name](arms, rounds);
    console.log(`${Math.round(process.uptime())} s so far.`);
  }
} finally {
  await arms.close();
}
