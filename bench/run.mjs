// Measures the built Worker beside a Worker that only passes bytes on, and beside Portkey's gateway. Linux only.
import { parseArgs } from "node:util";
import { printMachine } from "./report.mjs";
import { firstToken } from "./rows/first-token.mjs";
import { growth } from "./rows/growth.mjs";
import { largeRequest } from "./rows/large-request.mjs";
import { busy, single } from "./rows/streams.mjs";
import { startArms, warmUp } from "./start-arms.mjs";
import { BUNDLE } from "./start-workerd.mjs";

const ROWS = { busy, single, "first-token": firstToken, "large-request": largeRequest, growth };

const USAGE = `Usage: npm run bench -- [--only ROW]… [--rounds N] [--bundle FILE] [--routed]

  --only ROW      One of: ${Object.keys(ROWS).join(", ")}. The first two also measure each token's delay.
  --rounds N      Each figure is the median of N rounds, after a warm-up. The default is 5.
  --bundle FILE   Measure another build than dist/worker.js.
  --routed        Reach each Worker through Miniflare's routing Worker, as \`npm start\` does.`;

function readFlags() {
  const options = {
    only: { type: "string", multiple: true, default: Object.keys(ROWS) },
    rounds: { type: "string", default: "5" },
    bundle: { type: "string" },
    routed: { type: "boolean" },
  };
  try {
    const { only, rounds, bundle = BUNDLE, routed } = parseArgs({ options }).values;
    const unknown = only.find((name) => !Object.hasOwn(ROWS, name));
    if (unknown !== undefined) throw new Error(`There is no row named "${unknown}".`);
    if (!/^[1-9]\d*$/.test(rounds)) throw new Error("--rounds must be a whole number, 1 or more.");
    return { only, rounds: Number(rounds), bundle, routed };
  } catch (error) {
    console.error(`${error.message}\n\n${USAGE}`);
    process.exit(2);
  }
}

const { only, rounds, bundle, routed } = readFlags();
printMachine();
console.log(`Medians of ${rounds} interleaved rounds, against a scripted origin on loopback.`);
const arms = await startArms(bundle, routed);
try {
  await warmUp(arms);
  for (const name of only) await ROWS[name](arms, rounds);
} finally {
  await arms.close();
}
