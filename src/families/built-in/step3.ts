import type { Format } from "../format.ts";
import { THINK } from "./parts.ts";

const SECTION = { open: "<｜tool_calls_begin｜>", close: "<｜tool_calls_end｜>" };
const WRAPPER = { open: "<｜tool_call_begin｜>function<｜tool_sep｜>", close: "<｜tool_call_end｜>" };

export const STEP_3: Format = {
  name: "step3",
  family: "step3",
  title: "Step 3",
  checkpoints: /(?<![a-z])step-?3(?![\d.p]|-vl)/i,
  signature: /<steptml:invoke/,
  template: {},
  think: THINK,
  specialTokens: [SECTION.open, SECTION.close, "<｜tool_call_begin｜>", "<｜tool_sep｜>", WRAPPER.close],
  stopTokens: ["<|EOT|>", "<｜end▁of▁sentence｜>"],
  turnMarkers: ["<|BOT|>", "<|EOT|>", "<｜begin▁of▁sentence｜>", "<｜end▁of▁sentence｜>"],
  calls: [
    {
      syntax: "named",
      section: SECTION,
      wrapper: WRAPPER,
      open: "<steptml:invoke name=",
      isQuoted: true,
      end: ">",
      arguments: {
        syntax: "tagged",
        open: "<steptml:parameter name=",
        isQuoted: true,
        end: ">",
        close: "</steptml:parameter>",
      },
      close: "</steptml:invoke>",
    },
  ],
};
