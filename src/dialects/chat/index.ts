import { effortOf } from "../../formats/harmony.ts";
import type { OriginClient } from "../../origin/client.ts";
import type { ListedModel } from "../../origin/origin.ts";
import { isObject, type JsonObject, mustCall, type ToolChoice, type Turn } from "../../turn/turn.ts";
import { type Ask, type Dialect, estimateTokens, type Opening, type Plan } from "../dialect.ts";
import { type Forcing, toolFields, wireFormat, wireTool } from "./constraints.ts";
import { refusalMessages, wireMessages } from "./messages.ts";
import { ChatReader } from "./reader.ts";

/** Qwen's and DeepSeek's names for the switch. A template ignores the one that it does not read. */
const NO_THINKING = { enable_thinking: false, thinking: false };
const CONTINUE = { continue_final_message: true, add_generation_prompt: false };

/** Every other model: the origin's chat route renders the prompt, and the proxy repairs the reply. */
export class ChatDialect implements Dialect {
  readonly ownsPrompt = false;
  readonly #turn: Turn;
  readonly #model: ListedModel;
  readonly #signal: AbortSignal;
  readonly #readers: { origin: OriginClient; reader: ChatReader }[] = [];
  /** A limit too large for the context is left out, and the origin then uses all the room there is. */
  #sendsLimit: boolean;

  constructor(turn: Turn, model: ListedModel, signal: AbortSignal) {
    this.#turn = turn;
    this.#model = model;
    this.#signal = signal;
    this.#sendsLimit =
      turn.maxTokens !== undefined && turn.maxTokens < (model.contextLength ?? Number.POSITIVE_INFINITY);
  }

  async ask(plan: Plan, origin: OriginClient): Promise<Ask> {
    const { kept, opening, maxTokens } = plan;
    const last = kept.at(-1);
    const within = last?.isOpen ? last : undefined;
    const begun = within?.kind === "reasoning" ? undefined : within?.text;
    const refusals = refusalMessages(kept);
    // Asking again in the same words would invite the same failure, and the model has done its thinking.
    const isRetry = opening.at !== "resume" && !(opening.at === "message" && refusals.length);
    const templateOptions = this.#templateOptions(isRetry || begun !== undefined);
    const turn = { ...this.#turn, toolChoice: this.#toolChoice(opening) };
    const usesGrammar = plan.allowsGrammar && begun === undefined;
    const hidesTools = isRetry && this.#turn.toolChoice === "none";

    const messages = wireMessages([...turn.messages, ...refusals]);
    if (begun !== undefined) messages.push({ role: "assistant", content: begun });
    const body = {
      ...turn.extra,
      ...turn.sampling,
      model: this.#model.id,
      messages,
      response_format: usesGrammar && turn.format && !mustCall(turn) ? wireFormat(turn.format) : undefined,
      ...(!hidesTools && toolFields(turn, usesGrammar ? forcingFor(opening) : "offered")),
      max_tokens: this.#sendsLimit ? maxTokens : undefined,
      reasoning_effort: effortOf(turn),
      chat_template_kwargs: templateOptions,
      ...(begun !== undefined && CONTINUE),
    };
    const hasPreamble = mustCall(turn) && kept.some(({ kind }) => kind === "commentary");
    const opensThink = (): Promise<boolean> => this.#opensThink(origin, templateOptions);
    return {
      path: "/v1/chat/completions",
      body,
      isAtLimit: ({ input, output }) =>
        output >= (maxTokens ?? Number.POSITIVE_INFINITY) ||
        input + output >= (this.#model.contextLength ?? Number.POSITIVE_INFINITY),
      hasGrammar: usesGrammar && (mustCall(turn) || turn.format !== undefined),
      describe: () => JSON.stringify(body, null, 2),
      openReader: () => {
        const reader = new ChatReader({ turn, within, hasPreamble, opensThink });
        this.#readers.push({ origin, reader });
        return (chunks) => reader.read(chunks);
      },
    };
  }

  refit(): boolean {
    const sentLimit = this.#sendsLimit;
    this.#sendsLimit = false;
    return sentLimit;
  }

  async countTokens(origin: OriginClient): Promise<number> {
    const { messages, tools } = this.#turn;
    const prompt = { messages: wireMessages(messages), tools: tools.length ? tools.map(wireTool) : undefined };
    const body = { ...prompt, model: this.#model.id, chat_template_kwargs: this.#templateOptions(false) };
    return (await origin.tokenize(body, this.#signal))?.count ?? estimateTokens(JSON.stringify(prompt));
  }

  /** An origin that has sent reasoning in its own field splits it off itself, whatever the template opens. */
  async #opensThink(origin: OriginClient, templateOptions: JsonObject | undefined): Promise<boolean> {
    if (this.#readers.some((past) => past.origin === origin && past.reader.hasReasoningField)) return false;
    return origin.opensThink(this.#model.id, templateOptions, this.#signal);
  }

  #templateOptions(skipsThinking: boolean): JsonObject | undefined {
    const { extra, effort } = this.#turn;
    const own = isObject(extra.chat_template_kwargs) ? extra.chat_template_kwargs : undefined;
    return skipsThinking || effort === "none" ? { ...own, ...NO_THINKING } : own;
  }

  #toolChoice(opening: Opening): ToolChoice {
    if (opening.at === "call") return { name: opening.tool.name };
    return opening.at === "answer" ? "none" : this.#turn.toolChoice;
  }
}

function forcingFor(opening: Opening): Forcing {
  if (opening.at === "call") return opening.isSecondTry ? "as-answer" : "strict";
  return opening.at === "any-call" ? "strict" : "named";
}
