import type { Format } from "../format.ts";
import { openedByTemplate } from "./parts.ts";

function block(name: string): { open: string; close: string } {
  return { open: `<|START_${name}|>`, close: `<|END_${name}|>` };
}

const THINKING = { ...block("THINKING"), afterOpen: "", afterClose: "" };

const COMMAND: Format = {
  name: "command",
  family: "command",
  title: "Cohere Command R7B and Command A",
  checkpoints: /command[-_](?:r7b|a(?![a-z]))/i,
  signature: /<\|START_ACTION\|>/,
  template: {},
  think: THINKING,
  answer: { ...block("RESPONSE"), also: [block("TEXT")] },
  specialTokens: ["THINKING", "ACTION", "RESPONSE", "TEXT"].flatMap((name) => Object.values(block(name))),
  stopTokens: ["<|END_OF_TURN_TOKEN|>"],
  turnMarkers: ["START_OF_TURN", "END_OF_TURN", "SYSTEM", "USER", "CHATBOT"].map((name) => `<|${name}_TOKEN|>`),
  calls: [
    {
      syntax: "envelope",
      section: block("ACTION"),
      isList: true,
      keys: { index: "tool_call_id", name: "tool_name", arguments: "parameters" },
    },
  ],
};

export const COHERE_FAMILY: Format[] = [
  {
    ...COMMAND,
    name: "cohere2-moe",
    family: "cohere2-moe",
    title: "Cohere2MoE",
    checkpoints: /cohere2[-_]?moe/i,
    signature: /<\|START_TEXT\|>/,
    template: { thinkingSwitch: { off: { reasoning: false }, on: { reasoning: true } } },
    think: openedByTemplate(THINKING),
    answer: { ...block("TEXT"), also: [block("RESPONSE")] },
  },
  COMMAND,
];
