import type { CallShape, Tags } from "../description.ts";
import type { Format } from "../format.ts";
import { glmShape } from "./glm.ts";
import { NAME_AND_ARGUMENTS } from "./hermes.ts";
import { openedByTemplate, switchNamed, THINK, TIGHT_THINK } from "./parts.ts";

const SUFFIX = ":opensource";

/** GLM's form inside a section, with a tag after the name. */
function hy3Calls(suffix: string): CallShape {
  return {
    ...glmShape("\n", suffix),
    section: { open: `<tool_calls${suffix}>\n`, close: `\n</tool_calls${suffix}>` },
    end: `<tool_sep${suffix}>\n`,
  };
}

/** Each checkpoint of Hy4 has a suffix of its own, which is learned. These serve where the origin cannot render. */
const HY4_SUFFIXES = [":6124c78e", SUFFIX, ""];
const thinkTags = (suffix: string): Tags => ({ open: `<think${suffix}>`, close: `</think${suffix}>` });

export const HUNYUAN_FAMILY: Format[] = [
  {
    name: "hy3",
    family: "hy3",
    title: "Hunyuan Hy3",
    checkpoints: /(?<![a-z])hy-?3/i,
    signature: /<tool_sep:opensource>/,
    template: {
      efforts: ["low", "high"],
      thinkingSwitch: { off: { reasoning_effort: "no_think" }, on: { reasoning_effort: "high" } },
      keepsThoughts: true,
    },
    think: { ...TIGHT_THINK, ...thinkTags(SUFFIX) },
    specialTokens: [],
    stopTokens: [`<｜hy_eos${SUFFIX}｜>`],
    turnMarkers: ["<｜hy_"],
    calls: [hy3Calls(SUFFIX), hy3Calls("")],
  },
  {
    name: "hy4",
    family: "hy4",
    title: "Hunyuan Hy4",
    checkpoints: /(?<![a-z])hy-?4/i,
    signature: /<tool_call:6124c78e>[\w.-]+<arg_key/,
    template: { thinkingSwitch: { off: { reasoning_effort: "no_think" } } },
    think: openedByTemplate({ ...TIGHT_THINK, ...thinkTags(":6124c78e"), also: HY4_SUFFIXES.slice(1).map(thinkTags) }),
    specialTokens: [],
    stopTokens: HY4_SUFFIXES.map((suffix) => `<｜hy_eos${suffix}｜>`),
    turnMarkers: ["<｜hy_"],
    calls: HY4_SUFFIXES.map((suffix) => ({
      ...glmShape("", suffix),
      section: { open: `<tool_calls${suffix}>`, close: `</tool_calls${suffix}>` },
    })),
  },
  {
    name: "hunyuan",
    family: "hunyuan",
    title: "Hunyuan A13B",
    checkpoints: /hunyuan[-_]?a13b/i,
    template: { thinkingSwitch: switchNamed("enable_thinking") },
    think: { ...THINK, afterClose: "\n" },
    answer: { open: "<answer>", close: "</answer>" },
    specialTokens: [],
    stopTokens: ["<|eos|>"],
    turnMarkers: ["<|startoftext|>", "<|extra_", "<|eos|>"],
    calls: [
      {
        syntax: "envelope",
        section: { open: "<tool_calls>", close: "</tool_calls>" },
        isList: true,
        keys: NAME_AND_ARGUMENTS,
      },
    ],
  },
];
