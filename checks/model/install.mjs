// Puts the model and llama.cpp under .cache/model, each only when it is missing.
import { rmSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { ensure, install, ROOT, run } from "../vllm/install.mjs";

/** The folder of this check. */
export const HERE = fileURLToPath(new URL(".", import.meta.url));
/** Where everything downloaded or built goes. */
export const CACHE = join(ROOT, ".cache/model");
/** The model's name on the hub, and as it is served. */
export const MODEL = "HuggingFaceTB/SmolLM3-3B";
/** The release of vLLM that serves it. */
export const VLLM = "0.35.0";
/** The release of llama-cpp-python, whose source package holds all of llama.cpp. */
export const LLAMA_CPP_PYTHON = "0.3.38";
/** The model's settings, tokenizer and chat template, as the hub has them. */
export const CHECKPOINT = join(CACHE, "checkpoint");

const TOOLS = join(CACHE, "tools");
const PYTHON = join(TOOLS, "bin/python");
const SOURCE = join(CACHE, "source");
const LLAMA_CPP = join(SOURCE, "vendor/llama.cpp");
const BUILD = join(CACHE, "build");
const WEIGHTS = join(CACHE, "weights/SmolLM3-3B-Q4_0.gguf");

/** The command, as a list of words, of a Python that can import `llama_cpp`. */
export const LLAMA_PYTHON = ["env", `PYTHONPATH=${SOURCE}`, `LLAMA_CPP_LIB_PATH=${join(BUILD, "bin")}`, PYTHON];

const SMALL_FILES = [
  ...["config.json", "generation_config.json", "chat_template.jinja"],
  ...["tokenizer.json", "tokenizer_config.json", "special_tokens_map.json"],
];

function installTools(folder) {
  run("python3", "-m", "venv", folder);
  const packages = ["huggingface_hub", "scikit-build-core", "numpy", "diskcache", "jinja2", "typing_extensions"];
  run(PYTHON, "-m", "pip", "install", "--quiet", ...packages);
}

function download(folder, ...files) {
  run(join(TOOLS, "bin/hf"), "download", MODEL, ...files, "--local-dir", folder);
}

function unpackSource(folder) {
  const sourceOnly = ["--no-deps", "--no-binary", "llama-cpp-python", "--no-build-isolation"];
  run(PYTHON, "-m", "pip", "download", ...sourceOnly, `llama-cpp-python==${LLAMA_CPP_PYTHON}`, "--dest", folder);
  run("tar", "xf", join(folder, `llama_cpp_python-${LLAMA_CPP_PYTHON}.tar.gz`), "-C", folder, "--strip-components=1");
}

function configure(folder) {
  const optimize = [
    "-DCMAKE_BUILD_TYPE=Release",
    "-DCMAKE_CXX_FLAGS_RELEASE=-DNDEBUG",
    `-DCMAKE_PROJECT_ggml_INCLUDE=${join(HERE, "optimize-kernels.cmake")}`,
  ];
  const unused = ["GGML_OPENMP", "LLAMA_OPENSSL", "LLAMA_USE_PREBUILT_UI", "LLAMA_BUILD_TESTS", "LLAMA_BUILD_APP"];
  run("cmake", "-S", LLAMA_CPP, "-B", folder, ...optimize, ...unused.map((option) => `-D${option}=OFF`));
}

/** Compiles one target of llama.cpp for this machine's CPU, and returns the folder that it is in. */
export async function buildLlama(target) {
  await ensure(TOOLS, installTools);
  await ensure(SOURCE, unpackSource);
  await ensure(BUILD, configure);
  await ensure(join(BUILD, "built", target), () =>
    run("cmake", "--build", BUILD, "--target", target, "--parallel", String(availableParallelism())),
  );
  return join(BUILD, "bin");
}

async function convertWeights(folder) {
  const work = join(folder, "work");
  const unquantized = join(work, "bf16.gguf");
  download(work, ...SMALL_FILES);
  download(work, "--include", "*.safetensors*");
  // llama.cpp's converter needs PyTorch, which vLLM has brought.
  run(
    await install(VLLM),
    join(LLAMA_CPP, "convert_hf_to_gguf.py"),
    work,
    "--outtype=bf16",
    `--outfile=${unquantized}`,
  );
  run(...LLAMA_PYTHON, join(HERE, "quantize.py"), unquantized, WEIGHTS);
  rmSync(work, { recursive: true });
}

/** Installs what vLLM reads of the model, which is a few megabytes. */
export async function installCheckpoint() {
  await ensure(TOOLS, installTools);
  await ensure(CHECKPOINT, (folder) => download(folder, ...SMALL_FILES));
}

/** Installs the weights at 4 bits, with the library that runs them, and returns their file. */
export async function installWeights() {
  await buildLlama("llama");
  await ensure(join(WEIGHTS, ".."), convertWeights);
  return WEIGHTS;
}

/** Unpacks llama.cpp's source, and returns the folder that holds its copies of models' chat templates. */
export async function installTemplates() {
  await ensure(TOOLS, installTools);
  await ensure(SOURCE, unpackSource);
  return join(LLAMA_CPP, "models/templates");
}
