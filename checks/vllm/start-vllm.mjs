// Starts a real `vllm serve` whose GPU workers are replaced by scripted_executor.py.
import { join } from "node:path";
import { CACHE, CHECKPOINTS, HERE, install, VOCABULARY_ENV } from "./install.mjs";
import { startProcess } from "./start-process.mjs";

/** The served model's name. */
export const MODEL = "openai/gpt-oss-20b";
/** The served model's context length, which is gpt-oss's own. */
export const CONTEXT = 131072;

/** The flags that come before the name of a tool parser. */
export const TOOLS = ["--enable-auto-tool-choice", "--tool-call-parser"];
const TEMPLATE = ["--chat-template", join(HERE, "thinking-template.jinja")];
/** gpt-oss with no parser flags. */
export const BARE_GPT_OSS = ["gpt-oss-20b", "--served-model-name", MODEL];
/** gpt-oss with its tool parser. vLLM adds the reasoning parser by itself. */
export const GPT_OSS = [...BARE_GPT_OSS, ...TOOLS, "openai"];
/** Serves, in place of gpt-oss, a model that goes through vLLM's parsers for Qwen3. */
export const THINKING = ["thinking-stand-in", ...TEMPLATE, "--reasoning-parser", "qwen3", ...TOOLS, "hermes"];

/** The flags for any stand-in worker. It samples for every request in every step, so a prompt must go in whole. */
export const standIn = (context) =>
  [
    ["--host", "127.0.0.1"],
    ["--max-model-len", String(context)],
    ["--max-num-batched-tokens", String(2 * context)],
    ["--no-enable-prefix-caching", "--no-async-scheduling", "--enforce-eager"],
  ].flat();

const SCRIPTED = [
  ["--distributed-executor-backend", "scripted_executor.ScriptedExecutor"],
  ["--scheduler-cls", "scripted_executor.SaltNotingScheduler"],
].flat();
/** With no GPU the engine can be forked, which spares it importing vLLM a second time. */
const FORK = { VLLM_WORKER_MULTIPROC_METHOD: "fork" };

/** The environment that keeps vLLM off the network, and its files in the cache. */
export const VLLM_ENV = {
  VLLM_CACHE_ROOT: join(CACHE, "home"),
  VLLM_HOST_IP: "127.0.0.1",
  VLLM_NO_USAGE_STATS: "1",
  DO_NOT_TRACK: "1",
  HF_HUB_OFFLINE: "1",
  // Where this is set, each start would compile all of vLLM and PyTorch again.
  PYTHONDONTWRITEBYTECODE: "",
};

/**
 * Installs and starts one release. Its engine asks `scriptUrl` what the model writes. `program` is in this folder.
 * `more.flags` override the stand-in's, and `more.env` adds to its environment.
 */
export async function startVllm(version, scriptUrl, model = GPT_OSS, name = model[0], program = "serve.py", more = {}) {
  return startProcess({
    command: await install(version),
    args: [join(HERE, program), ...model, ...standIn(CONTEXT), ...SCRIPTED, ...(more.flags ?? [])],
    cwd: CHECKPOINTS,
    env: { ...VLLM_ENV, ...VOCABULARY_ENV, ...FORK, SCRIPT_URL: scriptUrl, ...more.env },
    healthPath: "/health",
    log: join(CACHE, `vllm-${version}-${name}.log`),
  });
}
