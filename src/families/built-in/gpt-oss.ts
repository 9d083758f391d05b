import { HARMONY_PROMPT } from "../../harmony/prompt.ts";
import { CALL, CONTROL_TOKENS, END_OF_TEXT, RETURN } from "../../harmony/tokens.ts";
import type { Format } from "../format.ts";

/** `ownPrompt` renders and parses Harmony. The markers here count only on a server that has no raw route, such as Ollama. */
export const HARMONY: Format = {
  name: "harmony",
  family: "harmony",
  title: "gpt-oss",
  checkpoints: /gpt[-_ ]?oss/i,
  // Muse has `<|start|>` and `<|message|>` too, but no channels.
  signature: /<\|channel\|>(?:analysis|commentary|final)/,
  template: { efforts: ["low", "medium", "high"] },
  ownPrompt: HARMONY_PROMPT,
  specialTokens: [],
  stopTokens: [RETURN, CALL, END_OF_TEXT],
  turnMarkers: CONTROL_TOKENS,
  makesOneCall: true,
  decaysInArguments: true,
  calls: [],
};
