// What an origin has been seen to do with a model, which decides whether a turn starts on the chat route or raw.
import type { Member } from "../origin/member.ts";
import { Observations } from "./observations.ts";
import { Probes } from "./probe.ts";
import { refusalOfSample } from "./refusal-probe.ts";
import type { TurnContext } from "./route.ts";
import { SAMPLE_QUESTION, SAMPLE_TOOL } from "./template/template-probe.ts";
import { wireMessages, wireTool } from "./template/wire.ts";

const thinks = new Observations<boolean>();
const forcesWithoutThinking = new Observations<true>();
const lacksToolParser = new Probes<boolean>();

/** Notes whether a model thought, in a generation that nothing kept it from thinking. Once seen, thinking is believed. */
export function noteThinking(member: Member, model: string, hasThought: boolean): void {
  if (hasThought || thinks.get(member, model) === undefined) thinks.set(member, model, hasThought);
}

/** Notes that a forced call or a JSON answer came with no reasoning, or filed as reasoning. */
export function noteSkippedThinking(member: Member, model: string): void {
  forcesWithoutThinking.set(member, model, true);
}

/** Whether a grammar on this origin's chat route keeps the model from thinking, as far as that model ever thinks. */
export function skipsThinkingWhenForced(member: Member, model: string): boolean {
  return forcesWithoutThinking.get(member, model) === true && thinks.get(member, model) !== false;
}

/** Whether this origin is known to refuse tools on its chat route. */
export function refusesTools(member: Member, model: string): boolean {
  return lacksToolParser.find(member, model)?.answer === true;
}

/** After a refusal of tools, which may only have quoted its client, sees whether a sample is refused in the same way. */
export function confirmRefusesTools(member: Member, { model, waitUntil }: TurnContext): void {
  lacksToolParser.start(member, model.id, waitUntil, async () => {
    const sample = { messages: wireMessages([SAMPLE_QUESTION]), tools: [wireTool(SAMPLE_TOOL)], tool_choice: "auto" };
    const body = { ...sample, model: model.id, max_tokens: 1 };
    return member.engine.lacksToolParser(await refusalOfSample(member, (post) => post("/v1/chat/completions", body)));
  });
}
