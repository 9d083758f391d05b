import type { Format } from "../format.ts";
import { NAME_AND_ARGUMENTS } from "./hermes.ts";

export const PHI_4_MINI: Format = {
  name: "phi4-mini",
  family: "phi4-mini",
  title: "Phi-4-mini",
  checkpoints: /phi[-_]?4[-_]mini(?!.*reasoning)/i,
  signature: /functools\[/,
  template: {},
  specialTokens: [],
  stopTokens: ["<|end|>"],
  turnMarkers: ["<|system|>", "<|user|>", "<|assistant|>", "<|end|>", "<|endoftext|>"],
  // `functools` is also a word of Python's, so it counts only as the start of a reply.
  calls: [
    {
      syntax: "envelope",
      bare: "usual",
      section: { open: "functools", close: "" },
      isList: true,
      keys: NAME_AND_ARGUMENTS,
    },
  ],
};
