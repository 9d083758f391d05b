import type { Format } from "../format.ts";
import { CHATML_STOPS, CHATML_TURNS } from "./hermes.ts";
import { TIGHT_THINK } from "./parts.ts";

const SECTION = { open: "<|tool_call_start|>", close: "<|tool_call_end|>" };

export const LFM_2: Format = {
  name: "lfm2",
  family: "lfm2",
  title: "LFM2 and LFM2.5",
  checkpoints: /lfm-?2/i,
  signature: /<\|tool_call_start\|>/,
  // Most of its templates never read `tool_calls`, and the others print them as this does.
  template: { adaptations: ["calls-in-text"] },
  think: TIGHT_THINK,
  specialTokens: [SECTION.open, SECTION.close],
  stopTokens: CHATML_STOPS,
  turnMarkers: CHATML_TURNS,
  calls: [
    { syntax: "python", section: SECTION, isList: true },
    { syntax: "python", isList: true, bare: "slip" },
  ],
};
