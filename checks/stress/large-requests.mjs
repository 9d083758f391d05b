// The live heap while large requests wait for their first token, each kind in an isolate of its own.
import { setTimeout as sleep } from "node:timers/promises";
import { KEY } from "../../bench/client.mjs";
import { freePort } from "../../bench/free-port.mjs";
import { printTable } from "../../bench/report.mjs";
import { startWorkerd } from "../../bench/start-workerd.mjs";
import { importSource } from "../../scripts/import-source.mjs";
import { inspect } from "./inspect.mjs";
import { MODELS } from "./large-loads.mjs";
import { liveHeap } from "./memory.mjs";

const TARGET_MIB = 100;
/** Longer than the Worker waits before it compacts a request's text. */
const SETTLE_MS = 500;
const GIVE_UP_MS = 600_000;
/** How many requests are uploading at any moment. */
const AT_ONCE = 20;
/** The proxy's samples of the origin are shorter than this, and every load's requests are far longer. */
const SAMPLE_BYTES = 10_000;

const { startScriptedOrigin } = await importSource("src/cli/scripted/origin.ts");

/** An origin that reads each turn's request, and never answers it. It sends no headers, as when it queues. */
async function startSilentOrigin() {
  const origin = { waiting: 0, dropped: 0 };
  const intercept = (request, response) => {
    if (!request.url.endsWith("/completions") || Number(request.headers["content-length"]) < SAMPLE_BYTES) return false;
    request.resume().once("end", () => origin.waiting++);
    response.once("close", () => origin.dropped++);
    return true;
  };
  const models = Object.values(MODELS).map((id) => ({ id, max_model_len: 100_000_000 }));
  return Object.assign(origin, await startScriptedOrigin({ models, ownedBy: "vllm", intercept }));
}

/** Sends a load, until each request has reached the origin or been refused. Responses are added as they come. */
async function send({ path, count, body, choices = 1 }, url, origin, responses, failure) {
  const signal = AbortSignal.any([failure.signal, AbortSignal.timeout(GIVE_UP_MS)]);
  // On a busy machine, workerd may close a kept connection just as it is used again.
  const headers = { authorization: `Bearer ${KEY}`, connection: "close" };
  // The first requests would otherwise wait for the list of models while the others upload.
  await (await fetch(`${url}/v1/models`, { headers })).text();
  const settled = () => origin.waiting / choices + refusalsIn(responses).length;
  for (let sent = 1; sent <= count; sent++) {
    fetch(url + path, { method: "POST", headers, body: JSON.stringify(body(sent)), signal }).then(
      (response) => responses.push(response),
      (error) => failure.abort(error),
    );
    // The last go one at a time, since a refusal waits only a second for its upload, and a busy isolate may take longer.
    while (settled() < (sent < count - AT_ONCE ? sent - AT_ONCE : sent)) await sleep(5, undefined, { signal });
  }
}

function refusalsIn(responses) {
  return responses.filter(({ ok }) => !ok).map(({ status }) => status);
}

async function measure(load, script) {
  const origin = await startSilentOrigin();
  const inspectorPort = await freePort();
  const settings = { ORIGINS: origin.url, API_KEYS: KEY, FIRST_EVENT_TIMEOUT_SECONDS: "3600", ...load.settings };
  const failure = new AbortController();
  const log = (line) => line.includes('"event":"turn"') && failure.abort(new Error(`A turn ended: ${line}`));
  const worker = await startWorkerd({ script, settings, hasStorage: true, inspectorPort, log });
  const inspector = await inspect(inspectorPort);
  try {
    // Node closes the connection of a response that nothing refers to, which would end its turn.
    const responses = [];
    await send(load, worker.url, origin, responses, failure);
    await sleep(SETTLE_MS);
    const live = await liveHeap(inspector);
    return { live, refusals: refusalsIn(responses), dropped: origin.dropped };
  } finally {
    inspector.close();
    await Promise.all([worker.close(), origin.close()]);
  }
}

/** Measures the loads, prints them, and gives what did not hold. */
export async function checkLargeRequests(script, loads) {
  const breaches = [];
  const rows = [];
  for (const load of loads) {
    const { name, count, isTooMuch = false } = load;
    const { refusals, live, dropped } = await measure(load, script);
    console.log(`${name}: ${live.toFixed(0)} MiB, with ${refusals.length} refused and ${dropped} dropped.`);
    rows.push([name, count - refusals.length, refusals.length, live.toFixed(0)]);
    if (dropped) breaches.push(`${name}: ${dropped} turns ended before the heap was measured.`);
    if (live > TARGET_MIB) breaches.push(`${name}: the live heap is over ${TARGET_MIB} MiB.`);
    if (refusals.length > 0 !== isTooMuch) breaches.push(`${name}: ${refusals.length} were refused.`);
    if (refusals.some((status) => status !== 503)) breaches.push(`${name}: a refusal was not a 503.`);
  }
  printTable("Large requests that wait for a first token", ["load", "held", "refused", "live heap, MiB"], rows);
  return breaches;
}
