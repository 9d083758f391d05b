// Whether a model is shown the thoughts of its earlier questions, and how those make room when the context is full.
import { THOUGHT_SWITCHES } from "../families/thinking.ts";
import { formatOf, type Serving } from "../profile/profile.ts";
import { type JsonObject, lastAnswerIndex, listedTools, type Message, type Turn } from "../turn/turn.ts";

/** What the request's own options say of past thoughts, if anything. */
export function askedToKeepThoughts({ extra }: Turn): boolean | undefined {
  const options = Object(extra.chat_template_kwargs);
  const set = Object.entries(THOUGHT_SWITCHES).filter(([name]) => (options[name] ?? undefined) !== undefined);
  return set.length ? set.some(([name, value]) => options[name] === value) : undefined;
}

/** Whether the prompt will show all the thoughts that the conversation has. */
export function keepsThoughts(turn: Turn, serving: Serving): boolean {
  const { profile, setting } = serving;
  const format = formatOf(profile);
  if (format.ownPrompt) return false;
  const { withTools = format.template.keepsThoughts, withoutTools } = profile.keepsThoughts ?? {};
  const isUsual = listedTools(turn.tools).length ? withTools : withoutTools;
  const asked = askedToKeepThoughts(turn);
  const isKnownToDrop = withTools === false && !profile.thoughtSwitch;
  if (asked !== undefined) return asked && !isKnownToDrop;
  return setting.keepThoughts !== false && Boolean(isUsual || switchFor(turn, serving));
}

function switchFor(turn: Turn, { profile: { thoughtSwitch }, setting }: Serving): JsonObject | undefined {
  const isWanted = setting.keepThoughts ?? listedTools(turn.tools).length > 0;
  if (!thoughtSwitch || !isWanted || askedToKeepThoughts(turn) !== undefined) return undefined;
  return { [thoughtSwitch]: THOUGHT_SWITCHES[thoughtSwitch] };
}

/** The thoughts that are in one turn's prompt only because of the proxy. They must never be what fills the context. */
export class PastThoughts {
  /** The template's option for keeping thoughts, while the proxy sets it. */
  switch: JsonObject | undefined;
  readonly #messages: readonly Message[];
  /** The messages before this one have only the reasoning that the client sent. */
  #restoredFrom = 0;

  constructor(turn: Turn, serving: Serving) {
    this.#messages = turn.messages;
    this.switch = switchFor(turn, serving);
  }

  get messages(): readonly Message[] {
    if (!this.#restoredFrom) return this.#messages;
    return this.#messages.map((message, at) =>
      at < this.#restoredFrom && message.role === "assistant"
        ? { ...message, reasoning: message.sentReasoning ?? message.reasoning }
        : message,
    );
  }

  /** Each call gives up more: the thoughts of earlier questions, all but the last step's, and all. False if none is left. */
  makeRoom(): boolean {
    const messages = this.#messages;
    const lastStep = messages.findLastIndex(({ role }) => role === "assistant");
    const end = [lastAnswerIndex(messages) + 1, lastStep, messages.length].find((at) => this.#addsBefore(at));
    if (end === undefined) return false;
    this.#restoredFrom = end;
    this.switch = undefined;
    return true;
  }

  #addsBefore(end: number): boolean {
    const switchedBefore = this.switch ? this.#messages.findLastIndex(({ role }) => role === "user") : 0;
    return this.#messages.some((message, at) => {
      if (message.role !== "assistant" || at < this.#restoredFrom || at >= end) return false;
      return message.sentReasoning !== undefined || (at < switchedBefore && message.reasoning !== "");
    });
  }
}
