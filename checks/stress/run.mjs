// Loads one isolate with large requests, and then with many streams. Linux only.
//   --only streams     just the streams
//   --only PATTERN     just the large loads whose names match
import { parseArgs } from "node:util";
import { printMachine } from "../../bench/report.mjs";
import { BUNDLE } from "../../bench/start-workerd.mjs";
import { LOADS } from "./large-loads.mjs";
import { checkLargeRequests } from "./large-requests.mjs";
import { checkManyStreams, WARM_UP_ROUNDS } from "./many-streams.mjs";

const options = { rounds: { type: "string", default: "10" }, bundle: { type: "string" }, only: { type: "string" } };
const { rounds, bundle = BUNDLE, only = "" } = parseArgs({ options }).values;
if (!(Number(rounds) > WARM_UP_ROUNDS)) {
  console.error(`--rounds must be more than ${WARM_UP_ROUNDS}, which only warm up.`);
  process.exit(2);
}
const names = new RegExp(only, "i");
const loads = LOADS.filter(({ name }) => names.test(name));
if (!loads.length && !names.test("streams")) {
  console.error(`--only must match one of:\nstreams\n${LOADS.map(({ name }) => name).join("\n")}`);
  process.exit(2);
}

printMachine();
const breaches = [
  ...(loads.length ? await checkLargeRequests(bundle, loads) : []),
  ...(names.test("streams") ? await checkManyStreams(bundle, Number(rounds)) : []),
];
for (const breach of breaches.slice(0, 30)) console.error(breach);
console.log(breaches.length ? `Failed, with ${breaches.length} breaches.` : "Passed.");
process.exitCode = breaches.length ? 1 : 0;
