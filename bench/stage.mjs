// The origin and the client of the benchmark. They share this process, and so a clock, and neither is ever measured.
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { flawIn, post, readTurn, readWholeTurn } from "./client.mjs";
import { cpuMs } from "./process-stats.mjs";
import { chatSteps, harmonySteps, thinkSteps, unparsedSteps, withEvents } from "./vllm-events.mjs";

/** With no rate, events go out as fast as they are taken, this many to a write. */
const EVENTS_PER_BURST = 50;
/** Long enough for what a proxy does after its last byte, such as logging, to be counted. */
const SETTLE_MS = 40;
const TIME_LIMIT_MS = 60_000;

const takes = new Map();
let takesSoFar = 0;

function takeOf(ask) {
  const text = Array.isArray(ask.body.prompt) ? ask.prompt : ask.raw;
  return takes.get(/Take \d+\./.exec(text.slice(text.lastIndexOf("Take ")))[0]);
}

/** What the origin answers a request that is not streamed, as only a peer passes one on. */
export function whole(ask) {
  const take = takeOf(ask);
  take.asks.push({ length: ask.raw.length, receivedAt: ask.receivedAt });
  return { reasoning: take.reply.reasoning.join(""), content: take.reply.text.join("") };
}

/** The origin's side: streams the take that a request names, and notes when each token was sampled. */
export async function generate(ask, response) {
  const isRendered = Array.isArray(ask.body.prompt);
  const take = takeOf(ask);
  const interval = take.arm.isIntervalIgnored ? 1 : (ask.body.stream_interval ?? 1);
  take.asks.push({ length: ask.raw.length, receivedAt: ask.receivedAt, interval });
  const rawSteps = isRendered ? thinkSteps : harmonySteps;
  const isUnparsed = ask.body.tool_choice === "none";
  const steps = ask.body.messages ? (isUnparsed ? unparsedSteps : chatSteps)(take.reply) : rawSteps(take.reply);
  await (take.rate ? sendPaced : sendBursts)(withEvents(steps, ask, interval), take, response);
}

/** An event is written when its last token is due. The tokens before it were sampled at the rate, and waited. */
async function sendPaced(events, { rate, sampled }, response) {
  const msPerToken = 1000 / rate;
  let due = performance.now();
  for (const { steps, data } of events) {
    due += steps.length * msPerToken;
    if (due > performance.now()) await sleep(due - performance.now());
    const now = performance.now();
    for (const [position, { token }] of steps.entries()) {
      if (token) sampled.push({ token, at: now - (steps.length - 1 - position) * msPerToken });
    }
    response.write(data);
  }
  response.end();
}

async function sendBursts(events, take, response) {
  let burst = "";
  for (const { at, data } of events) {
    burst += data;
    if ((at + 1) % EVENTS_PER_BURST) continue;
    if (!response.write(burst)) await once(response, "drain");
    burst = "";
  }
  take.lastWriteAt = performance.now();
  response.end(burst);
}

/** The client's side: one turn through an arm. The reply is only recorded here, to keep this process's load low. */
export function perform(arm, scene) {
  return send(prepare(arm, scene));
}

/** Prints a request ahead of time, so that doing so does not delay the reading of other replies. */
export function prepare(arm, { reply, rate, history = [], tools, fields }) {
  const question = `Take ${++takesSoFar}.`;
  const asked = arm.api.body({ model: arm.model, history, question, tools, stream: !arm.isWhole });
  const body = Buffer.from(JSON.stringify({ ...asked, ...arm.fields, ...fields }));
  return { question, body, take: { arm, reply, rate, bodyLength: body.length, asks: [], sampled: [], chunks: [] } };
}

export async function send({ question, body, take }) {
  const { arm } = take;
  takes.set(question, take);
  const options = { headers: arm.headers, signal: AbortSignal.timeout(TIME_LIMIT_MS) };
  take.askedAt = performance.now();
  const response = await post(arm.url + arm.api.path, body, options).catch((cause) => {
    throw new Error(`${arm.name} gave no answer.`, { cause });
  });
  response.on("data", (text) => take.chunks.push({ text, at: performance.now() }));
  await once(response, "end");
  takes.delete(question);
  if (response.statusCode === 200) return take;
  throw new Error(`${arm.name} answered HTTP ${response.statusCode}: ${take.chunks[0]?.text}`);
}

/** Reads a take's reply. A wrong one ends the benchmark, since its speed would mean nothing. */
export function checked(take) {
  const turn = (take.arm.isWhole ? readWholeTurn : readTurn)(take.arm.api, take.chunks);
  const flaw = take.asks.length === 1 ? flawIn(turn, take.reply) : `it took ${take.asks.length} generations`;
  if (flaw) throw new Error(`A reply through ${take.arm.name} is wrong: ${flaw}.`);
  return turn;
}

/** When the client read a take's first token. */
export function firstShownAt(take) {
  return checked(take).progress.find(({ shown }) => shown > 0).at;
}

/** Does some work, and gives its result with the CPU time that an arm's processes spent meanwhile. */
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
