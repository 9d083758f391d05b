import type { OwnPrompt } from "../../formats/own-prompt.ts";
import type { Member } from "../../origin/member.ts";
import { TurnError } from "../../turn/error.ts";
import type { Plan } from "../../turn/plan.ts";
import { isSet } from "../../turn/turn.ts";
import { tidyHistory } from "../history.ts";
import type { TurnContext } from "../route.ts";
import { TEMPLATE_FIELDS } from "./fields.ts";
import type { PromptSource, RawPrompt } from "./prompt.ts";
import { TokenBudget } from "./token-budget.ts";

/** Breaks up the spelling of a control token where the origin cannot tokenize. A reader does not see it. */
const WORD_JOINER = "\u2060";

/** Prompts that the proxy renders itself. Each is rendered anew, so that a turn in flight keeps no copy of its context. */
export class OwnPrompts implements PromptSource {
  readonly isOwn = true;
  readonly budget = new TokenBudget();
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

  async promptFor(plan: Plan, member: Member): Promise<RawPrompt> {
    const own = this.#own;
    const { turn } = this.#context;
    const escaped = this.#render(plan);
    const hasSpellings = escaped.includes(own.separator.text);
    const ids = hasSpellings ? await this.#tokenize(escaped, member) : undefined;
    const text = hasSpellings ? escaped.replaceAll(own.separator.text, ids ? "" : WORD_JOINER) : escaped;
    const count = async (): Promise<number | undefined> => (ids ?? (await this.#tokenize(text, member)))?.length;
    const context = member.listed(this.#context.model)?.contextLength ?? own.contextLength;
    const last = plan.messages.at(-1);
    return {
      wishes: {
        prompt: ids ?? text,
        stopIds: turn.extra.ignore_eos ? undefined : own.stopIds,
        specialTokens: own.controlTokens,
        // This echoes the whole prompt, so it is asked for only when the model has spellings to quote.
        returnsIds: ids !== undefined,
      },
      limit: await this.budget.limitFor(text.length, context, plan, count),
      trace: turn.trace ? { prompt: text } : undefined,
      within: last?.isOpen ? last : undefined,
      openReader: own.openReader.bind(own, turn, plan),
    };
  }

  /** The prompt's length in tokens if the origin can tell, and the prompt itself if not. */
  async measure(plan: Plan, member: Member): Promise<number | string> {
    const prompt = this.#render(plan);
    return (await this.#tokenize(prompt, member))?.length ?? prompt;
  }

  #render(plan: Plan): string {
    const { turn, model } = this.#context;
    return this.#own.render({ ...turn, messages: tidyHistory(turn.messages, model.format) }, plan, this.#today);
  }

  async #tokenize(text: string, { engine, client }: Member): Promise<number[] | undefined> {
    const { model, signal } = this.#context;
    const ids = await engine.tokenize?.(client.helper(signal), model.id, text);
    return ids?.filter((id) => id !== this.#own.separator.id);
  }
}
