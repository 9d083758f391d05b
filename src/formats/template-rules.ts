import type { EffortLevel } from "../turn/effort.ts";
import type { JsonObject } from "../turn/turn.ts";

/** A change to a conversation that some templates need. `prompt/adaptations.ts` makes each. */
export type AdaptationName =
  /** A system message that is not the first joins the result before it, or else becomes user text. */
  | "system-first"
  /** The same for every system message. */
  | "no-system"
  /** A user's message that is only a `<system-reminder>` joins the result before it. */
  | "reminders-in-results"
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
  /** Each past turn of the assistant's has those fields, even if they are empty. */
  | "always-reasoning-field"
  /** `chat_template_kwargs` is not sent. */
  | "no-template-options"
  /** Past calls and their results are both written as text, for a template that has no tool role. */
  | "results-in-text"
  /** Past calls get ids of nine letters and digits. */
  | "short-call-ids"
  /** The server is not asked to keep special tokens. */
  | "no-special-tokens"
  /** Schemas lose the bounds that a server's grammar cannot hold: the large and unusual ones, or all. */
  | "loose-schemas"
  | "bare-schemas"
  /** All media, or one kind, becomes a note that it was left out. */
  | "text-only"
  | "no-audio"
  | "no-video"
  | "no-files";

/** What a family's chat template takes. */
export interface TemplateRules {
  /** Made up front, for every request. A sample can show that `system-first` is not needed. */
  adaptations?: readonly AdaptationName[];
  /** The levels that `reasoning_effort` may have. Without this, a client's level is sent as it is. */
  efforts?: readonly EffortLevel[];
  /**
   * The `chat_template_kwargs` that turn thinking off and on, if the template has such a switch. Where their names are
   * a guess, an effort alone does not send `on`.
   */
  thinkingSwitch?: { off: JsonObject; on?: JsonObject; isGuess?: boolean };
  /** It prints the thoughts of earlier questions too, in a request with tools. This counts where no sample shows it. */
  keepsThoughts?: boolean;
  /** It tells the model the request's `tool_choice`, so the model obeys `none`. */
  printsToolChoice?: boolean;
  /** The id under which the template must see a past call. `index` counts calls over the whole conversation. */
  callId?(call: { id: string; name: string }, index: number): string;
}
