// Each feature through each API, at a usual size and at ten times that. No figure here has a target.
import assert from "node:assert/strict";
import { importSource } from "../../scripts/import-source.mjs";
import { APIS } from "../apis.mjs";
import { KEY } from "../client.mjs";
import { printTable } from "../report.mjs";
import { median } from "../rounds.mjs";
import { withCpu } from "../stage.mjs";
import { VLLM } from "../start-arms.mjs";
import { GPT_OSS, QWEN, startScriptedOrigin } from "../start-origin.mjs";
import { startServe } from "../start-serve.mjs";
import { historyOf, prose, TOOL_NAME, toolsOf } from "../workload.mjs";

const { deed, pondered, unknownOrigin } = await importSource("test/support/unknown-model.ts");
const { startValkey } = await importSource("checks/replicas/valkey.ts");

const LEARNED = "m";
const OPERATOR_KEY = "operator-key";
const TOOLS = toolsOf(10);
const THOUGHT = prose(50, 1).join("");
const TEXT = prose(50, 2).join("");
const CONTEXT = 10_000_000;
const CHAIN_MARKS = [20, 200, 2000];
const TURNS_PER_LOOK = 5;

const analysis = `<|channel|>analysis<|message|>${THOUGHT}<|end|><|start|>assistant`;
const ANSWER = { reasoning: THOUGHT, content: TEXT, text: `${analysis}<|channel|>final<|message|>${TEXT}<|return|>` };
const EMPTY = { reasoning: THOUGHT, text: `<|channel|>analysis<|message|>${THOUGHT}<|return|>` };
const FINAL = { text: `<|channel|>final<|message|>${TEXT}<|return|>` };
const CALL = {
  text: `${analysis}<|channel|>commentary to=functions.${TOOL_NAME}<|message|>{"path":"a","content":"b"}<|call|>`,
};
const deedText = pondered(THOUGHT) + deed(TOOL_NAME, { path: "a", content: TEXT });

/** `plays` are the turn's generations. */
const SCENES = [
  { name: "A good turn", model: GPT_OSS, plays: [ANSWER] },
  { name: "A rescue, gpt-oss", model: GPT_OSS, plays: [EMPTY, FINAL] },
  { name: "A rescue, Qwen3", model: QWEN, plays: [EMPTY, { text: TEXT }] },
  { name: "A learned family's call", model: LEARNED, plays: [{ content: deedText }] },
  { name: "An observed turn", model: "observed", plays: [ANSWER] },
  {
    name: "A rescue that is captured",
    model: GPT_OSS,
    plays: [EMPTY, FINAL],
    settings: { CAPTURE_SECONDS: "60" },
  },
];

async function startStage() {
  const stage = { plays: [], asks: 0 };
  const unknown = unknownOrigin();
  const origin = await startScriptedOrigin({
    ...VLLM,
    honoursInterval: true,
    models: [{ id: GPT_OSS }, { id: QWEN }, ...unknown.models].map((model) => ({ ...model, max_model_len: CONTEXT })),
    // Only a sample's prompt needs its exact length.
    countTokens: (ask) => (ask.raw.length < 5000 ? ask.tokens.length : Math.ceil(ask.raw.length / 4)),
    sample: (ask) => (ask.body.model === LEARNED ? unknown.sample(ask) : { reasoning: "The" }),
    script: () => stage.plays[stage.asks++ % stage.plays.length],
  });
  const MODELS = JSON.stringify({ observed: { model: QWEN, observe: true } });
  return Object.assign(stage, { origin, settings: { ORIGINS: origin.url, MODELS, OPERATOR_KEYS: OPERATOR_KEY } });
}

/** One turn, which must succeed in just the generations that were scripted for it. Gives the reply's text. */
async function turn(stage, { url }, { path }, body, plays) {
  Object.assign(stage, { plays, asks: 0 });
  const response = await fetch(url + path, { method: "POST", headers: { "x-api-key": KEY }, body });
  const text = await response.text();
  assert.ok(response.ok && !text.includes('"error":{') && stage.asks === plays.length, text.slice(-500));
  return text;
}

/** The median CPU of some work, in milliseconds, after it has been done for as long again. */
async function cpuOf(server, rounds, work) {
  const look = async () => {
    const { cpuMs } = await withCpu(server, async () => {
      for (let done = 0; done < TURNS_PER_LOOK; done++) await work();
    });
    return cpuMs / TURNS_PER_LOOK;
  };
  const looks = [];
  while (looks.length < 2 * rounds) looks.push(await look());
  return median(looks.slice(rounds)).toFixed(1);
}

/** A scene's CPU on each API, as one cell. */
async function onEachApi(stage, server, rounds, { model, plays }, asked, change = (body) => body) {
  const figures = [];
  for (const api of Object.values(APIS)) {
    const body = JSON.stringify(change(api.body({ model, question: "Go on.", tools: TOOLS, ...asked })));
    figures.push(await cpuOf(server, rounds, () => turn(stage, server, api, body, plays)));
  }
  return figures.join(", ");
}

/** Takes the questions and answers out from between a history's calls, which makes it one long job. */
function asOneJob(body) {
  const field = body.input ? "input" : "messages";
  return { ...body, [field]: body[field].filter((_, at) => at === 0 || at % 4 === 1 || at % 4 === 2) };
}

const stepsOf = (callIds, resultOf) =>
  callIds.map((callId, at) => ({
    question: "Do it.",
    callId,
    args: '{"path":"a","content":"b"}',
    result: resultOf(at),
    answer: "",
  }));

/** The CPU of a turn for each feature. */
export async function features({ dist }, rounds) {
  const stage = await startStage();
  const rows = [];
  const row = async (name, settings, cell) => {
    const server = await startServe(dist, { ...stage.settings, ...settings });
    rows.push([name, await cell(server, 1), await cell(server, 10)]);
    await server.close();
  };
  for (const scene of SCENES) {
    await row(`${scene.name}, 50 KB`, scene.settings, (server, size) =>
      onEachApi(stage, server, rounds, scene, { history: historyOf(5 * size) }),
    );
  }
  await row("A loop of 200 equal steps", {}, (server, size) => {
    const history = stepsOf(
      Array.from({ length: 200 * size }, (_, at) => `call_${at}`),
      () => "Not yet.",
    );
    return onEachApi(stage, server, rounds, SCENES[0], { history }, asOneJob);
  });
  await stage.origin.close();
  printTable("CPU of a turn in ms, on Chat, Responses and Messages", ["", "as named", "ten times that"], rows);
}

/** What reads much from a store. With Valkey, the server's own CPU is left out. */
export async function stores({ dist }, rounds) {
  const stage = await startStage();
  const valkey = await startValkey();
  const rows = [];
  for (const [name, settings] of Object.entries({ SQLite: {}, Valkey: { STORAGE_URL: valkey.url } })) {
    const server = await startServe(dist, { ...stage.settings, ...settings });
    rows.push([`A step of a chain of responses, ${name}`, ...(await chain(stage, server))]);
    rows.push([`A step whose thoughts are restored, ${name}`, ...(await job(stage, server, rounds))]);
    const totals = () => fetch(`${server.url}/traffic/totals`, { headers: { "x-api-key": OPERATOR_KEY } });
    const load = async () => assert.ok((await (await totals()).json()).models.length);
    rows.push([`The Traffic page after those, ${name}`, "", "", await cpuOf(server, rounds, load)]);
    await server.close();
  }
  await Promise.all([valkey.close(), stage.origin.close()]);
  printTable("CPU in ms, by the steps before", ["", ...CHAIN_MARKS], rows);
}

async function chain(stage, server) {
  const figures = [];
  let [id, steps] = [undefined, 0];
  const step = async () => {
    const body = JSON.stringify({ model: GPT_OSS, input: `Question ${steps++}.`, previous_response_id: id });
    id = JSON.parse(await turn(stage, server, APIS.responses, body, [ANSWER])).id;
  };
  for (const mark of CHAIN_MARKS) {
    while (steps < mark - 2 * TURNS_PER_LOOK) await step();
    figures.push(await cpuOf(server, 1, step));
  }
  return figures;
}

async function job(stage, server, rounds) {
  const figures = [];
  const ids = [];
  const first = JSON.stringify(APIS.chat.body({ model: GPT_OSS, history: [], question: "Do it.", tools: TOOLS }));
  for (const mark of CHAIN_MARKS) {
    while (ids.length < mark) ids.push(/call_\w{32}/.exec(await turn(stage, server, APIS.chat, first, [CALL]))[0]);
    figures.push(
      await onEachApi(stage, server, rounds, SCENES[0], { history: stepsOf(ids, (at) => `Result ${at}.`) }, asOneJob),
    );
  }
  return figures;
}
