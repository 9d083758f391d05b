// Wires everything up: client → proxy → relay → vLLM → scripted model.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { buildProxy } from "../model/start-set-up.mjs";
import { HARMONY_WRITER } from "./families.mjs";
import { CACHE, ROOT } from "./install.mjs";
import { Relay } from "./relay.mjs";
import { ScriptedModel } from "./scripted-model.mjs";
import { startProcess } from "./start-process.mjs";
import { startVllm } from "./start-vllm.mjs";

/** The releases that are checked unless `--version` names others. */
export const VERSIONS = ["0.36.0", "0.10.2"];

/**
 * Starts the proxy before a server. It sees two origins, so that it can fail over. `env` holds its settings. It is this
 * checkout's, unless `cli` is another's command.
 */
export async function startProxy(originUrl, name, env, cli) {
  const relay = new Relay(originUrl);
  const cwd = mkdtempSync(join(tmpdir(), "harmony-edge-"));
  const origins = ["--origin", await relay.listen(), "--origin", await relay.listen()];
  const proxy = await startProcess({
    command: process.execPath,
    args: [cli ?? (await buildProxy(ROOT)), "serve", ...origins],
    cwd,
    env,
    healthPath: "/healthz",
    log: join(CACHE, `proxy-${name}.log`),
  });
  process.on("exit", () => rmSync(cwd, { recursive: true }));
  return { relay, proxy };
}

/** Starts one release of vLLM with the proxy before it. `name` is for the logs, and `env` and `cli` for the proxy. */
export async function startRig(version, modelFlags, { name = "recording", env, cli, writer = HARMONY_WRITER }) {
  const model = new ScriptedModel(writer);
  const vllm = await startVllm(version, await model.listen(), modelFlags, name);
  const startOwnProxy = (proxyName, proxyEnv) => startProxy(vllm.url, proxyName, proxyEnv, cli);
  const { relay, proxy } = await startOwnProxy(name, env);
  function stop() {
    proxy.stop();
    vllm.stop();
  }
  return { name, version, model, vllm, relay, proxy, startProxy: startOwnProxy, stop };
}
