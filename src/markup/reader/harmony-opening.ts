import { CHANNEL, END, MESSAGE, START } from "../../harmony/tokens.ts";
import type { Input, Reading } from "../../text/input.ts";

const AUTHOR = `${START}assistant`;
const CHANNELS = ["analysis", "commentary", "final"].map((name) => CHANNEL + name);

/** Whole openings of a Harmony message. A single token may well be a model talking about Harmony. */
export const HARMONY_OPENERS = ["", END].flatMap((end) => [AUTHOR, ...CHANNELS].map((opening) => end + opening));

/** Whether a Harmony message begins here. Muse's `<|start|>assistant to=user<|message|>Done.` has no channel. */
export function* opensHarmony(input: Input): Reading<boolean> {
  yield* input.literal(END);
  const hasAuthor = yield* input.literal(AUTHOR);
  if (yield* input.attempt(input.sequence("to="))) {
    const isFunction = yield* input.literal("functions.");
    if (!isFunction && !hasAuthor) return false;
    yield* input.run(/[\s<]/);
    if (yield* input.literal(MESSAGE)) return isFunction && (yield* input.nextVisible()) === "{";
    return isFunction || (yield* input.sequence(CHANNEL));
  }
  if (hasAuthor) return yield* input.sequence(CHANNEL);
  for (const channel of CHANNELS) if (yield* input.literal(channel)) return true;
  return false;
}
