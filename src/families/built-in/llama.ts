import type { CallShape } from "../description.ts";
import type { Format } from "../format.ts";

const KEYS = { name: "name", arguments: "parameters" };
const PYTHON_TAG = { open: "<|python_tag|>", close: "" };
const PYTHON_SECTION = { open: "<|python_start|>", close: "<|python_end|>" };

const BARE_JSON: CallShape = { syntax: "envelope", keys: KEYS, separator: "; ", bare: "usual" };
const BARE_PYTHON: CallShape = { syntax: "python", isList: true };
const MARKED = [PYTHON_TAG, PYTHON_SECTION].flatMap((section): CallShape[] => [
  { syntax: "envelope", section, keys: KEYS },
  { syntax: "python", section, isList: true },
]);

export const LLAMA_FAMILY: Format[] = [
  {
    name: "llama4",
    family: "llama4",
    title: "Llama 4",
    checkpoints: /llama[-_]?4(?!b)/i,
    signature: /<\|header_start\|>assistant/,
    template: {},
    specialTokens: [PYTHON_SECTION.open, PYTHON_SECTION.close],
    stopTokens: ["<|eot|>", "<|eom|>", "<|end_of_text|>"],
    turnMarkers: ["<|header_", "<|eot|>", "<|eom|>", "<|begin_of_text|>", "<|end_of_text|>"],
    calls: [BARE_PYTHON, BARE_JSON, ...MARKED],
  },
  {
    name: "llama3",
    family: "llama3",
    title: "Llama 3.1 to 3.3",
    checkpoints: /llama[-_]?3(?!b)/i,
    signature: /<\|end_header_id\|>\s*(?:<\|python_tag\|>)?\{"name"/,
    template: { adaptations: ["single-calls"] },
    specialTokens: [PYTHON_TAG.open],
    stopTokens: ["<|eot_id|>", "<|eom_id|>", "<|end_of_text|>"],
    turnMarkers: [
      "<|start_header_id|>",
      "<|end_header_id|>",
      "<|eot_id|>",
      "<|eom_id|>",
      "<|begin_of_text|>",
      "<|end_of_text|>",
    ],
    calls: [BARE_JSON, BARE_PYTHON, ...MARKED],
  },
];
