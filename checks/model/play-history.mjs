// Asks for the turn after a looping history, and judges whether the model moved on.
import { isDeepStrictEqual } from "node:util";
import { requestOf } from "./loop-histories.mjs";
import { playTask } from "./play-task.mjs";

/** Room for a call or a short answer, with no thought before it. */
const NO_THINKING = { chat_template_kwargs: { enable_thinking: false }, max_tokens: 160 };

function outcomeOf({ steps }, calls) {
  if (!calls.length) return "answer";
  const wasMade = ({ name, arguments: json }) =>
    steps.some(({ tool, args }) => tool.function.name === name && isDeepStrictEqual(args, JSON.parse(json || "{}")));
  return calls.every(wasMade) ? "repeat" : "new call";
}

/**
 * The result's `outcome` is `repeat`, `new call`, `answer`, or `fault` for a turn that is not well formed.
 * @param way `notes` to write into the history, an `opener` for the model to go on from, and whether it `isThinking`.
 */
export async function playHistory(player, history, { notes, opener, isThinking }) {
  const { id, seed, isPolling, stale } = history;
  const request = { ...requestOf(history, notes), ...(!isThinking && NO_THINKING) };
  if (opener) {
    request.messages.push({ role: "assistant", content: opener });
    Object.assign(request, { continue_final_message: true, add_generation_prompt: false });
  }
  const { result, transcript } = await playTask(player, { id, seed, request });
  const [{ fault, repairs }] = result.turns;
  const outcome = fault ? "fault" : outcomeOf(history, transcript[0].seen.calls);
  return { result: { task: id, isPolling, stale, outcome, fault, repairs }, transcript };
}
