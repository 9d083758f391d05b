import type { Tokenized } from "../../engines/engine.ts";
import type { PoolMember } from "../../origin/member.ts";
import { Tokenizer } from "../../origin/tokenizer.ts";
import { escaperOf, JOINER } from "../../prompt/escape.ts";
import type { Template } from "../../prompt/template.ts";
import { TurnError } from "../../turn/error.ts";
import type { OwnPrompt } from "../../turn/own-prompt.ts";
import type { Plan } from "../../turn/plan.ts";
import { isSet } from "../../turn/turn.ts";
import type { TurnContext } from "../route.ts";
import { TEMPLATE_FIELDS } from "./fields.ts";
import type { RawPrompt } from "./prompt.ts";
import type { TokenBudget } from "./token-budget.ts";

/** Prompts that the proxy renders itself. Each is rendered anew, so that a turn in flight keeps no copy of its context. */
export class OwnPrompts {
  readonly #context: TurnContext;
  readonly #own: OwnPrompt;
  readonly #today = new Date();

  constructor(context: TurnContext, own: OwnPrompt) {
    const { turn, model } = context;
    const refused = TEMPLATE_FIELDS.find((field) => isSet(turn.extra[field]));
    if (refused) throw new TurnError("unsupported_parameter", `${refused} is not supported for ${model.id}.`, refused);
    this.#context = context;
    this.#own = own;
  }

  async promptFor(plan: Plan, template: Template, member: PoolMember, budget: TokenBudget): Promise<RawPrompt> {
    const own = this.#own;
    const { turn } = this.#context;
    const separated = this.#render(plan, template);
    const hasSpellings = separated.includes(own.separator.text);
    const tokenized = hasSpellings ? await this.#tokenize(separated, member) : undefined;
    // Where the origin cannot tokenize, the separator gives way to an escape.
    const hasEscapes = hasSpellings && !tokenized;
    let text = hasEscapes ? escaperOf([])(separated) : separated;
    if (hasSpellings) text = text.replaceAll(own.separator.text, hasEscapes ? JOINER : "");
    const count = async (): Promise<Tokenized | undefined> => tokenized ?? this.#tokenize(text, member);
    const context = { listed: member.listed(this.#context.model)?.contextLength, usual: own.contextLength };
    const last = plan.messages.at(-1);
    return {
      completion: {
        prompt: tokenized?.ids ?? text,
        stopIds: turn.extra.ignore_eos ? undefined : own.stopIds,
        specialTokens: own.controlTokens,
      },
      isOwn: true,
      hasEscapes,
      limit: await budget.limitFor(text.length, context, plan, count),
      trace: turn.trace ? { prompt: text } : undefined,
      within: last?.isOpen ? last : undefined,
      openReader: own.openReader.bind(own, turn, plan),
    };
  }

  /** The prompt's length in tokens if the origin can tell, and the prompt itself if not. */
  async measure(plan: Plan, template: Template, member: PoolMember): Promise<number | string> {
    const prompt = this.#render(plan, template);
    return (await this.#tokenize(prompt, member))?.ids.length ?? prompt;
  }

  #render(plan: Plan, { history }: Template): string {
    return this.#own.render({ ...this.#context.turn, messages: history }, plan, this.#today);
  }

  async #tokenize(text: string, { client }: PoolMember): Promise<Tokenized | undefined> {
    const { model, signal } = this.#context;
    const { value } = await new Tokenizer(client, model.id, signal).tokenize(text);
    return value && { ...value, ids: value.ids.filter((id) => id !== this.#own.separator.id) };
  }
}
