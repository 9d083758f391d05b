import type { NamedCalls } from "../description.ts";
import type { Format } from "../format.ts";
import { openedByTemplate, switchNamed, TIGHT_THINK } from "./parts.ts";

/**
 * `<tool_call>f<arg_key>k</arg_key><arg_value>v</arg_value></tool_call>`
 *
 * @param gap What the model writes between the tags.
 * @param suffix What ends the name of every tag.
 */
export function glmShape(gap: string, suffix = ""): NamedCalls {
  return {
    syntax: "named",
    separator: gap,
    open: `<tool_call${suffix}>`,
    end: gap,
    arguments: {
      syntax: "tagged",
      open: `<arg_key${suffix}>`,
      end: `</arg_key${suffix}>${gap}`,
      valueOpen: `<arg_value${suffix}>`,
      close: `</arg_value${suffix}>${gap}`,
    },
    close: `</tool_call${suffix}>`,
  };
}

export const GLM_CALLS = glmShape("");

const GLM: Format = {
  name: "glm",
  family: "glm",
  title: "GLM-4.7 to 5.1, Ling 3, Laguna",
  checkpoints: /(?<!chat)glm[-_]?(?:4[._][7-9](?![\db])|[5-9])|(?<![a-z])ling[-_]?3|laguna/i,
  signature: /<tool_call>[\w.-]+<arg_key>/,
  template: { thinkingSwitch: switchNamed("enable_thinking") },
  think: openedByTemplate(TIGHT_THINK),
  specialTokens: [],
  stopTokens: ["<|user|>", "<|observation|>", "<|endoftext|>", "<|role_end|>", "</assistant>"],
  turnMarkers: [
    "<|system|>",
    "<|user|>",
    "<|assistant|>",
    "<|observation|>",
    "<|endoftext|>",
    "<|role_end|>",
    "[gMASK]",
    "<sop>",
  ],
  controlTokens: /\[[gs]?MASK\]|<[se]op>/,
  calls: [GLM_CALLS],
};

export const GLM_FAMILY: Format[] = [
  {
    ...GLM,
    name: "glm4.5",
    family: "glm4.5",
    title: "GLM-4.5 and 4.6",
    checkpoints: /glm[-_]?4[._][56]/i,
    signature: /<tool_call>[\w.-]+\n<arg_key>/,
    think: { ...TIGHT_THINK, afterClose: "\n" },
    calls: [glmShape("\n")],
  },
  {
    ...GLM,
    name: "glm5.3",
    title: "GLM-5.3",
    checkpoints: /glm[-_]?5[._][3-9](?![\db])/i,
    // It always thinks, and reads any other word as `max`.
    template: { efforts: ["low", "high", "max"], keepsThoughts: true },
  },
  {
    ...GLM,
    name: "glm5.2",
    title: "GLM-5.2",
    checkpoints: /glm[-_]?5[._]2(?![\db])/i,
    // It reads any word but `high` as `max`.
    template: { ...GLM.template, efforts: ["high", "max"] },
  },
  GLM,
];
