/** The changes to a conversation that some templates need. `prompt/adaptations.ts` makes each. */
export const ADAPTATIONS = [
  /** A system message that is not the first joins the result before it, or else becomes user text. */
  "system-first",
  /** The same for every system message. */
  "no-system",
  /** A user's message that is only a `<system-reminder>` joins the result before it. */
  "reminders-in-results",
  /** Users and the assistant take turns, with a user first and an assistant's message after tool results. */
  "alternate",
  /** An assistant's message with neither text nor calls is left out. */
  "no-empty-assistant",
  /** The template never prints `tool_calls`, so past calls are written into the message's text. */
  "calls-in-text",
  /** Each past call is a message of its own, followed by its result. */
  "single-calls",
  /** Past reasoning is not sent in fields of its own. */
  "no-reasoning-field",
  /** Each past turn of the assistant's has those fields, even if they are empty. */
  "always-reasoning-field",
  /** `chat_template_kwargs` is not sent. */
  "no-template-options",
  /** Past calls and their results are both written as text, for a template that has no tool role. */
  "results-in-text",
  /** Past calls get ids of nine letters and digits. */
  "short-call-ids",
  /** The server is not asked to keep special tokens. */
  "no-special-tokens",
  /** Schemas lose the bounds that a server's grammar cannot hold: the large and unusual ones, or all. */
  "loose-schemas",
  "bare-schemas",
  /** All media, or one kind, becomes a note that it was left out. */
  "text-only",
  "no-audio",
  "no-video",
  "no-files",
] as const;

export type AdaptationName = (typeof ADAPTATIONS)[number];
