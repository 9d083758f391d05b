// Wires up one way to run vLLM: client → (proxy →) relay → vLLM → real model.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import { ensure, install, ROOT, run, HERE as VLLM_CHECK } from "../vllm/install.mjs";
import { Relay } from "../vllm/relay.mjs";
import { startProcess } from "../vllm/start-process.mjs";
import { standIn, VLLM_ENV } from "../vllm/start-vllm.mjs";
import { CACHE, CHECKPOINT, HERE, MODEL, VLLM } from "./install.mjs";

const TOOL_PARSER = ["--enable-auto-tool-choice", "--tool-call-parser", "hermes"];
/** The flags of each set-up. vLLM has no reasoning parser in SmolLM3's name, and Qwen3's reads the same tags. */
export const SET_UPS = {
  "both-parsers": [...TOOL_PARSER, "--reasoning-parser", "qwen3"],
  "tool-parser": TOOL_PARSER,
  "no-parsers": [],
};

const CONTEXT = 65536;
const REMOTE = [
  ["--distributed-executor-backend", "remote_executor.RemoteExecutor"],
  ["--scheduler-cls", "remote_executor.WaitingScheduler"],
].flat();

/** A CPU can keep a request waiting for minutes, which must not look like a dead origin. */
const PATIENT = { FIRST_EVENT_TIMEOUT_SECONDS: "3600", STALL_TIMEOUT_SECONDS: "3600" };

/** Builds the proxy of a checkout's folder, or of a git revision, and returns the path of its command. */
export async function buildProxy(source) {
  let folder = resolve(source);
  if (!existsSync(join(folder, "package.json"))) {
    const commit = execFileSync("git", ["rev-parse", "--verify", `${source}^{commit}`], {
      cwd: ROOT,
      encoding: "utf8",
    });
    folder = join(CACHE, "proxies", commit.trim());
    await ensure(folder, () => {
      run("git", "-C", ROOT, "archive", "--output", join(folder, "source.tar"), commit.trim());
      run("tar", "xf", join(folder, "source.tar"), "-C", folder);
    });
  }
  run(process.execPath, join(folder, "scripts/build.mjs"));
  return join(folder, "dist/cli.js");
}

/**
 * Starts vLLM on `model`, and the proxy before it. The proxy sees two origins, so that it can fail over.
 * `proxies` names each proxy to start, with its own settings.
 */
export async function startSetUp(name, { model, cli, reasoningBudget, folder, proxies = { proxy: {} } }) {
  const cwd = join(folder, name);
  mkdirSync(cwd, { recursive: true });
  const served = [CHECKPOINT, "--served-model-name", MODEL, ...SET_UPS[name]];
  const vllm = await startProcess({
    command: await install(VLLM),
    args: [join(HERE, "serve_on_fixed_day.py"), ...served, ...standIn(CONTEXT), ...REMOTE],
    cwd,
    env: { ...VLLM_ENV, PYTHONPATH: [HERE, VLLM_CHECK].join(delimiter), SCRIPT_URL: await model.listen() },
    healthPath: "/health",
    log: join(cwd, "vllm.log"),
  });
  const relay = new Relay(vllm.url);
  const origins = [await relay.listen(), await relay.listen()];
  const servers = [vllm];
  const urls = { origin: origins[0] };
  for (const [arm, settings] of Object.entries(proxies)) {
    const proxy = await startProcess({
      command: process.execPath,
      args: [cli, "serve", ...origins.flatMap((url) => ["--origin", url])],
      cwd,
      env: { ...PATIENT, MODELS: JSON.stringify({ [MODEL]: { reasoningBudget } }), ...settings },
      healthPath: "/healthz",
      log: join(cwd, `${arm}.log`),
    });
    servers.push(proxy);
    urls[arm] = proxy.url;
  }
  /** An engine that has died must end the run, and not count as the fault of each turn after it. */
  async function checkHealth() {
    if (!(await fetch(`${vllm.url}/health`)).ok) throw new Error(`vLLM has died. See ${cwd}`);
  }
  function stop() {
    for (const server of servers) server.stop();
  }
  return { name, model, relay, urls, checkHealth, stop };
}
