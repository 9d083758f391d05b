import { APIS } from "./apis.mjs";
import { generate, repeat, whole } from "./stage.mjs";
import { GPT_OSS, QWEN, startOrigin } from "./start-origin.mjs";
import { startRouter } from "./start-router.mjs";
import { startServe } from "./start-serve.mjs";
import { startWorkerd } from "./start-workerd.mjs";
import { answerOf, historyOf, toolsOf } from "./workload.mjs";

const WARM_UP_REQUESTS = 300;

/** How the origin names itself. The proxy asks for `stream_interval` only of an engine and a release that it knows. */
export const VLLM = { ownedBy: "vllm", version: "0.35.0" };

/** Each API on each route: gpt-oss takes the raw route, and Qwen3 the chat route. */
export const PATHS = Object.entries({ raw: GPT_OSS, chat: QWEN }).flatMap(([route, model]) =>
  Object.entries({ Chat: APIS.chat, Responses: APIS.responses, Messages: APIS.messages }).map(([name, api]) => ({
    name: `${name}, ${route} route`,
    api,
    model,
  })),
);

/**
 * Starts the origin and the proxies. An arm is one way to reach the origin: a server, an API and a model. Each has its
 * own processes, so that none keeps another's code warm. `dist` is the folder of the build that is measured.
 */
export async function startArms(dist) {
  const origin = await startOrigin(generate, 0, { ...VLLM, whole });
  const startPeer = (file) =>
    startWorkerd({ script: new URL(`peers/${file}`, import.meta.url), settings: { ORIGIN: origin.url } });
  const peer = (name, server) => ({ ...server, name, api: APIS.chat, model: GPT_OSS });
  const peers = {
    direct: peer("no proxy", origin),
    passthrough: peer("passthrough", await startPeer("passthrough.js")),
    bare: peer("bare Worker", await startPeer("bare.js")),
    parseOnly: peer("read and JSON.parse", await startPeer("parse-only.js")),
    router: peer("vllm-router", await startRouter(origin.url)),
  };
  const ours = await Promise.all(
    PATHS.map(async (path) => ({ ...path, ...(await startServe(dist, { ORIGINS: origin.url })) })),
  );
  const rust = await startOrigin(generate, 0, { ownedBy: "vllm-frontend-rs", version: "0.36.0" });
  const onRust = {
    ...PATHS[3],
    name: "Chat, chat route, Rust front end",
    ...(await startServe(dist, { ORIGINS: rust.url })),
  };
  const all = [...ours, onRust, ...Object.values(peers)];
  return { ...peers, ours, onRust, all, dist, close: () => Promise.all([...all, rust].map(({ close }) => close())) };
}

/** V8 optimizes code only after many calls, and what runs once in a request gets few of them. */
export async function warmUp(arms) {
  const scene = { history: historyOf(1), tools: toolsOf(2), reply: answerOf(6) };
  await Promise.all(arms.map((arm) => repeat(WARM_UP_REQUESTS, arm, scene)));
}
