import type { EffortLevel } from "../turn/effort.ts";
import type { JsonObject } from "../turn/turn.ts";

/** A change to a conversation that some templates need. `prompt/adaptations.ts` makes each. */
export type AdaptationName =
  /** A system message that is not the first becomes user text. */
  | "system-first"
  /** Every system message becomes user text. */
  | "no-system"
  /** Users and the assistant take turns, with a user first and an assistant's message after tool results. */
  | "alternate"
  /** An assistant's message with neither text nor calls is left out. */
  | "no-empty-assistant"
  /** The template never prints `tool_calls`, so past calls are written into the message's text. */
  | "calls-in-text"
  /** Each past call is a message of its own, followed by its result. */
  | "single-calls"
  /** Past reasoning is not sent in fields of its own. */
  | "no-reasoning-field"
  /** `chat_template_kwargs` is not sent. */
  | "no-template-options"
  /** Past calls and their results are both written as text, for a template that has no tool role. */
  | "results-in-text"
  /** Past calls get ids of nine letters and digits. */
  | "short-call-ids"
  /** The server is not asked to keep special tokens. */
  | "no-special-tokens"
  /** Images, audio and files, or one kind of them, become a note that they were left out. */
  | "text-only"
  | "no-audio"
  | "no-files";

/** What a family's chat template takes. */
export interface TemplateRules {
  /** Made up front, for every request. */
  adaptations?: readonly AdaptationName[];
  /** The levels that `reasoning_effort` may have. Without this, a client's level is sent as it is. */
  efforts?: readonly EffortLevel[];
  /** The `chat_template_kwargs` that turn thinking off and on, if the template has such a switch. */
  thinkingSwitch?: { off: JsonObject; on?: JsonObject };
  /** It tells the model the request's `tool_choice`, so the model obeys `none`. */
  printsToolChoice?: boolean;
  /** The id under which the template must see a past call. `index` counts calls over the whole conversation. */
  callId?(call: { id: string; name: string }, index: number): string;
}
