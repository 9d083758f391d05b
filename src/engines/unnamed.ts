import type { Engine } from "./engine.ts";
import { LLAMA_CPP } from "./llama-cpp.ts";
import { OLLAMA } from "./ollama.ts";
import { SGLANG } from "./sglang.ts";
import { VLLM } from "./vllm.ts";

/** A server that does not say what it is. It gets vLLM's fields, but nothing that would do harm if it were not vLLM. */
export const UNNAMED: Engine = {
  ...VLLM,
  name: "unnamed",
  recognizes: ({ owned_by }) => !owned_by,
  contextLength: (entry) => VLLM.contextLength(entry) ?? LLAMA_CPP.contextLength(entry),
  versionPath: undefined,
  streamInterval: undefined,
  continuesRendered: false,
  returnsIds: undefined,
  parsesCalls: false,
  parserFaults: undefined,
  parsesGathered: undefined,
  isOverflow: (message) => [VLLM, SGLANG, LLAMA_CPP, OLLAMA].some((engine) => engine.isOverflow(message)),
};
