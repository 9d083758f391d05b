import { randomUUID } from "node:crypto";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, onTestFinished } from "vitest";
import { startScriptedOrigin } from "../../src/cli/scripted/origin.ts";
import { openSharedStore } from "../../src/cli/service/shared-store.ts";
import { startWorker } from "./start-worker.ts";

export { GPT_OSS, QWEN } from "../../src/cli/scripted/origin.ts";

export const KEY = "test-key";

const BUNDLE = new URL("../../dist/worker.js", import.meta.url);

/** A scripted origin. `play(a, b)` answers the next asks with `a`, then `b` from there on; each may be a function of the ask. */
export async function startOrigin(options = {}) {
  let plays = [];
  const origin = {
    asks: [],
    play(...next) {
      plays = next;
      origin.asks = [];
    },
  };
  const script = (ask) => {
    const play = plays[Math.min(origin.asks.push(ask), plays.length) - 1];
    return typeof play === "function" ? play(ask) : play;
  };
  return Object.assign(origin, await startScriptedOrigin({ script, ...options }));
}

/** With `TEST_STORAGE_URL`, as under `npm run check:replicas`, records go to that server. Each folder stands for a prefix. */
async function sharedStore({ dataDirectory = randomUUID() }) {
  const url = process.env.TEST_STORAGE_URL;
  if (!url) return undefined;
  const store = await openSharedStore({ url, prefix: dataDirectory }, () => {});
  const STORE = async (request) =>
    new Response(await store.answer(new URL(request.url).pathname, await request.text()));
  return { close: store.close, serviceBindings: { STORE } };
}

/** The real bundle in workerd. `settings` add to, or replace, a client key. */
export async function startProxy(settings, setup = {}) {
  const logs = [];
  const store = await sharedStore(setup);
  const worker = await startWorker({
    bundle: BUNDLE,
    settings: { API_KEYS: KEY, ...settings },
    log: (line) => logs.push(line),
    ...setup,
    bindings: { ...setup.bindings, serviceBindings: { ...store?.serviceBindings, ...setup.bindings?.serviceBindings } },
  });
  const request = (path, init = {}) =>
    fetch(worker.url + path, { ...init, headers: { authorization: `Bearer ${KEY}`, ...init.headers } });
  const post = (path, body, init) => request(path, { method: "POST", body: JSON.stringify(body), ...init });
  return { ...worker, logs, request, post, close: () => worker.close().then(store?.close) };
}

/** A proxy in front of one scripted origin. */
export async function startEdge({ settings, origin: originOptions, ...setup } = {}) {
  const origin = await startOrigin(originOptions);
  const proxy = await startProxy({ ORIGINS: origin.url, ...settings }, setup);
  return { ...proxy, origin, close: () => Promise.all([proxy.close(), origin.close()]) };
}

/** An edge whose Worker's timers run ten times as fast, for a test that would wait seconds for one. */
export async function startFastEdge() {
  // These must not be what ends a wait.
  const settings = { FIRST_EVENT_TIMEOUT_SECONDS: "3600", STALL_TIMEOUT_SECONDS: "3600" };
  const folder = await mkdtemp(join(tmpdir(), "harmony-edge-"));
  const bundle = join(folder, "worker.js");
  await writeFile(bundle, [await readFile(new URL("fast-clock.js", import.meta.url)), await readFile(BUNDLE)]);
  return startEdge({ settings, bundle }).finally(() => rm(folder, { recursive: true }));
}

/** An edge for all the tests of a file or `describe` block. */
export function useEdge(options) {
  const edge = {};
  beforeAll(async () => {
    Object.assign(edge, await startEdge(options));
  });
  afterAll(() => edge.close?.());
  return edge;
}

/** Closes a server when the current test ends. */
export async function forThisTest(starting) {
  const server = await starting;
  onTestFinished(() => server.close());
  return server;
}
