// Serves the model with llama.cpp, on CPU and on 127.0.0.1.
import { join } from "node:path";
import { startProcess } from "../vllm/start-process.mjs";
import { CACHE, installModel, installServer } from "./install.mjs";

/** The server's own reasoning and tool parsers: on, as by default, or off, which leaves everything in `content`. */
export const PARSERS = { on: [], off: ["--skip-chat-parsing"] };

export async function startLlama(parsers) {
  const command = installServer();
  const { name, file, flags } = installModel();
  // One thread: several spin while they wait for each other, which is far slower on a machine that is busy.
  const small = ["--threads", "1", "--parallel", "1", "--ctx-size", "4096"];
  const args = ["--model", file, "--alias", name, "--host", "127.0.0.1", ...small];
  const server = await startProcess({
    command,
    args: [...args, ...flags, ...PARSERS[parsers]],
    healthPath: "/health",
    log: join(CACHE, `parsers-${parsers}.log`),
  });
  return { ...server, model: name };
}
