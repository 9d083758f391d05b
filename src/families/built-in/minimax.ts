import type { Format } from "../format.ts";
import { openedByTemplate, THINK } from "./parts.ts";

const M2: Format = {
  name: "minimax-m2",
  family: "minimax-m2",
  title: "MiniMax M2",
  checkpoints: /minimax[-_]?m2/i,
  signature: /<minimax:tool_call>/,
  // The template prints only a system message that comes first.
  template: { adaptations: ["system-first"] },
  think: openedByTemplate(THINK),
  specialTokens: ["<minimax:tool_call>", "</minimax:tool_call>"],
  stopTokens: ["[e~["],
  turnMarkers: ["]~b]", "]~!b[", "[e~["],
  controlTokens: /\]~!?b[[\]]|\]!\w~\[|\]<\][\w ]+\[>\[/,
  calls: [
    {
      syntax: "named",
      section: { open: "<minimax:tool_call>\n", close: "\n</minimax:tool_call>" },
      separator: "\n",
      open: "<invoke name=",
      isQuoted: true,
      end: ">\n",
      arguments: { syntax: "tagged", open: "<parameter name=", isQuoted: true, end: ">", close: "</parameter>\n" },
      close: "</invoke>",
    },
  ],
};

/** M3 writes this before every tag of a call. */
const PREFIX = "]<]minimax[>[";

export const MINIMAX_FAMILY: Format[] = [
  {
    ...M2,
    name: "minimax-m3",
    family: "minimax-m3",
    title: "MiniMax M3",
    checkpoints: /minimax[-_]?m3/i,
    signature: /\]<\]minimax\[>\[/,
    template: {
      ...M2.template,
      keepsThoughts: true,
      thinkingSwitch: { off: { thinking_mode: "disabled" }, on: { thinking_mode: "enabled" } },
    },
    think: { open: "<mm:think>", close: "</mm:think>", afterOpen: "", afterClose: "" },
    specialTokens: [],
    calls: [
      {
        syntax: "named",
        section: { open: `${PREFIX}<tool_call>\n`, close: `\n${PREFIX}</tool_call>` },
        separator: "\n",
        open: `${PREFIX}<invoke name=`,
        isQuoted: true,
        end: ">",
        arguments: { syntax: "elements", prefix: PREFIX, item: "item" },
        close: `${PREFIX}</invoke>`,
      },
    ],
  },
  M2,
];
