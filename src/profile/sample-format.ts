// Has the origin print a few turns, from which the format of a model that the proxy does not know is learned.

import type { RenderedPrompt } from "../engines/engine.ts";
import type { Amendment } from "../families/index.ts";
import { learnFormat } from "../markup/learn/index.ts";
import type { SampleTurn } from "../markup/learn/sample-turns.ts";
import { SAMPLE_TOOLS, SAMPLE_TURNS, WORDS } from "../markup/learn/sample-turns.ts";
import type { EffortLevel } from "../turn/effort.ts";
import type { JsonObject } from "../turn/turn.ts";
import { formatOf, type Profile } from "./profile.ts";
import { effortsOfferedBy } from "./refusals.ts";
import { thinkingIn, thoughtFor } from "./sample-fields.ts";
import type { Sampled, Sampler } from "./sampler.ts";
import { ANSWER, SHOWN } from "./samples.ts";

const QUESTION = { role: "user", content: WORDS.question };
const TOOLS = SAMPLE_TOOLS.map(({ strict: _, ...tool }) => ({ type: "function", function: tool }));

/** @param conversation The template's print of a conversation that has a call, its result and an answer. */
export async function sampleFormat(
  sampler: Sampler,
  profile: Profile,
  conversation: string,
): Promise<Amendment | undefined> {
  const render = (messages: JsonObject[], fields: object): Promise<Sampled<RenderedPrompt>> =>
    sampler.render({ messages: [QUESTION, ...messages], tools: TOOLS, ...fields });
  // More templates take `high` than any other word, and a past turn is printed as if it had been given that.
  const thinking = thinkingIn(profile, "on", { effort: "high" });
  const openingAt = (effort: EffortLevel): Promise<Sampled<RenderedPrompt>> =>
    render([], thinkingIn(profile, "on", { effort }));
  const printOf = (turn: SampleTurn): Promise<Sampled<RenderedPrompt>> =>
    render([messageOf(turn, profile)], { ...thinking, add_generation_prompt: false });
  const [atHigh, atMedium, atLow, ...turns] = await Promise.all([
    openingAt("high"),
    openingAt("medium"),
    openingAt("low"),
    ...[SAMPLE_TURNS.answer, SAMPLE_TURNS.call, SAMPLE_TURNS.twoCalls, SAMPLE_TURNS.further].map(printOf),
  ]);
  const opening = afterQuestion(atHigh);
  if (opening === undefined) return undefined;
  const [answer, call, twoCalls, further] = turns.map((turn) => writtenAfter(opening, afterQuestion(turn) ?? ""));
  if (!answer || !call || !further) return undefined;
  const prints = {
    opening,
    otherOpenings: [atMedium, atLow].flatMap((sampled) => afterQuestion(sampled) ?? []),
    answer,
    call,
    twoCalls: twoCalls?.includes(WORDS.names[1]) ? twoCalls : undefined,
    further,
    followers: [ANSWER.content, SHOWN.argument].map((text) => conversation.split(text)[1] ?? ""),
  };
  const learned = learnFormat(prints, formatOf(profile));
  const efforts = effortsOfferedBy(atMedium.refusal ?? "", "medium");
  return learned && efforts?.length ? { ...learned, template: { efforts } } : learned;
}

function afterQuestion({ value }: Sampled<RenderedPrompt>): string | undefined {
  return value?.ending.split(WORDS.question)[1];
}

/** What a model would write after the prompt. A past turn that does not begin as a new one does shows nothing of that. */
function writtenAfter(opening: string, whole: string): string | undefined {
  return whole.startsWith(opening.trimEnd()) ? whole.slice(opening.trimEnd().length) : undefined;
}

function messageOf({ content, calls }: SampleTurn, profile: Profile): JsonObject {
  const toolCalls = calls.map((call, at) => ({ id: WORDS.ids[at], type: "function", function: call }));
  const thought = thoughtFor(profile, WORDS.thought);
  return { role: "assistant", content, ...thought, ...(calls.length > 0 && { tool_calls: toolCalls }) };
}
