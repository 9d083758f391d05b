import type { CallShape } from "../description.ts";
import type { Format } from "../format.ts";
import { GRANITE_TURNS, NAME_AND_ARGUMENTS } from "./hermes.ts";
import { switchNamed } from "./parts.ts";

function listAfter(open: string): CallShape {
  return { syntax: "envelope", section: { open, close: "" }, isList: true, keys: NAME_AND_ARGUMENTS };
}

export const GRANITE_3: Format = {
  name: "granite3",
  family: "granite3",
  title: "Granite 3",
  checkpoints: /granite[-_]?(?:3\.\d|20b)/i,
  signature: /<\|tool_call\|>.*<\|start_of_role\|>/s,
  // Its template never reads `tool_calls`.
  template: { thinkingSwitch: switchNamed("thinking"), adaptations: ["calls-in-text"] },
  specialTokens: ["<|tool_call|>"],
  stopTokens: ["<|end_of_text|>"],
  turnMarkers: GRANITE_TURNS,
  calls: [listAfter("<|tool_call|>"), listAfter("<function_call>")],
};
