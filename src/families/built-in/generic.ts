import type { CallShape } from "../description.ts";
import type { Format } from "../format.ts";
import { GLM_CALLS } from "./glm.ts";
import { HERMES_CALLS, NAME_AND_ARGUMENTS } from "./hermes.ts";
import { switchNamed, THINK } from "./parts.ts";
import { QWEN_XML_CALLS } from "./qwen-xml.ts";

/** Markup that so many models write that it is read in every family. */
export const COMMON = {
  think: THINK,
  calls: [HERMES_CALLS, QWEN_XML_CALLS, GLM_CALLS],
  /** A whole reply that is a call to a declared tool, with no tag or in one that the model has made up. */
  bareCall: { syntax: "envelope", keys: NAME_AND_ARGUMENTS, bare: "slip" } satisfies CallShape,
  stopTokens: ["<|end|>", "<|return|>", "<|call|>", "<|im_end|>", "<|endoftext|>"],
  /** With this, a model goes on to make up its tool's result. */
  result: "<tool_response>",
};

/** A model of no known family. It is also read for every other family's markers, but more strictly. */
export const GENERIC: Format = {
  name: "generic",
  family: "generic",
  title: "Any other model",
  // Qwen's and DeepSeek's names for the switch. A template ignores the one that it does not read.
  template: { thinkingSwitch: { ...switchNamed("enable_thinking", "thinking"), isGuess: true } },
  think: THINK,
  specialTokens: [],
  stopTokens: [],
  turnMarkers: [],
  calls: [],
};
