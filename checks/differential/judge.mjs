// Holds a reply to the turn that the generator meant.
import { isDeepStrictEqual } from "node:util";
import { stringifyExactly } from "../vllm/exact-json.mjs";
import { parsedCall } from "../vllm/judge.mjs";
import { ANNOUNCEMENT } from "./texts.mjs";

const CONTEXT_SHOWN = 70;

const withoutMarks = (text) => text.replace(/[⟦⟧]/g, "");
const withoutLayout = (json) => json.replace(/("(?:[^"\\]|\\.)*")|\s+/g, (_, string) => string ?? "");

/** Two values as text, around the first place where they differ. */
function contrast(got, meant) {
  const texts = [got, meant].map((value) => stringifyExactly(value) ?? "nothing");
  let at = 0;
  while (at < texts[0].length && texts[0][at] === texts[1][at]) at++;
  const [from, to] = [Math.max(0, at - CONTEXT_SHOWN), at + CONTEXT_SHOWN];
  return texts.map((text) => (from ? "…" : "") + text.slice(from, to) + (to < text.length ? "…" : "")).join(", not ");
}

/** How a reply differs from the turn, or undefined. White space at the ends of text and in JSON's layout is left open. */
export function differenceOf({ error, turns }, { turn: meant, request }) {
  if (error) return `error ${error.status ?? "in the stream"}: ${error.text.slice(0, 300)}`;
  if (!turns.length) return "the reply has no choice";
  const [got] = turns;
  const tidy = request.response_format ? withoutLayout : (text) => text.trim();
  const calls = (meant.tool_calls ?? []).map((call) => ({
    ...call,
    arguments: withoutMarks(stringifyExactly(call.arguments)),
  }));
  // OpenAI's API ends a call to a named tool with `stop`, and clients take either.
  const finish = request.tool_choice?.function && got.finish_reason === "stop" ? "tool_calls" : got.finish_reason;
  const parts = {
    tool_calls: [got.tool_calls.map(parsedCall), calls.map(parsedCall)],
    content: [tidy(got.content), tidy(withoutMarks(meant.content ?? ""))],
    reasoning: [got.reasoning.trim(), withoutMarks(meant.reasoning ?? "").trim()],
    finish_reason: [finish, calls.length ? "tool_calls" : "stop"],
  };
  const [name, pair] = Object.entries(parts).find(([, values]) => !isDeepStrictEqual(...values)) ?? [];
  return name && `${name} is ${contrast(...pair)}`;
}

/** What a turn that was right cost beyond one generation with no repair, or undefined. */
export function excessOf({ generations, report }, played, family) {
  if (played.looksLikeDecay) return undefined;
  const allowed = rescueAllowed(played, family);
  if (generations.length > (allowed ? 2 : 1)) return `it took ${generations.length} generations`;
  return report?.repairs.some((name) => name !== allowed) ? "it names a repair" : undefined;
}

/** The one rescue for which a right turn may take a second generation. It must still arrive as it was. */
function rescueAllowed({ request, turn }, family) {
  if (request.response_format) return family.isHarmony ? "response_format" : undefined;
  const announces = !turn.tool_calls?.length && turn.content?.trimEnd().endsWith(ANNOUNCEMENT);
  return announces && request.tools && request.messages.at(-1).role === "tool" ? "announced_call" : undefined;
}
