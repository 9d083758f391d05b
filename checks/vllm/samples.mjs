// The requests with which the proxy learns what a server does. They are no turn's, so the checks do not count them.
import { forcedBeginning } from "./grammars.mjs";

/** Whether the engine runs a sample: a chat request for one token. */
export const isSample = ({ id, sampling }) => id.startsWith("chatcmpl-") && sampling.max_tokens === 1;

/** The same for one of the relay's exchanges. */
export const asksForSample = ({ path, sent }) => path === "/v1/chat/completions" && JSON.parse(sent).max_tokens === 1;

/** How this model would begin its reply to a sample. Only the first token is used. */
export function sampleText({ thought: [open, close], isHarmony }, { prompt, constrained, grammar }) {
  const end = prompt.trimEnd();
  // Every prompt of gpt-oss ends as a thought does.
  const isAfterThought = end.endsWith(close) && !isHarmony;
  const forced = (constrained || isAfterThought) && forcedBeginning(grammar);
  if (forced) return forced;
  if (end.endsWith(open)) return "The";
  return isAfterThought ? "Hello" : open;
}
