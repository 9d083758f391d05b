// Wires everything up: client → proxy → relay → vLLM → scripted model.
import { join } from "node:path";
import { CACHE, ROOT } from "./install.mjs";
import { Relay } from "./relay.mjs";
import { ScriptedModel } from "./scripted-model.mjs";
import { startProcess } from "./start-process.mjs";
import { startVllm } from "./start-vllm.mjs";

/** The releases that are checked unless `--version` names others. */
export const VERSIONS = ["0.35.0", "0.10.2"];

/** Starts one release of vLLM with the proxy before it. The proxy sees two origins, so that it can fail over. */
export async function startRig(version, modelFlags) {
  const model = new ScriptedModel();
  const vllm = await startVllm(version, await model.listen(), modelFlags);
  const relay = new Relay(vllm.url);
  const proxy = await startProcess({
    command: "npm",
    args: ["start", "--", "--origin", await relay.listen(), "--origin", await relay.listen()],
    cwd: ROOT,
    healthPath: "/healthz",
    log: join(CACHE, "proxy.log"),
  });
  function stop() {
    proxy.stop();
    vllm.stop();
  }
  return { model, vllm, relay, proxy, stop };
}
