import type { CallShape } from "../description.ts";
import type { Format } from "../format.ts";
import { NAME_AND_ARGUMENTS } from "./hermes.ts";

const TOOL_CALLS = "[TOOL_CALLS]";

/** From tokenizer v11: `[TOOL_CALLS]f[ARGS]{…}` for each call. */
const NAMED: CallShape = {
  syntax: "named",
  open: TOOL_CALLS,
  idMarker: "[CALL_ID]",
  end: "[ARGS]",
  arguments: { syntax: "json" },
  close: "",
};

/** Before that: `[TOOL_CALLS][{"name": "f", "arguments": {…}}]`. */
const LISTED: CallShape = {
  syntax: "envelope",
  section: { open: TOOL_CALLS, close: "" },
  isList: true,
  keys: NAME_AND_ARGUMENTS,
};

/** The closer that some fine-tunes add. */
const CLOSED: CallShape = { ...LISTED, section: { open: TOOL_CALLS, close: "[/TOOL_CALLS]" } };

const ADAPTATIONS = ["system-first", "no-empty-assistant", "alternate", "no-template-options"] as const;

const MISTRAL: Format = {
  name: "mistral",
  family: "mistral",
  title: "Mistral Small 3.2, Ministral 3, Devstral",
  checkpoints: /m(?:i|ini|agi)stral|devstral|codestral/i,
  signature: /\[TOOL_CALLS\]\w/,
  template: {
    // A tokenizer with no think tokens fails on past reasoning.
    adaptations: [...ADAPTATIONS, "no-reasoning-field"],
    efforts: ["none", "high"],
    callId: "nine-characters",
  },
  think: { open: "[THINK]", close: "[/THINK]", afterOpen: "", afterClose: "" },
  specialTokens: [TOOL_CALLS, "[CALL_ID]", "[ARGS]", "[THINK]", "[/THINK]"],
  stopTokens: ["</s>"],
  turnMarkers: [
    "<s>",
    "</s>",
    ...["INST", "SYSTEM_PROMPT", "AVAILABLE_TOOLS", "TOOL_RESULTS"].flatMap((name) => [`[${name}]`, `[/${name}]`]),
  ],
  controlTokens: /\[\/?[A-Z_]{3,30}\]|<s>|<SPECIAL_\d+>/,
  calls: [NAMED, LISTED, CLOSED],
};

export const MISTRAL_FAMILY: Format[] = [
  {
    ...MISTRAL,
    name: "mistral-nemo",
    family: "mistral-nemo",
    title: "Mistral 7B, Nemo, Mixtral, and others up to Small 3.1",
    checkpoints: /mistral[-_](?:7b|nemo)|mixtral|pixtral|stral.*[-_](?:24\d\d|250[1-3])(?!\d)/i,
    signature: /\[TOOL_CALLS\] ?\[/,
    calls: [LISTED, NAMED, CLOSED],
  },
  {
    ...MISTRAL,
    name: "magistral",
    title: "Magistral, Mistral Small 4 and Medium 3.5, Ministral 3 Reasoning",
    checkpoints: /magistral|stral.*(?:reasoning|small[-_]4|medium[-_]3\.5)/i,
    template: { ...MISTRAL.template, adaptations: ADAPTATIONS },
  },
  MISTRAL,
];
