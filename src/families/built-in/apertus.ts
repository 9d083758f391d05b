import type { Format } from "../format.ts";
import { switchNamed } from "./parts.ts";

const SECTION = { open: "<|tools_prefix|>", close: "<|tools_suffix|>" };
const INNER = { open: "<|inner_prefix|>", close: "<|inner_suffix|>" };

export const APERTUS: Format = {
  name: "apertus",
  family: "apertus",
  title: "Apertus",
  checkpoints: /apertus/i,
  signature: /<\|tools_prefix\|>/,
  template: { thinkingSwitch: switchNamed("enable_thinking"), adaptations: ["system-first"] },
  think: { ...INNER, afterOpen: "", afterClose: "" },
  specialTokens: [SECTION.open, SECTION.close, INNER.open, INNER.close],
  stopTokens: ["<|assistant_end|>", "</s>"],
  turnMarkers: ["<|system_", "<|developer_", "<|user_", "<|assistant_"],
  calls: [{ syntax: "envelope", section: SECTION, isList: true, keys: {} }],
};
