import type { Format } from "../format.ts";

const MESSAGE = "<|message|>";
const END = "<|eom|>";

/** Each part of a turn is a message to someone: to the model itself, to the user, or to a tool. */
export const MUSE: Format = {
  name: "muse",
  family: "muse",
  title: "Muse Glimmer and Spark",
  checkpoints: /(?<![a-z])muse[-_]?(?:glimmer|spark)/i,
  signature: /<atem:function_calls>/,
  template: {},
  think: { open: ` to=self${MESSAGE}`, close: END, afterOpen: "", afterClose: "" },
  answer: {
    open: ` to=user${MESSAGE}`,
    close: END,
    also: [` to=commentary${MESSAGE}`, MESSAGE].map((open) => ({ open, close: END })),
  },
  messages: { start: "<|start|>assistant", end: END, callHeader: ` to={name}${MESSAGE}` },
  specialTokens: ["<|start|>", MESSAGE, END],
  stopTokens: ["<|eot|>"],
  turnMarkers: ["<|start|>", MESSAGE, END, "<|eot|>"],
  calls: [
    {
      syntax: "named",
      section: { open: "<atem:function_calls>\n", close: "\n</atem:function_calls>" },
      open: "<atem:invoke name=",
      isQuoted: true,
      end: ">\n",
      arguments: {
        syntax: "tagged",
        open: "<atem:parameter name=",
        isQuoted: true,
        end: ">",
        close: "</atem:parameter>\n",
      },
      close: "</atem:invoke>",
    },
  ],
};
