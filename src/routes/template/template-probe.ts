import type { Engine, Post } from "../../engines/engine.ts";
import { type Format, formatOfTemplate } from "../../formats/index.ts";
import type { Member } from "../../origin/member.ts";
import type { WaitUntil } from "../../origin/pool.ts";
import type { JsonObject, Message, Tool } from "../../turn/turn.ts";
import { type Probe, Probes } from "../probe.ts";
import { wireMessages, wireTool } from "./wire.ts";

/** What a model's chat template showed of itself. */
export interface TemplateFacts {
  /** How its prompt ends. */
  ending: string;
  format: Format | undefined;
  /** It printed the sample's tool and result, but not the call that led to it. */
  omitsCalls: boolean;
}

/** Options that are longer than this are not probed, since they would be kept as a key. */
const MAX_KEY = 1024;
const DESCRIPTION = "Gives the weather.";
const ARGUMENT = "Tromso";
const RESULT = "Sleet at noon";
/** Nine letters and digits, which is all that the strictest template takes. */
const CALL_ID = "sample001";

export const SAMPLE_TOOL: Tool = {
  name: "forecast",
  description: DESCRIPTION,
  parameters: { type: "object", properties: { city: { type: "string", description: "A city." } }, required: ["city"] },
  strict: false,
};
export const SAMPLE_QUESTION: Message = { role: "user", content: "What is the weather?" };
export const SAMPLE_STEP: Message[] = [
  {
    role: "assistant",
    content: "",
    reasoning: "",
    calls: [{ id: CALL_ID, name: SAMPLE_TOOL.name, arguments: JSON.stringify({ city: ARGUMENT }) }],
  },
  { role: "tool", callId: CALL_ID, content: RESULT },
];
export const SAMPLE_ANSWER: Message = { role: "assistant", content: "It is cold.", reasoning: "", calls: [] };

const probes = new Probes<TemplateFacts>();

/**
 * Has an origin render a sample conversation, unless that has been done.
 *
 * @param request The model and the fields that set its thinking, which can change how the prompt ends.
 */
export function probeTemplate(
  member: Member,
  request: JsonObject,
  waitUntil: WaitUntil,
): Probe<TemplateFacts> | undefined {
  const key = JSON.stringify(request);
  const { engine } = member;
  if (!engine.render || key.length > MAX_KEY) return undefined;
  return probes.start(member, key, waitUntil, (post) => renderSample(engine, post, request));
}

async function renderSample(engine: Engine, post: Post, request: JsonObject): Promise<TemplateFacts | undefined> {
  const messages = wireMessages([SAMPLE_QUESTION, ...SAMPLE_STEP, SAMPLE_ANSWER, SAMPLE_QUESTION]);
  const rendered =
    (await engine.render?.(post, { ...request, messages, tools: [wireTool(SAMPLE_TOOL)] })) ??
    // A template that knows no tools refuses their results.
    (await engine.render?.(post, { ...request, messages: wireMessages([SAMPLE_QUESTION]) }));
  if (!rendered?.ending) return undefined;
  const { ending } = rendered;
  const omitsCalls = ending.includes(DESCRIPTION) && ending.includes(RESULT) && !ending.includes(ARGUMENT);
  return { ending, format: formatOfTemplate(ending), omitsCalls };
}
