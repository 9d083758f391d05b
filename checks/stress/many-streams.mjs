// Rounds of 500 concurrent streams, with slow readers, clients that leave and origins that die.
import { KEY } from "../../bench/client.mjs";
import { freePort } from "../../bench/free-port.mjs";
import { rssBytes } from "../../bench/process-stats.mjs";
import { printTable } from "../../bench/report.mjs";
import { startWorkerd } from "../../bench/start-workerd.mjs";
import { inspect } from "./inspect.mjs";
import { liveHeap, peakHeap } from "./memory.mjs";
import { planTurns } from "./plan-turns.mjs";
import { runRound } from "./run-round.mjs";
import { startFailingOrigins } from "./start-failing-origins.mjs";

const CONCURRENT = 500;
const ISOLATE_LIMIT_MIB = 128;
/** Compiled code and the allocator's pools grow at first. After that, a leak of 1 KiB a turn is over the allowance. */
export const WARM_UP_ROUNDS = 3;
const HEAP_ALLOWANCE_MIB = 2;
const RSS_ALLOWANCE = 1.25;

/** Runs the rounds in one isolate, prints them, and gives what did not hold. */
export async function checkManyStreams(bundle, rounds) {
  const turns = new Map();
  const breaches = [];
  const figures = [];
  const origins = await startFailingOrigins(turns);
  const inspectorPort = await freePort();
  const settings = { ORIGINS: origins.urls.join(), API_KEYS: KEY, STALL_TIMEOUT_SECONDS: "5" };
  const worker = await startWorkerd({ script: bundle, settings, hasStorage: true, inspectorPort, log });
  const inspector = await inspect(inspectorPort);

  function log(line) {
    if (/"event":"(bug|storage_failure)"|"stack":|Uncaught/.test(line)) breaches.push(`The Worker logged: ${line}`);
  }

  async function measureRound(round) {
    const planned = planTurns(round);
    for (const turn of planned) turns.set(turn.question, turn);
    const playing = runRound(worker.url, origins, planned);
    const [result, peak] = await Promise.all([playing, peakHeap(inspector, playing)]);
    breaches.push(...result.breaches);
    if (result.counts.concurrent < CONCURRENT)
      breaches.push(`Round ${round} never had ${CONCURRENT} streams open at once.`);
    if (!result.counts.cut) breaches.push(`The crash of round ${round} cut no stream, and so proved nothing.`);
    return { round, ...result.counts, peak, live: await liveHeap(inspector), rss: rssBytes(worker.pid) / 2 ** 20 };
  }

  function judgeMemory() {
    const [warm, last] = [figures[WARM_UP_ROUNDS - 1], figures.at(-1)];
    const peak = Math.max(...figures.map((figure) => figure.peak));
    console.log(`Peak heap, garbage included: ${peak.toFixed(0)} MiB, of an isolate's ${ISOLATE_LIMIT_MIB}.`);
    if (last.live > warm.live + HEAP_ALLOWANCE_MIB) breaches.push(`The live heap grew after round ${warm.round}.`);
    if (last.rss > warm.rss * RSS_ALLOWANCE) breaches.push(`The process's RSS grew after round ${warm.round}.`);
  }

  try {
    for (let round = 1; round <= rounds; round++) {
      figures.push(await measureRound(round));
      console.log(`Round ${round} of ${rounds}: ${breaches.length} breaches so far.`);
    }
  } finally {
    inspector.close();
    origins.close();
    await worker.close();
  }

  printTable(
    "How turns ended, and memory in MiB",
    [
      "round",
      "at once",
      "exact",
      "of them resumed",
      "clear error",
      "left",
      "cut by crash",
      "peak heap",
      "live heap",
      "RSS",
    ],
    figures.map((figure) => Object.values(figure).map((value) => Number(value.toFixed(1)))),
  );
  judgeMemory();
  return breaches;
}
