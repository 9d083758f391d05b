// Serves SmolLM3 with llama.cpp's own server, on CPU and on 127.0.0.1.
import { join } from "node:path";
import { buildLlama, CACHE, installWeights, MODEL } from "../model/install.mjs";
import { startProcess } from "../vllm/start-process.mjs";

/** The server's own reasoning and tool parsers: on, as by default, or off, which leaves everything in `content`. */
export const PARSERS = { on: [], off: ["--skip-chat-parsing"] };

/** The length of the server's context. */
export const CONTEXT = 4096;

/** Returns the server's `url`, its `model` and `stop`. The first start compiles it, unless `LLAMA_SERVER` names one. */
export async function startLlama(parsers = "on") {
  // One thread: several spin while they wait for each other, which is far slower on a machine that is busy.
  const small = ["--threads", "1", "--parallel", "1", "--ctx-size", String(CONTEXT)];
  const args = ["--model", await installWeights(), "--alias", MODEL, "--host", "127.0.0.1", ...small];
  const server = await startProcess({
    command: process.env.LLAMA_SERVER ?? join(await buildLlama("llama-server"), "llama-server"),
    args: [...args, ...PARSERS[parsers]],
    healthPath: "/health",
    log: join(CACHE, `llama-server-parsers-${parsers}.log`),
  });
  return { ...server, model: MODEL };
}
