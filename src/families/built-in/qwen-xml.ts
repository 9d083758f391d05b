import type { CallShape } from "../description.ts";
import type { Format } from "../format.ts";
import { CHATML_STOPS, CHATML_TURNS } from "./hermes.ts";
import { openedByTemplate, switchNamed, THINK, TIGHT_THINK } from "./parts.ts";

/** `<tool_call>⏎<function=f>⏎<parameter=k>⏎v⏎</parameter>⏎</function>⏎</tool_call>`, under any name for the tag. */
function xmlCalls(tag: string, { isPadded }: { isPadded: boolean }): CallShape {
  return {
    syntax: "named",
    wrapper: { open: `<${tag}>\n`, close: `\n</${tag}>` },
    separator: "\n",
    open: "<function=",
    end: ">\n",
    arguments: { syntax: "tagged", open: "<parameter=", end: ">", isPadded, close: "</parameter>\n" },
    close: "</function>",
  };
}

export const QWEN_XML_CALLS = xmlCalls("tool_call", { isPadded: true });

const QWEN_XML: Format = {
  name: "qwen-xml",
  family: "qwen-xml",
  title: "Qwen3-Coder",
  checkpoints: /qwen-?3[-_]coder/i,
  signature: /<tool_call>\s*<function=/,
  template: { thinkingSwitch: switchNamed("enable_thinking") },
  think: THINK,
  specialTokens: [],
  stopTokens: CHATML_STOPS,
  turnMarkers: CHATML_TURNS,
  calls: [QWEN_XML_CALLS],
};

const QWEN_3_5: Format = {
  ...QWEN_XML,
  name: "qwen3.5",
  title: "Qwen3.5 to 3.7",
  checkpoints: /qwen-?3[._][5-7](?![\db])/i,
  template: { ...QWEN_XML.template, adaptations: ["system-first"] },
  think: openedByTemplate(THINK),
};

export const QWEN_XML_FAMILY: Format[] = [
  {
    ...QWEN_XML,
    name: "seed-oss",
    family: "seed-oss",
    title: "Seed-OSS",
    checkpoints: /seed[-_]?oss/i,
    signature: /<seed:tool_call>/,
    template: { thinkingSwitch: { off: { thinking_budget: 0 } }, keepsThoughts: true },
    think: { open: "<seed:think>", close: "</seed:think>", afterOpen: "", afterClose: "\n" },
    specialTokens: ["<seed:think>", "</seed:think>", "<seed:tool_call>", "</seed:tool_call>"],
    stopTokens: ["<seed:eos>"],
    turnMarkers: ["<seed:bos>", "<seed:eos>"],
    controlTokens: /<\/?seed:\w+>/,
    calls: [xmlCalls("seed:tool_call", { isPadded: false })],
  },
  {
    ...QWEN_XML,
    name: "zaya",
    family: "zaya",
    title: "Zaya",
    checkpoints: /zaya/i,
    signature: /<zyphra_tool_call>/,
    calls: [xmlCalls("zyphra_tool_call", { isPadded: true })],
  },
  {
    ...QWEN_XML,
    name: "mimo",
    title: "MiMo V2",
    checkpoints: /mimo[-_]?v[2-9]/i,
    think: TIGHT_THINK,
    calls: [xmlCalls("tool_call", { isPadded: false })],
  },
  {
    ...QWEN_XML,
    name: "nemotron3",
    title: "Nemotron 3, Granite 4.2, LFM3",
    checkpoints: /nemotron[-_]?3|granite[-_]?4\.[2-9]|lfm-?3/i,
    think: openedByTemplate({ ...THINK, afterClose: "\n" }),
  },
  {
    ...QWEN_XML,
    name: "step3.5",
    title: "Step 3.5, 3.7 and 5",
    checkpoints: /step(?:fun)?[-_]?(?:3[.p][5-9]|5(?![\dbk]))/i,
    template: {},
    think: openedByTemplate({ ...THINK, afterClose: "\n" }),
  },
  { ...QWEN_3_5, name: "qwen4", title: "Qwen4", checkpoints: /qwen-?4(?![\db])/i },
  {
    ...QWEN_3_5,
    name: "qwen3.8",
    title: "Qwen3.8",
    checkpoints: /qwen-?3[._][89](?![\db])/i,
    template: { ...QWEN_3_5.template, efforts: ["low", "medium", "xhigh"], keepsThoughts: true },
  },
  QWEN_3_5,
  QWEN_XML,
];
