import type { Format } from "../format.ts";
import { openedByTemplate, switchNamed, TIGHT_THINK } from "./parts.ts";

const SECTION = { open: "<|tool_calls_section_begin|>", close: "<|tool_calls_section_end|>" };
const CALL_BEGIN = "<|tool_call_begin|>";
const ARGUMENTS_BEGIN = "<|tool_call_argument_begin|>";
const CALL_END = "<|tool_call_end|>";

const K2: Format = {
  name: "kimi-k2",
  family: "kimi-k2",
  title: "Kimi K2 and K2-Thinking",
  checkpoints: /kimi[-_]?k2/i,
  signature: /<\|tool_calls_section_begin\|>/,
  // The template shows a past call only by its id, from which the model reads the name.
  template: { thinkingSwitch: switchNamed("thinking"), callId: "functions.{name}:{index}" },
  think: TIGHT_THINK,
  specialTokens: [SECTION.open, SECTION.close, CALL_BEGIN, ARGUMENTS_BEGIN, CALL_END],
  stopTokens: ["<|im_end|>", "[EOS]"],
  turnMarkers: ["<|im_", "[BOS]", "[EOS]", "[EOT]"],
  controlTokens: /\[(?:BOS|EOT|UNK|PAD)\]/,
  calls: [
    {
      syntax: "named",
      section: SECTION,
      open: `${CALL_BEGIN}functions.`,
      alsoOpens: [CALL_BEGIN],
      suffix: ":{index}",
      end: ARGUMENTS_BEGIN,
      arguments: { syntax: "json" },
      close: CALL_END,
    },
  ],
};

const OPEN = "<|open|>";
const CLOSE = "<|close|>";
const SEP = "<|sep|>";

function element(name: string): { open: string; close: string } {
  return { open: OPEN + name + SEP, close: CLOSE + name + SEP };
}

const K3: Format = {
  name: "kimi-k3",
  family: "kimi-k3",
  title: "Kimi K3",
  checkpoints: /kimi[-_]?k3/i,
  signature: /<\|open\|>(?:message role=|think<\|sep\|>)/,
  template: {
    thinkingSwitch: switchNamed("thinking"),
    efforts: ["none", "low", "high", "max"],
    printsToolChoice: true,
    keepsThoughts: true,
  },
  think: openedByTemplate({ ...element("think"), afterOpen: "", afterClose: "" }),
  answer: { ...element("response"), alsoCloses: element("message").close },
  specialTokens: [OPEN, CLOSE, SEP],
  stopTokens: ["<|end_of_msg|>"],
  turnMarkers: [`${OPEN}message`, `${CLOSE}message`, "<|end_of_msg|>"],
  calls: [
    {
      syntax: "named",
      section: element("tools"),
      open: `${OPEN}call tool=`,
      isQuoted: true,
      suffix: ' index="{position}"',
      end: SEP,
      arguments: {
        syntax: "tagged",
        open: `${OPEN}argument key=`,
        isQuoted: true,
        typeAttribute: ' type="{type}"',
        end: SEP,
        close: element("argument").close,
      },
      jsonBlock: { open: `${OPEN}json type="object"${SEP}`, close: element("json").close },
      close: element("call").close,
    },
  ],
};

export const KIMI_FAMILY: Format[] = [
  {
    ...K3,
    name: "kimi-k3.1",
    title: "Kimi K3.1",
    checkpoints: /kimi[-_]?k3[._][1-9]/i,
    template: { ...K3.template, efforts: ["none", "low", "medium", "high", "max"] },
  },
  K3,
  {
    ...K2,
    name: "kimi-k2.5",
    title: "Kimi K2.5 to K2.7",
    checkpoints: /kimi[-_]?k2[._][5-9]/i,
    think: openedByTemplate(TIGHT_THINK),
  },
  K2,
];
