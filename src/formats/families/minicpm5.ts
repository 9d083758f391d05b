import { calling, type Format, switchNamed, THINK } from "../format.ts";
import { namedCalls } from "../syntax/named-calls.ts";
import { taggedArguments } from "../syntax/tagged-arguments.ts";
import { CHATML_STOPS, CHATML_TURNS } from "./hermes.ts";

export const MINICPM_5: Format = {
  name: "minicpm5",
  family: "minicpm5",
  title: "MiniCPM5",
  checkpoints: /minicpm-?5/i,
  signature: /<function name="[^"]*"><param name=/,
  template: { thinkingSwitch: switchNamed("enable_thinking") },
  think: THINK,
  specialTokens: ["<function", "</function>", "<param", "</param>"],
  stopTokens: CHATML_STOPS,
  turnMarkers: CHATML_TURNS,
  ...calling(
    namedCalls({
      separator: "\n",
      open: "<function name=",
      isQuoted: true,
      end: ">",
      arguments: taggedArguments({ open: "<param name=", isQuoted: true, end: ">", isXml: true, close: "</param>" }),
      close: "</function>",
    }),
  ),
};
