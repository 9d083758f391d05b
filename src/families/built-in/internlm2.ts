import type { Format } from "../format.ts";

export const INTERNLM_2: Format = {
  name: "internlm2",
  family: "internlm2",
  title: "InternLM2 and 2.5",
  checkpoints: /internlm-?2/i,
  signature: /<\|action_start\|>/,
  template: {},
  specialTokens: ["<|action_start|>", "<|plugin|>", "<|action_end|>"],
  stopTokens: ["<|im_end|>", "</s>"],
  turnMarkers: ["<|im_start|>", "<|im_end|>"],
  calls: [
    {
      syntax: "envelope",
      wrapper: { open: "<|action_start|><|plugin|>\n", close: "<|action_end|>" },
      keys: { name: "name", arguments: "parameters" },
    },
  ],
};
