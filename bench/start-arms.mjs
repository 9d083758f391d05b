import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { APIS } from "./apis.mjs";
import { KEY } from "./client.mjs";
import { generate, repeat } from "./stage.mjs";
import { GPT_OSS, QWEN, startOrigin } from "./start-origin.mjs";
import { startPortkey } from "./start-portkey.mjs";
import { startWorkerd } from "./start-workerd.mjs";
import { answerOf, historyOf, toolsOf } from "./workload.mjs";

const WARM_UP_REQUESTS = 300;

/** Starts the origin and a process for each proxy. An arm is one way to reach the origin: a process, an API and a model. */
export async function startArms(bundle, isRouted) {
  const origin = await startOrigin(generate);
  const portkey = await startPortkey(origin.url);
  const startPeer = async (file) =>
    startWorkerd({ script: await buildPeer(file), settings: { ORIGIN: origin.url }, isRouted });
  const passthrough = await startPeer("passthrough.js");
  const gatherOnly = await startPeer("gather-only.js");
  const parseOnly = await startPeer("parse-only.js");
  const settings = { ORIGINS: origin.url, API_KEYS: KEY };
  const edge = await startWorkerd({ script: bundle, settings, hasStorage: true, isRouted });

  const arm = (name, server, api = APIS.chat, model = GPT_OSS) => ({ ...server, name, api, model });
  return {
    direct: arm("no proxy", origin),
    passthrough: arm("passthrough Worker", passthrough),
    gatherOnly: arm("gather and parse only", gatherOnly),
    parseOnly: arm("read and JSON.parse", parseOnly),
    portkey: arm("Portkey", portkey),
    ours: [
      arm("Chat, gpt-oss", edge),
      arm("Responses, gpt-oss", edge, APIS.responses),
      arm("Messages, gpt-oss", edge, APIS.messages),
      arm("Chat, chat route", edge, APIS.chat, QWEN),
    ],
    close: () =>
      Promise.all([edge, parseOnly, gatherOnly, passthrough, portkey, origin].map((server) => server.close())),
  };
}

async function buildPeer(file) {
  const source = fileURLToPath(new URL(`peers/${file}`, import.meta.url));
  const outfile = fileURLToPath(new URL(`../.cache/bench/${file}`, import.meta.url));
  await build({ entryPoints: [source], outfile, bundle: true, format: "esm", target: "es2023" });
  return outfile;
}

/** V8 optimizes code only after many calls, and what runs once in a request gets few of them. */
export async function warmUp({ direct, passthrough, gatherOnly, parseOnly, portkey, ours }) {
  const scene = { history: historyOf(1), tools: toolsOf(2), reply: answerOf(6) };
  await Promise.all(
    [direct, passthrough, gatherOnly, parseOnly, portkey, ...ours].map((arm) => repeat(WARM_UP_REQUESTS, arm, scene)),
  );
}
