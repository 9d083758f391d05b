// A call that fits its schema may still have filler in a value, as in `{"mode":"engage\u00a0\u00a0"}`.

import { decayIn } from "../guards/argument-decay.ts";
import { unicodeEscapes } from "../json/escapes.ts";
import { textsIn } from "../json/json-text.ts";
import type { Turn } from "../turn/turn.ts";
import type { GoodText } from "./open-call.ts";
import type { CheckedCall, Review } from "./review-call.ts";

/** Each is looked for in the whole prompt. */
const MOST_RUNS = 16;

/** Makes a fault of a valid call that has filler which the model cannot have copied, and gives the text before that. */
export function decayed(
  call: CheckedCall,
  turn: Pick<Turn, "messages" | "tools">,
): (Review & { good: GoodText }) | undefined {
  const runs = new Set(textsIn(call.arguments).flatMap(decayIn));
  if (!runs.size) return undefined;
  const prompt = JSON.stringify([turn.messages, turn.tools]);
  const run = [...runs]
    .slice(0, MOST_RUNS)
    .find((text) => !spellingsOf(text).some((one) => prompt.includes(JSON.stringify(one).slice(1, -1))));
  if (run === undefined) return undefined;
  const fault = {
    rescue: "argument_decay",
    problem: `The model's arguments for ${call.name} have filler in a value.`,
  } as const;
  return {
    fault,
    fallback: call,
    good: { text: call.arguments.slice(0, Math.max(0, ...spellingsOf(run).map((one) => call.arguments.indexOf(one)))) },
  };
}

/** A result, or a call, may have the characters themselves, or escapes for them. */
function spellingsOf(text: string): string[] {
  const inCapitals = (char: string): string => `\\u${unicodeEscapes(char).slice(2).toUpperCase()}`;
  const escaped = [unicodeEscapes, inCapitals].map((spell) => text.replace(/[^ -~]/g, spell));
  return [text, ...escaped, text.replaceAll("\u00a0", "&nbsp;")];
}
