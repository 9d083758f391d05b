import type { Engine } from "./engine.ts";
import { OPENAI } from "./openai.ts";
import { plainCompletionBody } from "./vllm.ts";

/** NVIDIA's Dynamo refuses any field that it does not know, and takes a grammar as `guided_json`. */
export const DYNAMO: Engine = {
  ...OPENAI,
  name: "Dynamo",
  recognizes: ({ owned_by }) => owned_by === "nvidia",
  rawRequest: (completion) => ({
    path: "/v1/completions",
    body: { ...plainCompletionBody(completion), guided_json: completion.grammar },
  }),
};
