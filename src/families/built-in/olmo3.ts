import type { Format } from "../format.ts";
import { CHATML_STOPS, CHATML_TURNS } from "./hermes.ts";
import { openedByTemplate, TIGHT_THINK } from "./parts.ts";

const OLMO_3: Format = {
  name: "olmo3",
  family: "olmo3",
  title: "Olmo 3 Instruct",
  checkpoints: /(?<![a-z])olmo[-_]?3/i,
  signature: /<function_calls>[\w.-]+\(/,
  template: {},
  think: TIGHT_THINK,
  specialTokens: [],
  stopTokens: CHATML_STOPS,
  turnMarkers: CHATML_TURNS,
  calls: [
    {
      syntax: "python",
      section: { open: "<function_calls>", close: "</function_calls>" },
      separator: "\n",
      isList: false,
    },
  ],
};

export const OLMO_FAMILY: Format[] = [
  {
    ...OLMO_3,
    name: "olmo3-think",
    title: "Olmo 3 Think",
    checkpoints: /(?<![a-z])olmo[-_]?3.*think/i,
    think: openedByTemplate(TIGHT_THINK),
  },
  OLMO_3,
];
