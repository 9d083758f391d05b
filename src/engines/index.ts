import type { JsonObject } from "../turn/turn.ts";
import { DYNAMO } from "./dynamo.ts";
import type { Engine } from "./engine.ts";
import { LLAMA_CPP } from "./llama-cpp.ts";
import { OLLAMA } from "./ollama.ts";
import { OPENAI } from "./openai.ts";
import { SGLANG } from "./sglang.ts";
import { UNNAMED } from "./unnamed.ts";
import { VLLM, VLLM_RUST } from "./vllm.ts";

/** The first that recognizes an entry is its engine. */
export const ENGINES: readonly Engine[] = [VLLM, VLLM_RUST, SGLANG, LLAMA_CPP, OLLAMA, DYNAMO, OPENAI, UNNAMED];

/** The server that gave these entries of `/v1/models`. Entries of several kinds come from a gateway. */
export function engineOf(entries: readonly JsonObject[]): Engine {
  const [first, second] = new Set(entries.map((entry) => ENGINES.find((engine) => engine.recognizes(entry))));
  return second ? OPENAI : (first ?? UNNAMED);
}
