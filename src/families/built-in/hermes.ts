import type { CallShape } from "../description.ts";
import type { Format } from "../format.ts";
import { openedByTemplate, switchNamed, THINK } from "./parts.ts";

export const NAME_AND_ARGUMENTS = { name: "name", arguments: "arguments" };
export const CHATML_STOPS = ["<|im_end|>", "<|endoftext|>"];
export const CHATML_TURNS = ["<|im_start|>", ...CHATML_STOPS];
export const GRANITE_TURNS = ["<|start_of_role|>", "<|end_of_role|>", "<|end_of_text|>"];

/** `<tool_call>⏎{"name": "f", "arguments": {…}}⏎</tool_call>`, under any name for the tag. */
export function hermesCalls(tag: string): CallShape {
  const wrapper = { open: `<${tag}>\n`, close: `\n</${tag}>` };
  return { syntax: "envelope", wrapper, separator: "\n", keys: NAME_AND_ARGUMENTS };
}

export const HERMES_CALLS = hermesCalls("tool_call");

const HERMES: Format = {
  name: "hermes",
  family: "hermes",
  title: "Qwen2.5, Qwen3, Hermes",
  checkpoints: /qwen|qwq|hermes/i,
  signature: /<tool_call>\s*\{"name"/,
  template: { thinkingSwitch: switchNamed("enable_thinking") },
  think: THINK,
  specialTokens: [],
  stopTokens: CHATML_STOPS,
  turnMarkers: CHATML_TURNS,
  calls: [HERMES_CALLS],
};

export const HERMES_FAMILY: Format[] = [
  {
    ...HERMES,
    name: "smollm3",
    title: "SmolLM3",
    checkpoints: /smollm-?3/i,
    // Its template never reads `tool_calls`, and prints only a system message that comes first.
    template: { ...HERMES.template, adaptations: ["calls-in-text", "system-first"] },
    think: { ...THINK, afterClose: "\n" },
  },
  {
    ...HERMES,
    name: "granite4",
    title: "Granite 4.0 and 4.1",
    checkpoints: /granite[-_]?4/i,
    template: {},
    stopTokens: ["<|end_of_text|>"],
    turnMarkers: GRANITE_TURNS,
  },
  {
    ...HERMES,
    name: "qwen3-thinking",
    title: "QwQ, and Qwen3's Thinking checkpoints",
    checkpoints: /qwq(?!.*preview)|qwen3.*thinking/i,
    // They always think.
    template: {},
    think: openedByTemplate(THINK),
  },
  HERMES,
];
