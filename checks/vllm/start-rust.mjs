// Starts vLLM's Rust front end, with rust_engine.py behind it.
import { execFileSync } from "node:child_process";
import { join, resolve } from "node:path";
import { freePort } from "../../bench/free-port.mjs";
import { CACHE, CHECKPOINTS, HERE, installRust, VOCABULARY_ENV } from "./install.mjs";
import { spawnGroup, startProcess } from "./start-process.mjs";
import { CONTEXT, VLLM_ENV } from "./start-vllm.mjs";

function programBeside(python) {
  const packages = execFileSync(python, ["-c", "import sysconfig; print(sysconfig.get_path('purelib'))"]);
  return join(packages.toString().trim(), "vllm/vllm-rs");
}

/** With no flag the front end chooses a parser by the model's name. */
const hasReasoningParser = (flags) => flags[flags.indexOf("--reasoning-parser") + 1] !== "none";

/** As `startVllm`, and with the same flags for the model. */
export async function startRust(version, scriptUrl, [checkpoint, ...flags], name) {
  const python = await installRust(version);
  const folder = resolve(CHECKPOINTS, checkpoint);
  const port = String(await freePort());
  const engine = spawnGroup({
    command: python,
    args: [join(HERE, "rust_engine.py"), port, folder, version, String(CONTEXT)],
    env: { SCRIPT_URL: scriptUrl, HAS_REASONING_PARSER: hasReasoningParser(flags) ? "1" : "" },
    log: join(CACHE, `engine-rust-${version}-${name}.log`),
  });
  const remoteEngine = [
    ["--data-parallel-size", "1", "--data-parallel-size-local", "0"],
    ["--data-parallel-address", "127.0.0.1", "--data-parallel-rpc-port", port],
  ].flat();
  const frontEnd = await startProcess({
    command: programBeside(python),
    args: ["serve", folder, ...flags, "--language-model-only", "--host", "127.0.0.1", ...remoteEngine],
    env: { ...VLLM_ENV, ...VOCABULARY_ENV },
    healthPath: "/health",
    log: join(CACHE, `vllm-rust-${version}-${name}.log`),
    needs: engine,
  });
  function stop() {
    frontEnd.stop();
    engine.stop();
  }
  return { url: frontEnd.url, stop };
}
