import type { NamedCalls } from "../description.ts";
import type { Format } from "../format.ts";
import { switchNamed } from "./parts.ts";

/** `<|tool_call>call:f{k:<|"|>v<|"|>,n:3}<tool_call|>`, with any three tokens. */
function gemmaCalls(open: string, quote: string, close: string): NamedCalls {
  return {
    syntax: "named",
    open: `${open}call:`,
    alsoOpens: [`${open}:`, open],
    end: "",
    arguments: { syntax: "quoted", quote },
    close,
  };
}

const GEMMA_4_TOKENS = ["<|tool_call>", '<|"|>', "<tool_call|>"] as const;
const GEMMA_4_CALLS = gemmaCalls(...GEMMA_4_TOKENS);
const FUNCTION_TOKENS = ["<start_function_call>", "<escape>", "<end_function_call>"] as const;

const GEMMA_3: Format = {
  name: "gemma3",
  family: "gemma3",
  title: "Gemma 3, which has no call syntax of its own",
  checkpoints: /gemma[-_]?3/i,
  template: { adaptations: ["system-first", "alternate"] },
  specialTokens: [],
  stopTokens: ["<end_of_turn>", "<eos>"],
  turnMarkers: ["<start_of_turn>", "<end_of_turn>", "<bos>", "<eos>"],
  controlTokens: /<(?:bos|eos|pad|unk|mask|unused\d+|(?:start|end)_\w+)>/,
  calls: [],
};

export const GEMMA_FAMILY: Format[] = [
  {
    ...GEMMA_3,
    name: "functiongemma",
    family: "functiongemma",
    title: "FunctionGemma",
    checkpoints: /function[-_]?gemma/i,
    signature: /<start_function_call>/,
    template: {},
    specialTokens: FUNCTION_TOKENS,
    stopTokens: [...GEMMA_3.stopTokens, "<start_function_response>"],
    calls: [gemmaCalls(...FUNCTION_TOKENS)],
  },
  {
    ...GEMMA_3,
    name: "gemma4",
    family: "gemma4",
    title: "Gemma 4",
    checkpoints: /gemma[-_]?4(?!b)/i,
    signature: /<\|tool_call>call:|<\|turn>model/,
    template: { thinkingSwitch: switchNamed("enable_thinking") },
    think: {
      open: "<|channel>thought",
      close: "<channel|>",
      also: [{ open: "<|channel>", close: "<channel|>" }],
      afterOpen: "\n",
      afterClose: "",
    },
    specialTokens: [...GEMMA_4_TOKENS, "<|channel>", "<channel|>"],
    stopTokens: ["<turn|>", "<|tool_response>", "<eos>"],
    turnMarkers: ["<|turn>", "<turn|>", "<|tool_response>", "<tool_response|>", "<bos>", "<eos>"],
    calls: [GEMMA_4_CALLS, { ...GEMMA_4_CALLS, open: "call:", alsoOpens: [], bare: "slip" }],
  },
  GEMMA_3,
];
