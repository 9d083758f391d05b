// Asks vLLM alone for one turn at many values of `stream_interval`, and compares each reply with the one for none.
import assert from "node:assert/strict";
import { isDeepStrictEqual } from "node:util";
import { differenceOf as faultIn } from "../differential/judge.mjs";
import { askChat, PATIENCE_MS } from "./ask-chat.mjs";
import { stringifyExactly } from "./exact-json.mjs";
import { parsedCall } from "./judge.mjs";
import { OSLO, REQUEST, SOUND_TURNS, TURNS_TO_BREAK } from "./turns.mjs";

export const INTERVALS = [...Array.from({ length: 19 }, (_, at) => at + 2), 32, 48, 64];

// Most sound turns fit in one event of 64 tokens. In these, the thought and the calls end in later ones.
const reasoning = "First see what they asked for, then check it against what is known of Tromsø. ".repeat(4).trim();
const LONG_TURNS = {
  "long-answer": { reasoning, content: `${SOUND_TURNS.answer.content}\n\n`.repeat(3).trim() },
  "long-calls": { reasoning, content: "Let me look.", tool_calls: [...SOUND_TURNS.code.tool_calls, OSLO] },
};

const WITH_TOOLS = Object.entries({ ...SOUND_TURNS, ...LONG_TURNS });
const ANSWERS = [
  ...WITH_TOOLS.filter(([, turn]) => !turn.tool_calls),
  ["answer-with-split-characters", TURNS_TO_BREAK.answer],
  ["one-word", { reasoning: "Easy.", content: "Yes" }],
];

const casesOf = (turns, request) => turns.map(([id, turn]) => ({ id, turn, request }));

/** Sound turns as cases `{id, turn, request}`, by what their request has. */
export const SWEEPS = {
  tools: casesOf(WITH_TOOLS, REQUEST),
  "no tools": casesOf(ANSWERS, { ...REQUEST, tools: undefined }),
};

function partsOf({ error, turns: [turn] = [] }) {
  return error ? { error } : { ...turn, tool_calls: turn.tool_calls.map(parsedCall) };
}

function trimmed(parts) {
  return { ...parts, content: parts.content?.trim(), reasoning: parts.reasoning?.trim() };
}

/** How two replies differ, if they do. With `isSpace`, it is only in white space around the reasoning or the answer. */
function differenceOf(reply, single) {
  const [got, wanted] = [partsOf(reply), partsOf(single)];
  if (isDeepStrictEqual(got, wanted)) return undefined;
  const what = Object.keys(got)
    .filter((key) => !isDeepStrictEqual(got[key], wanted[key]))
    .map((key) => `${key} is ${stringifyExactly(got[key])}, not ${stringifyExactly(wanted[key] ?? null)}`);
  return { what: what.join("; "), isSpace: isDeepStrictEqual(trimmed(got), trimmed(wanted)) };
}

/**
 * Plays a turn with no interval, at `secondsPerToken`, and then at every interval. Gives the `differences`, each with its
 * `interval`, and the `fault` if the reply with no interval is not the turn that was meant. It gives nothing if vLLM's
 * grammar forbids the turn.
 */
export async function sweepTurn(
  { model, vllm, writer },
  { turn, request, write = () => writer.write(turn) },
  secondsPerToken = 0,
) {
  const thinking = writer.thinksOnRequest && { chat_template_kwargs: { [writer.thinking]: true } };
  const ask = (stream_interval, signal) =>
    askChat(vllm.url, { model: writer.model, ...thinking, ...request, stream: true, stream_interval }, signal);
  const script = (generation) => ({ text: write(generation), skipsForbiddenSpace: true });
  const blocked = model.play((generation) => ({ ...script(generation), secondsPerToken }));
  const single = await ask(undefined, AbortSignal.any([blocked, AbortSignal.timeout(PATIENCE_MS)])).catch((error) => {
    if (!blocked.aborted) throw error;
  });
  assert.ok(await model.settles(), "a generation was left running");
  if (blocked.aborted) return undefined;
  model.play(script);
  const replies = await Promise.all(INTERVALS.map((interval) => ask(interval)));
  assert.ok(await model.settles(), "a generation was left running");
  return {
    fault: faultIn(single, { turn, request }),
    events: [single, ...replies].map(({ events }) => events?.length),
    differences: replies.flatMap((reply, at) => {
      const difference = differenceOf(reply, single);
      return difference ? [{ interval: INTERVALS[at], ...difference }] : [];
    }),
  };
}

/** Throws unless the largest interval gave fewer events than none. Else sameness would show nothing. */
export function expectHonoured(results) {
  const total = (at) => results.reduce((sum, { events }) => sum + (events.at(at) ?? 0), 0);
  assert.ok(total(-1) < total(0), "vLLM did not honour the interval");
}
