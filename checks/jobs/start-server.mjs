// Starts vLLM for one family, with both its parsers and with prefix caching.
import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";
import { FAMILIES, servingFlags, writerOf } from "../vllm/families.mjs";
import { install } from "../vllm/install.mjs";
import { ScriptedModel } from "../vllm/scripted-model.mjs";
import { startVllm } from "../vllm/start-vllm.mjs";

const CACHING = {
  flags: ["--enable-prefix-caching", "--distributed-executor-backend", "caching_executor.CachingExecutor"],
  // vLLM serves /reset_prefix_cache only in this mode.
  env: { PYTHONPATH: fileURLToPath(new URL(".", import.meta.url)), VLLM_SERVER_DEV_MODE: "1" },
};

/** A turn must be written as its template prints it, or it is prefilled again. MiniMax's has a gap before any call. */
const AS_PRINTED = { "minimax-m2": { alwaysGap: true } };

/** Gives the server's `url`, the `writer` of its family, and the scripted `model` behind it. */
export async function startServer(version, family) {
  const writer = writerOf({ ...FAMILIES[family], ...AS_PRINTED[family] });
  const model = new ScriptedModel(writer);
  const flags = await servingFlags(await install(version), family, "both");
  const vllm = await startVllm(version, await model.listen(), flags, `jobs-${family}`, "serve.py", CACHING);
  async function emptyCache() {
    const reply = await fetch(`${vllm.url}/reset_prefix_cache`, { method: "POST" });
    assert.deepEqual(await reply.json(), { success: true }, "vLLM did not empty its cache");
  }
  return { ...vllm, writer, model, emptyCache };
}
