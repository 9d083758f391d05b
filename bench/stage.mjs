// The origin and the client of the benchmark. They share this process, and so a clock, and neither is ever measured.
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { flawIn, post, readTurn } from "./client.mjs";
import { cpuMs } from "./process-stats.mjs";
import { chatSteps, harmonySteps, withEvents } from "./vllm-events.mjs";

/** With no rate, events go out as fast as they are taken, this many to a write. */
const EVENTS_PER_BURST = 50;
/** Long enough for what a proxy does after its last byte, such as logging, to be counted. */
const SETTLE_MS = 40;
const TIME_LIMIT_MS = 60_000;

const takes = new Map();
let takesSoFar = 0;

/** The origin's side: streams the take that a request names, and notes when each token went out. */
export async function generate(ask, response) {
  const take = takes.get(/Take \d+\./.exec(ask.raw)[0]);
  take.asks.push({ length: ask.raw.length, receivedAt: ask.receivedAt });
  const events = withEvents(ask.body.messages ? chatSteps(take.reply) : harmonySteps(take.reply), ask);
  await (take.rate ? sendPaced(events, take, response) : sendBursts(events, response));
}

async function sendPaced(events, { rate, sent }, response) {
  const start = performance.now();
  for (const { at, data, token } of events) {
    const wait = start + ((at + 1) * 1000) / rate - performance.now();
    if (wait > 0) await sleep(wait);
    if (token) sent.push({ token, at: performance.now() });
    response.write(data);
  }
  response.end();
}

async function sendBursts(events, response) {
  let burst = "";
  for (const { at, data } of events) {
    burst += data;
    if ((at + 1) % EVENTS_PER_BURST) continue;
    if (!response.write(burst)) await once(response, "drain");
    burst = "";
  }
  response.end(burst);
}

/** The client's side: one turn through an arm. The reply is only recorded here, to keep this process's load low. */
export async function perform(arm, { reply, rate, history = [], tools }) {
  const question = `Take ${++takesSoFar}.`;
  const body = JSON.stringify(arm.api.body({ model: arm.model, history, question, tools }));
  const take = { arm, reply, rate, bodyLength: body.length, asks: [], sent: [], chunks: [] };
  takes.set(question, take);
  const options = { headers: arm.headers, signal: AbortSignal.timeout(TIME_LIMIT_MS) };
  take.askedAt = performance.now();
  const response = await post(arm.url + arm.api.path, body, options);
  response.on("data", (text) => take.chunks.push({ text, at: performance.now() }));
  await once(response, "end");
  takes.delete(question);
  if (response.statusCode === 200) return take;
  throw new Error(`${arm.name} answered HTTP ${response.statusCode}: ${take.chunks[0]?.text}`);
}

/** Reads a take's reply. A wrong one ends the benchmark, since its speed would mean nothing. */
export function checked(take) {
  const turn = readTurn(take.arm.api, take.chunks);
  const flaw = take.asks.length === 1 ? flawIn(turn, take.reply) : `it took ${take.asks.length} generations`;
  if (flaw) throw new Error(`A reply through ${take.arm.name} is wrong: ${flaw}.`);
  return turn;
}

/** Does some work, and gives its result with the CPU time that an arm's process spent meanwhile. */
export async function withCpu(arm, work) {
  const before = cpuMs(arm.pid);
  const result = await work();
  await sleep(SETTLE_MS);
  return { result, cpuMs: cpuMs(arm.pid) - before };
}

/** Performs one scene so many times, one after another. */
export async function repeat(times, arm, scene) {
  const done = [];
  while (done.length < times) done.push(await perform(arm, scene));
  return done;
}
