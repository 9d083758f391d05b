import type { CallShape } from "../description.ts";
import type { Format } from "../format.ts";
import { openedByTemplate, switchNamed, THINK, TIGHT_THINK } from "./parts.ts";

const DSML = "｜DSML｜";

/** `<｜DSML｜invoke name="f">⏎<｜DSML｜parameter name="k" string="true">v</｜DSML｜parameter>⏎</｜DSML｜invoke>` */
function dsmlCalls(prefix: string, section: string): CallShape {
  return {
    syntax: "named",
    section: { open: `<${prefix}${section}>\n`, close: `\n</${prefix}${section}>` },
    ...(prefix.startsWith(DSML) && { sectionPrefix: `<${DSML}` }),
    separator: "\n",
    open: `<${prefix}invoke name=`,
    isQuoted: true,
    end: ">\n",
    arguments: {
      syntax: "tagged",
      open: `<${prefix}parameter name=`,
      isQuoted: true,
      typeAttribute: ' string="{isString}"',
      end: ">",
      close: `</${prefix}parameter>\n`,
    },
    close: `</${prefix}invoke>`,
  };
}

const V3_2_CALLS = dsmlCalls(DSML, "function_calls");
const V4_CALLS = dsmlCalls(DSML, "tool_calls");
const V4_1_CALLS = dsmlCalls(`${DSML} `, "calls");
/** What is left where a server skips the DSML token, and what the model writes when it spells that token out. */
const GARBLED = [
  dsmlCalls(`｜${DSML}｜ `, "calls"),
  dsmlCalls(`｜${DSML}｜`, "tool_calls"),
  dsmlCalls("", "function_calls"),
  dsmlCalls("", "tool_calls"),
];

const SECTION = { open: "<｜tool▁calls▁begin｜>", close: "<｜tool▁calls▁end｜>" };
const CALL_BEGIN = "<｜tool▁call▁begin｜>";
const CALL_END = "<｜tool▁call▁end｜>";
const SEPARATOR = "<｜tool▁sep｜>";

const V3_CALLS: CallShape = {
  syntax: "named",
  section: SECTION,
  separator: "\n",
  open: `${CALL_BEGIN}function${SEPARATOR}`,
  end: "\n",
  arguments: { syntax: "json", isFenced: true },
  close: `\n\`\`\`${CALL_END}`,
};

const V3_1_CALLS: CallShape = {
  syntax: "named",
  section: SECTION,
  open: CALL_BEGIN,
  // That word here makes it a call of V3's.
  notName: "function",
  end: SEPARATOR,
  arguments: { syntax: "json" },
  close: CALL_END,
};

const V3: Format = {
  name: "deepseek-v3",
  family: "deepseek-v3",
  title: "DeepSeek V3",
  checkpoints: /deepseek[-_]?v3/i,
  signature: /<｜tool▁call▁begin｜>function<｜tool▁sep｜>/,
  // Its templates move a late system message to the top, and some encoders open no turn after one.
  template: { adaptations: ["system-first"] },
  think: THINK,
  specialTokens: [],
  stopTokens: ["<｜end▁of▁sentence｜>"],
  turnMarkers: [
    "<｜begin▁of▁sentence｜>",
    "<｜end▁of▁sentence｜>",
    "<｜System｜>",
    "<｜User｜>",
    "<｜Assistant｜>",
    "<｜tool▁output",
    "<｜latest_reminder｜>",
  ],
  calls: [V3_CALLS, V3_1_CALLS],
};

const V3_1: Format = {
  ...V3,
  name: "deepseek-v3.1",
  family: "deepseek-v3.1",
  title: "DeepSeek V3.1",
  checkpoints: /deepseek[-_]?v3[._][12]/i,
  signature: /<｜tool▁call▁begin｜>(?!function<)/,
  template: { ...V3.template, thinkingSwitch: switchNamed("thinking", "enable_thinking") },
  think: TIGHT_THINK,
  calls: [V3_1_CALLS, V3_CALLS],
};

const V4: Format = {
  ...V3_1,
  name: "deepseek-v4",
  family: "deepseek-v4",
  title: "DeepSeek V4",
  checkpoints: /deepseek[-_]?v4/i,
  signature: /<｜DSML｜tool_calls>/,
  template: { ...V3_1.template, keepsThoughts: true },
  // vLLM turns thinking on unless it is told otherwise, and maps every effort to the model's own.
  think: openedByTemplate(TIGHT_THINK),
  specialTokens: [DSML],
  calls: [V4_CALLS, V3_2_CALLS, V4_1_CALLS, ...GARBLED],
};

export const DEEPSEEK_FAMILY: Format[] = [
  {
    ...V4,
    name: "deepseek-v4.1",
    family: "deepseek-v4.1",
    title: "DeepSeek V4.1",
    checkpoints: /deepseek[-_]?v4[._][1-9]/i,
    signature: /<｜DSML｜ calls>/,
    template: { ...V4.template, efforts: ["none", "low", "high", "xhigh", "max"] },
    calls: [V4_1_CALLS, V4_CALLS, V3_2_CALLS, ...GARBLED],
  },
  V4,
  {
    ...V4,
    name: "deepseek-v3.2",
    family: "deepseek-v3.2",
    title: "DeepSeek V3.2",
    // V3.2-Exp still writes as V3.1 does.
    checkpoints: /deepseek[-_]?v3[._]2(?!-exp)/i,
    signature: /<｜DSML｜function_calls>/,
    template: V3_1.template,
    think: TIGHT_THINK,
    calls: [V3_2_CALLS, V4_CALLS, V4_1_CALLS, ...GARBLED],
  },
  V3_1,
  {
    ...V3,
    name: "deepseek-r1",
    title: "DeepSeek R1 and its distilled models",
    checkpoints: /deepseek[-_]?r1|r1[-_]distill/i,
    think: openedByTemplate(THINK),
  },
  V3,
];
