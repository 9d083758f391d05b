import type { Format } from "../format.ts";
import { NAME_AND_ARGUMENTS } from "./hermes.ts";
import { openedByTemplate, switchNamed, THINK } from "./parts.ts";

export const NEMOTRON_NANO_2: Format = {
  name: "nemotron-nano2",
  family: "nemotron-nano2",
  title: "Nemotron Nano v2",
  checkpoints: /nemotron[-_]nano.*v2/i,
  signature: /<TOOLCALL>/,
  // The template prints only a system message that comes first.
  template: { thinkingSwitch: switchNamed("enable_thinking"), adaptations: ["system-first"] },
  think: openedByTemplate(THINK),
  specialTokens: [],
  stopTokens: ["<SPECIAL_12>"],
  turnMarkers: ["<SPECIAL_"],
  controlTokens: /<SPECIAL_\d+>|<\/?s>|\[\/?[A-Z_]{3,30}\]/,
  calls: [
    {
      syntax: "envelope",
      section: { open: "<TOOLCALL>", close: "</TOOLCALL>" },
      isList: true,
      keys: NAME_AND_ARGUMENTS,
    },
  ],
};
