// Has the origin print a few turns, from which the format of a model that the proxy does not know is learned.

import type { RenderedPrompt } from "../engines/engine.ts";
import { type Amendment, learnFormat, SAMPLE_TOOLS, SAMPLE_TURNS, type SampleTurn, WORDS } from "../formats/index.ts";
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
  const { answer, call, twoCalls, further } = SAMPLE_TURNS;
  const [atMedium, ...rendered] = await Promise.all([
    render([], thinkingIn(profile, "on")),
    render([], thinking),
    ...[answer, call, twoCalls, further].map((turn) =>
      render([messageOf(turn, profile)], { ...thinking, add_generation_prompt: false }),
    ),
  ]);
  const [opening, ...whole] = rendered.map(({ value }) => value?.ending.split(WORDS.question)[1]);
  if (opening === undefined) return undefined;
  const written = whole.map((text) => text && writtenAfter(opening, text));
  if (!written[0] || !written[1] || !written[3]) return undefined;
  const followers = [ANSWER.content, SHOWN.argument].map((text) => conversation.split(text)[1] ?? "");
  const prints = {
    opening,
    answer: written[0],
    call: written[1],
    twoCalls: written[2]?.includes(WORDS.names[1]) ? written[2] : undefined,
    further: written[3],
    followers,
  };
  const learned = learnFormat(prints, formatOf(profile));
  const efforts = effortsOfferedBy(atMedium.refusal ?? "", "medium");
  return learned && efforts?.length ? { ...learned, template: { efforts } } : learned;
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
