import type { Format } from "../../families/index.ts";
import { RawReader } from "../../markup/reader/raw-reader.ts";
import { controlTokensIn, thoughtAfter } from "../../markup/spellings.ts";
import { writeCalls } from "../../markup/write-calls.ts";
import { callsOf, writeTurn } from "../../markup/write-turn.ts";
import type { PoolMember } from "../../origin/member.ts";
import { type Outcome, Tokenizer } from "../../origin/tokenizer.ts";
import { escapeJson, escaperOf, JOINER } from "../../prompt/escape.ts";
import type { Template } from "../../prompt/template.ts";
import { rejectedSteps } from "../../prompt/told-calls.ts";
import { type Plan, sinceRejection, type TurnMessage } from "../../turn/plan.ts";
import { allowedTools, hasPastCalls, type Message } from "../../turn/turn.ts";
import type { ReadDeltas, TurnContext } from "../route.ts";
import { Encoder } from "./encoder.ts";
import type { RawPrompt } from "./prompt.ts";
import type { TokenBudget } from "./token-budget.ts";
import { Transcript } from "./transcript.ts";

/** Prompts that the origin renders from its own template, to which the proxy adds the turn so far and the opening. */
export class RenderedPrompts {
  /** The turn has been on the chat route, whose escapes a follow-up must keep for the origin's cache to serve it. */
  keepsEscapes = false;
  readonly #context: TurnContext;
  #transcript = new Transcript();
  /** The steps that the conversation had been given when the transcript began. */
  #steps = 0;

  constructor(context: TurnContext) {
    this.#context = context;
  }

  /** Gives undefined if the family has no way to write some of the turn so far. */
  async promptFor(
    whole: Plan,
    template: Template,
    member: PoolMember,
    budget: TokenBudget,
  ): Promise<Outcome<RawPrompt> | undefined> {
    const { turn, model, signal } = this.#context;
    const { format } = template;
    const tokenizer = new Tokenizer(member.client, model.id, signal);
    const encoder = new Encoder(tokenizer, template.serving.profile.markerIds);
    const escaped = withSpellingsEscaped(whole, format);
    const steps = rejectedSteps(escaped.messages, allowedTools(turn).length > 0);
    if (steps.length !== this.#steps) this.#transcript = new Transcript();
    this.#steps = steps.length;
    const rendering = await tokenizer.render(
      template.escaped({ ...template.fields(steps, false), ...template.declared }),
    );
    if (rendering.is !== "served") return rendering;
    const { ids, ending, contextLength } = rendering.value;

    // After a result the model starts a new step, and may think again.
    const plan = { ...whole, messages: sinceRejection(whole.messages) };
    const start = {
      isInThink: thoughtAfter(format, ending) === "open",
      isInMessage: ending.trimEnd().endsWith(format.messages?.start.trim() ?? ""),
      firstIndex: countCalls([...turn.messages, ...steps]),
    };
    const text = writeTurn(format, { ...escaped, messages: sinceRejection(escaped.messages) }, start);
    if (text === undefined) return undefined;
    const hasEscapes = template.hasEscapes || (text + JSON.stringify(steps)).includes(JOINER);
    // Ids do not tell an escape from the same character in a client's or the model's own text.
    const mayUnescape =
      hasEscapes && !JSON.stringify([turn.messages, turn.tools, turn.answerFormat, whole]).includes(JOINER);
    const added = await this.#encode(text, encoder, mayUnescape);
    if (added.is !== "served") return added;

    const history = mayUnescape && !this.keepsEscapes ? await encoder.withoutEscapes(ids) : ids;
    const prompt = history.concat(added.value);
    const last = plan.opening.at === "resume" ? plan.messages.at(-1) : undefined;
    const within = last?.isOpen || last?.kind === "call" ? last : undefined;
    const value: RawPrompt = {
      completion: { prompt, specialTokens: format.specialTokens },
      isOwn: false,
      hasEscapes,
      limit: budget.limitAfter(prompt.length, member.listed(model)?.contextLength ?? contextLength, plan),
      trace: turn.trace ? { prompt: ending + text, appendedAt: ending.length } : undefined,
      within,
      openReader: this.#openReader.bind(this, format, plan, within, start.firstIndex, start.isInThink && !text),
    };
    return { is: "served", value };
  }

  /** The ids of the turn so far: those that were sampled where they are known, and the rest tokenized. */
  async #encode(text: string, encoder: Encoder, mayUnescape: boolean): Promise<Outcome<number[]>> {
    const { ids, covered } = this.#transcript.keepStartOf(text);
    const rest = text.slice(covered);
    const encoded = await encoder.encode(rest);
    if (encoded.is !== "served") return encoded;
    const more = mayUnescape && rest.includes(JOINER) ? await encoder.withoutEscapes(encoded.value) : encoded.value;
    if (rest) this.#transcript.add(rest, more);
    return { is: "served", value: ids.concat(more) };
  }

  #openReader(
    format: Format,
    plan: Plan,
    within: TurnMessage | undefined,
    firstIndex: number,
    startsInThink: boolean,
  ): ReadDeltas {
    const { turn } = this.#context;
    const transcript = this.#transcript;
    const options = { format, turn, hasPastCalls: hasPastCalls(turn.messages), startsInThink };
    const open = callsOf(plan).slice(-1);
    const begunCall = writeCalls(format, open, { firstIndex, isFinished: false });
    const reader = new RawReader({ ...options, within: within?.kind === "call" ? undefined : within }, begunCall);
    return (deltas) => {
      for (const { text, ids } of deltas) transcript.add(text, ids);
      return reader.read(deltas);
    };
  }
}

function countCalls(messages: Message[]): number {
  return messages.reduce((count, message) => count + (message.role === "assistant" ? message.calls.length : 0), 0);
}

/** Tokenizing the turn again would make a real token of one that the model only spelled, as when it quotes a page. */
function withSpellingsEscaped(plan: Plan, format: Format): Plan {
  const escapeText = (text: string): string => escaperOf(controlTokensIn(format, text))(text);
  const messages = plan.messages.map((message) => ({
    ...message,
    text: message.kind === "call" ? escapeJson(message.text, escapeText) : escapeText(message.text),
  }));
  const { opening } = plan;
  const begun = opening.at === "call" && opening.begun && { begun: escapeJson(opening.begun, escapeText) };
  return { ...plan, messages, opening: { ...opening, ...begun } };
}
