// A template that the proxy does not know refuses a request in words that name the cause.
import { EFFORT_LEVELS, type EffortLevel } from "../../turn/effort.ts";
import type { JsonObject, Message } from "../../turn/turn.ts";
import type { Adaptation } from "./adaptations.ts";
import { SAMPLE_ANSWER, SAMPLE_QUESTION, SAMPLE_STEP } from "./template-probe.ts";

export interface KnownRefusal {
  adaptation: Adaptation;
  /** How templates and servers say it. */
  words: RegExp;
  /** A request with no client's text that such a template refuses too. Without one, nothing is remembered. */
  sample?: { messages: Message[]; options?: JsonObject };
}

const SYSTEM: Message = { role: "system", content: "Be brief." };
const ONE_PIXEL = "data:image/gif;base64,R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7";
const IMAGE: Message = {
  role: "user",
  content: [{ type: "media", kind: "image", part: { type: "image_url", image_url: { url: ONE_PIXEL } } }],
};
const LONG_IDS = SAMPLE_STEP.map((message): Message => {
  const id = "call_with_a_long_id";
  if (message.role === "assistant") return { ...message, calls: message.calls.map((call) => ({ ...call, id })) };
  return message.role === "tool" ? { ...message, callId: id } : message;
});
const TWO_CALLS = SAMPLE_STEP.map((message) =>
  message.role === "assistant" ? { ...message, calls: [...message.calls, ...message.calls] } : message,
);
const ALTERNATE = /roles must alternate|unexpected role '(?:user|assistant)' after role|expected last role/i;
const between = (...messages: Message[]): KnownRefusal["sample"] => ({
  messages: [SAMPLE_QUESTION, ...messages, SAMPLE_QUESTION],
});

/** Where several have the same words, they are tried in this order. */
export const KNOWN_REFUSALS: readonly KnownRefusal[] = [
  {
    adaptation: "no-system",
    words: /system (?:role|messages?) (?:is |are )?not supported|does not support (?:the )?system/i,
    sample: { messages: [SYSTEM, SAMPLE_QUESTION] },
  },
  {
    adaptation: "system-first",
    words: /system message.{0,40}(?:beginning|first)|unexpected role 'system' after|roles must alternate/i,
    sample: between(SAMPLE_ANSWER, SYSTEM),
  },
  {
    adaptation: "no-empty-assistant",
    words: /assistant.{0,40}(?:must have either content|must not be empty|cannot be empty)|invalid assistant message/i,
    sample: between({ role: "assistant", content: "", reasoning: "", calls: [] }),
  },
  { adaptation: "alternate", words: ALTERNATE, sample: between() },
  // Gemma 3's template has no tool role, and says of a result only that roles must alternate.
  { adaptation: "results-in-text", words: ALTERNATE, sample: { messages: [SAMPLE_QUESTION, ...SAMPLE_STEP] } },
  {
    adaptation: "single-calls",
    words: /only supports single tool-calls/i,
    sample: { messages: [SAMPLE_QUESTION, ...TWO_CALLS] },
  },
  {
    adaptation: "short-call-ids",
    words: /tool call ids?.{0,80}(?:length (?:of )?9|9 characters)/i,
    sample: { messages: [SAMPLE_QUESTION, ...LONG_IDS] },
  },
  {
    adaptation: "no-reasoning-field",
    words:
      /reasoning(?:_content)?\b.{0,80}(?:not permitted|unsupported|not supported)|extra inputs.{0,80}\breasoning(?:_content)?\b/i,
    sample: between({ role: "assistant", content: "It is cold.", reasoning: "Hm.", calls: [] }),
  },
  {
    adaptation: "no-template-options",
    words:
      /chat_template(?:_kwargs)?\b.{0,60}(?:not supported|not permitted|unsupported)|(?:unknown|unrecognized).{0,40}chat_template_kwargs/i,
    sample: { messages: [SAMPLE_QUESTION], options: { enable_thinking: false } },
  },
  // vLLM 0.10 says this of Mistral's tokenizer.
  { adaptation: "no-special-tokens", words: /skip_special_tokens.{0,40}not supported/i },
  { adaptation: "no-audio", words: /at most 0 audio|audio.{0,30}not supported|not support audio/i },
  { adaptation: "no-files", words: /at most 0 video|(?:video|file).{0,30}not supported|not support (?:video|file)/i },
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
