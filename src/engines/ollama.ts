import type { Engine } from "./engine.ts";
import { FINAL_USAGE, FINISHES } from "./wire.ts";

/** It has no raw request, because its `/v1/completions` puts the chat template around any prompt. */
export const OLLAMA: Engine = {
  name: "Ollama",
  // The owner is the model's namespace: `library` for `gpt-oss:20b`, and `ann` for `ann/tuned:latest`.
  recognizes({ id, owned_by }) {
    const namespace = /([^/]+)\/[^/]+:[^/]+$/.exec(String(id).slice(-256))?.[1];
    return owned_by === "library" || owned_by === "ollama" || (namespace !== undefined && owned_by === namespace);
  },
  contextLength: () => undefined,
  streaming: FINAL_USAGE,
  finishes: FINISHES,
  keepsSpecialTokens: {},
  continuesRendered: false,
  parsesCalls: true,
  lacksToolParser: () => false,
  isOverflow: (message) => /exceeds (the |maximum )?context length|longer than the context length/i.test(message),
};
