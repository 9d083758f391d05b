import type { Format } from "../format.ts";
import { hermesCalls } from "./hermes.ts";
import { switchNamed } from "./parts.ts";

export const LONGCAT: Format = {
  name: "longcat",
  family: "longcat",
  title: "LongCat",
  checkpoints: /longcat/i,
  signature: /<longcat_tool_call>\s*\{/,
  template: { thinkingSwitch: switchNamed("enable_thinking") },
  specialTokens: [],
  stopTokens: ["</longcat_s>"],
  turnMarkers: ["<longcat_s>", "</longcat_s>", "<longcat_system>", "<longcat_user>", "<longcat_assistant>"],
  controlTokens: /<\/?longcat_\w+>/,
  calls: [hermesCalls("longcat_tool_call")],
};
