// A template that the proxy does not know refuses a request in words that name the cause.
import type { AdaptationName } from "../families/adaptation-names.ts";
import { EFFORT_LEVELS, type EffortLevel } from "../turn/effort.ts";
import type { JsonObject } from "../turn/turn.ts";
import { ANSWER, IMAGE, QUESTION, SYSTEM, step, thought } from "./samples.ts";

export interface KnownRefusal {
  adaptation: AdaptationName;
  /** How templates and servers say it. */
  words: RegExp;
  /** A request that such a template refuses. Without one, each turn that needs the adaptation is refused first. */
  sample?: JsonObject;
}

const ALTERNATE = /roles must alternate|unexpected role '(?:user|assistant)' after role|expected last role/i;
const BAD_GRAMMAR = /failed to parse grammar|schema conversion failed|pattern must start with|exceeds sane defaults/i;
const between = (...messages: JsonObject[]): JsonObject => ({ messages: [QUESTION, ...messages, QUESTION] });

/** Where several have the same words, they are tried in this order. */
export const KNOWN_REFUSALS: readonly KnownRefusal[] = [
  {
    adaptation: "no-system",
    words: /system (?:role|messages?) (?:is |are )?not supported|does not support (?:the )?system/i,
    sample: { messages: [SYSTEM, QUESTION] },
  },
  {
    adaptation: "system-first",
    words: /system message.{0,40}(?:beginning|first)|unexpected role 'system' after|roles must alternate/i,
    sample: between(ANSWER, SYSTEM),
  },
  {
    adaptation: "no-empty-assistant",
    words:
      /assistant.{0,40}(?:must have either content|must not be empty|cannot be empty)|invalid assistant message|2 or more assistant messages|assistant response prefill/i,
    sample: between({ role: "assistant", content: "" }),
  },
  { adaptation: "alternate", words: ALTERNATE, sample: between() },
  // llama.cpp says "Cannot have 2 or more assistant messages at the end of the list".
  { adaptation: "alternate", words: /2 or more assistant messages/i },
  // Gemma 3's template has no tool role, and says of a result only that roles must alternate.
  { adaptation: "results-in-text", words: ALTERNATE, sample: { messages: [QUESTION, ...step()] } },
  {
    adaptation: "single-calls",
    words: /only supports single tool-calls/i,
    sample: { messages: [QUESTION, ...step(["sample001", "sample002"])] },
  },
  {
    adaptation: "short-call-ids",
    words: /tool call ids?.{0,80}(?:length (?:of )?9|9 characters)/i,
    sample: { messages: [QUESTION, ...step(["call_with_a_long_id"])] },
  },
  {
    adaptation: "no-reasoning-field",
    words:
      /reasoning(?:_content)?\b.{0,80}(?:not permitted|unsupported|not supported)|extra inputs.{0,80}\breasoning(?:_content)?\b/i,
    sample: { messages: [QUESTION, ...step(undefined, thought("Hm."))] },
  },
  {
    adaptation: "always-reasoning-field",
    words: /missing a thinking field|reasoning_content\W+is missing|missing\W+reasoning_content/i,
    sample: between(ANSWER),
  },
  {
    adaptation: "no-template-options",
    words:
      /chat_template(?:_kwargs)?\b.{0,60}(?:not supported|not permitted|unsupported)|(?:unknown|unrecognized).{0,40}chat_template_kwargs/i,
    sample: { messages: [QUESTION], chat_template_kwargs: { enable_thinking: false } },
  },
  // vLLM 0.10 says this of Mistral's tokenizer.
  { adaptation: "no-special-tokens", words: /skip_special_tokens.{0,40}not supported/i },
  { adaptation: "no-audio", words: /at most 0 audio|audio.{0,30}not supported|not support audio/i },
  {
    adaptation: "no-files",
    words:
      /file.{0,30}not supported|not support (?:file|pdf|document)|(?:unknown|unsupported).{0,30}(?:part|item) type|content\[\]\.type|unexpected item type/i,
  },
  {
    adaptation: "no-video",
    words: /at most 0 video|video.{0,30}not supported|not support video|type: '?video|content\[\]\.type/i,
  },
  // llama.cpp makes one grammar of all the tools, and refuses the whole request over one bound or pattern.
  { adaptation: "loose-schemas", words: BAD_GRAMMAR },
  { adaptation: "bare-schemas", words: BAD_GRAMMAR },
  {
    adaptation: "text-only",
    words:
      /not a multi-?modal model|at most 0 image|(?:image|vision|multi-?modal).{0,30}not supported|not support (?:image|vision|multi-?modal)/i,
    sample: { messages: [IMAGE] },
  },
];

/**
 * The levels that a refusal of `reasoning_effort` offers in place of the one that was sent, as in "Unexpected reasoning
 * effort high. Supported types are xhigh (default), medium, and low." They may be none. Undefined for any other refusal.
 */
export function effortsOfferedBy(said: string, sent: unknown): EffortLevel[] | undefined {
  if (sent === undefined || !/reasoning[ _]effort/i.test(said)) return undefined;
  const words = new Set(said.toLowerCase().split(/\W+/));
  return EFFORT_LEVELS.filter((level) => level !== sent && words.has(level));
}
