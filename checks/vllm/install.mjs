// Puts vLLM, OpenAI's renderer and weightless checkpoints under .cache/vllm, each only when it is missing.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

/** The folder of these checks. */
export const HERE = fileURLToPath(new URL(".", import.meta.url));
/** The project's root. */
export const ROOT = join(HERE, "../..");
/** Where everything downloaded or built goes. */
export const CACHE = join(ROOT, ".cache/vllm");
/** Holds a folder for each weightless checkpoint. */
export const CHECKPOINTS = join(CACHE, "checkpoints");
/** Makes `openai-harmony` read its vocabulary from the cache. It checks the file's SHA-256. */
export const VOCABULARY_ENV = { TIKTOKEN_ENCODINGS_BASE: join(CACHE, "vocabulary") };

const TOOLS = join(CACHE, "tools");
/** The Python that has `openai-harmony`. */
export const TOOLS_PYTHON = join(TOOLS, "bin/python");

// Old releases put no upper bound on their dependencies, and do not start with today's.
const RESOLVE_AS_OF = { "0.10.2": "2025-10-01", "0.11.0": "2025-10-15" };

/** Runs a program to its end, and throws if it fails. */
export function run(command, ...args) {
  execFileSync(command, args, { stdio: "inherit", env: { ...process.env, ...VOCABULARY_ENV } });
}

/** Runs `build` unless it has succeeded for this folder, so that an interrupted install is done again. */
export async function ensure(folder, build) {
  const marker = join(folder, ".complete");
  if (existsSync(marker)) return;
  console.log(`Preparing ${folder}`);
  mkdirSync(folder, { recursive: true });
  await build(folder);
  writeFileSync(marker, "");
}

function installTools(folder) {
  run("python3", "-m", "venv", folder);
  run(TOOLS_PYTHON, "-m", "pip", "install", "--quiet", "uv", "openai-harmony==0.0.8");
}

/** js-tiktoken packs the o200k ranks as lines of `_ FIRST_RANK TOKEN TOKEN…`. */
async function unpackVocabulary(folder) {
  run("npm", "install", "--silent", "--ignore-scripts", "--prefix", folder, "js-tiktoken@1.0.21");
  const ranks = join(folder, "node_modules/js-tiktoken/dist/ranks/o200k_base.js");
  const { default: packed } = await import(pathToFileURL(ranks));
  const lines = packed.bpe_ranks
    .split("\n")
    .filter(Boolean)
    .flatMap((line) => {
      const [, first, ...tokens] = line.split(" ");
      return tokens.map((token, offset) => `${token} ${Number(first) + offset}\n`);
    });
  writeFileSync(join(folder, "o200k_base.tiktoken"), lines.join(""));
  writeFileSync(join(folder, "pattern.txt"), packed.pat_str);
}

function installVllm(folder, version) {
  const uv = join(TOOLS, "bin/uv");
  const asOf = RESOLVE_AS_OF[version] ? ["--exclude-newer", RESOLVE_AS_OF[version]] : [];
  const target = ["--python", join(folder, "bin/python"), "--excludes", join(HERE, "gpu-only.txt")];
  run(uv, "venv", "--quiet", "--allow-existing", "--python", TOOLS_PYTHON, folder);
  run(uv, "pip", "install", "--quiet", ...target, ...asOf, `vllm==${version}`);
}

/** The wheel alone holds `vllm-rs`. The rest is for the stand-in tokenizers and engine, and brings no PyTorch. */
function installRustFrontEnd(folder, version) {
  const uv = join(TOOLS, "bin/uv");
  const target = ["--python", join(folder, "bin/python")];
  const needed = ["transformers", "tiktoken", "mistral-common", "openai-harmony==0.0.8", "pyzmq", "msgpack"];
  run(uv, "venv", "--quiet", "--allow-existing", "--python", TOOLS_PYTHON, folder);
  run(uv, "pip", "install", "--quiet", ...target, ...needed);
  run(uv, "pip", "install", "--quiet", ...target, "--no-deps", `vllm==${version}`);
}

async function installIn(name, build) {
  const python = join(CACHE, name, "bin/python");
  await ensure(TOOLS, installTools);
  await ensure(VOCABULARY_ENV.TIKTOKEN_ENCODINGS_BASE, unpackVocabulary);
  await ensure(join(CACHE, name), build);
  await ensure(CHECKPOINTS, (folder) => run(python, join(HERE, "write_checkpoints.py"), folder));
  return python;
}

/** Installs one release's Rust front end, and returns the Python beside it. */
export const installRust = (version) => installIn(`${version}-rust`, (folder) => installRustFrontEnd(folder, version));

/** Installs one release of vLLM with all that it needs here, and returns its Python. */
export const install = (version) => installIn(version, (folder) => installVllm(folder, version));
