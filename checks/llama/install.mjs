// Puts llama.cpp and a small model under .cache/llama, each only when it is missing.
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const HERE = fileURLToPath(new URL(".", import.meta.url));
/** Where everything downloaded or built goes. */
export const CACHE = join(HERE, "../../.cache/llama");
/** The build of llama.cpp. */
export const BUILD = "9222";

const TOOLS = join(CACHE, "tools");
const HUB = join(TOOLS, "bin/hf");

const QWEN = { name: "Qwen/Qwen3-0.6B", file: join(CACHE, "Qwen3-0.6B-Q8_0.gguf"), flags: [] };

/** It was trained neither to think nor to call tools, so its template shows it both by example. */
const STAND_IN = {
  name: "HuggingFaceTB/SmolLM2-360M-Instruct",
  file: join(CACHE, "SmolLM2-360M-Instruct-Q8_0.gguf"),
  flags: ["--chat-template-file", join(HERE, "think-and-call.jinja"), "--temp", "0.2"],
};

function run(command, ...args) {
  execFileSync(command, args, { stdio: "inherit" });
}

/** Installs llama.cpp from conda-forge, and returns the path of its server. */
export function installServer() {
  const prefix = join(CACHE, "env");
  const server = join(prefix, "bin/llama-server");
  if (!existsSync(server))
    run("micromamba", "create", "-y", "-p", prefix, "-c", "conda-forge", `llama.cpp=${BUILD}=cpu*`);
  return server;
}

/** Gets Qwen3 or, from a hub that refuses it, the stand-in. Returns its name, its file and the flags to serve it with. */
export function installModel() {
  const installed = [QWEN, STAND_IN].find(({ file }) => existsSync(file));
  if (installed) return installed;

  mkdirSync(CACHE, { recursive: true });
  run("python3", "-m", "venv", TOOLS);
  run(join(TOOLS, "bin/pip"), "install", "--quiet", "huggingface_hub", "gguf", "safetensors", "ml_dtypes");
  const download = ["download", `${QWEN.name}-GGUF`, "Qwen3-0.6B-Q8_0.gguf", "--local-dir", CACHE];
  if (spawnSync(HUB, download, { stdio: "inherit" }).status === 0) return QWEN;

  console.log(`The hub did not give ${QWEN.name}, so ${STAND_IN.name} stands in.`);
  const checkpoint = join(CACHE, "checkpoint");
  const files = ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"];
  run(HUB, "download", STAND_IN.name, ...files, "--local-dir", checkpoint);
  run(join(TOOLS, "bin/python"), join(HERE, "convert.py"), checkpoint, `${STAND_IN.file}.part`);
  renameSync(`${STAND_IN.file}.part`, STAND_IN.file);
  return STAND_IN;
}
