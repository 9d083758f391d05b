import type { Format } from "../formats/index.ts";
import { OriginFailure, RequestRefused } from "../origin/failure.ts";
import type { Member } from "../origin/member.ts";
import type { TurnError } from "../turn/error.ts";
import type { Plan } from "../turn/plan.ts";
import { listedTools, mustCall } from "../turn/turn.ts";
import { ChatRoute } from "./chat/index.ts";
import {
  confirmRefusesTools,
  noteSkippedThinking,
  noteThinking,
  refusesTools,
  skipsThinkingWhenForced,
} from "./habits.ts";
import { prepareRaw } from "./raw/index.ts";
import { OwnPrompts } from "./raw/own-prompts.ts";
import { RenderedPrompts } from "./raw/rendered-prompts.ts";
import { wordsOfRefusal } from "./refusal-probe.ts";
import type { PreparedRequest, Target, TurnContext } from "./route.ts";
import { Template } from "./template/template.ts";

const NEW_TURN: Plan = {
  messages: [],
  opening: { at: "resume" },
  maxTokens: undefined,
  allowsGrammar: true,
  hasThought: false,
  lastLength: undefined,
};

/** Chooses the route for each of a turn's generations, from what the format and that origin can do. */
export class Routes {
  readonly #context: TurnContext;
  readonly #template: Template;
  readonly #chat: ChatRoute;
  readonly #rendered: RenderedPrompts;
  #own: OwnPrompts | undefined;
  /** Origins that have refused this turn's tools on the chat route, and those that have refused it on the raw route. */
  readonly #refusedTools = new Set<Member>();
  readonly #refusedRaw = new Set<Member>();

  constructor(context: TurnContext) {
    this.#context = context;
    this.#template = new Template(context);
    this.#chat = new ChatRoute(context, this.#template);
    this.#rendered = new RenderedPrompts(context, this.#template);
  }

  /** The model's format, as far as it is known by now. */
  get format(): Format {
    return this.#template.format;
  }

  async prepare(plan: Plan, target: Target): Promise<PreparedRequest> {
    const { member } = target;
    const needsRaw = this.#needsRaw(member);
    await this.#template.identify(member, needsRaw);
    const wantsRendered =
      (needsRaw || this.#goesOn(plan) || this.#thinksOnlyRaw(member)) && !this.#refusedRaw.has(member);
    const source = this.#ownPromptsFor(member) ?? (wantsRendered && this.#allowsRaw() ? this.#rendered : undefined);
    const raw = source && (await prepareRaw(this.#context, source, plan, target));
    return raw ?? this.#chat.prepare(plan, target);
  }

  /** Takes note of an error that came before any token. Says whether the next request will avoid its cause. */
  adaptTo(error: TurnError, { route, hasGrammar }: PreparedRequest, member: Member): boolean {
    const own = route === "raw" ? this.#ownPromptsFor(member) : undefined;
    if (error.code === "context_length_exceeded") {
      return route === "chat" ? this.#chat.dropLimit() : (own?.budget.distrustEstimate() ?? false);
    }
    if (route === "raw") {
      // A gateway may route the chat route alone, and a server may take no token ids.
      const isUnserved = error instanceof OriginFailure && error.lacksRoute(this.#context.model.id);
      return (
        !own && (isUnserved || (error instanceof RequestRefused && !hasGrammar)) && addNew(this.#refusedRaw, member)
      );
    }
    const said = wordsOfRefusal(error);
    if (said === undefined) return false;
    if (!member.engine.lacksToolParser(said)) return this.#chat.adaptTo(said, member);
    if (!member.engine.continuesRendered || !this.#allowsRaw() || !addNew(this.#refusedTools, member)) return false;
    confirmRefusesTools(member, this.#context);
    return true;
  }

  /** Takes note of whether the model thought in a turn's first generation, which has run far enough to show that. */
  observe({ route, hasGrammar }: PreparedRequest, member: Member, hasThought: boolean): void {
    const { id } = this.#context.model;
    if (this.#template.isThinkingOff || this.#context.turn.prefill) return;
    if (route === "chat" && hasGrammar && !hasThought) noteSkippedThinking(member, id);
    else noteThinking(member, id, hasThought);
    // Finding this out again would cost some client's turn its thinking, so it is believed for as long as it is of use.
    if (route === "raw" && hasThought && this.#thinksOnlyRaw(member)) noteSkippedThinking(member, id);
  }

  /** The length of the turn's prompt, by the origin's tokenizer if it offers one, and else by estimate. */
  async countTokens(member: Member): Promise<number> {
    const template = this.#template;
    await template.identify(member, false);
    const own = this.#ownPromptsFor(member);
    const request = { ...(!own && template.fields(member, [], false)), tools: template.tools };
    const measure = own
      ? await own.measure(NEW_TURN, member)
      : ((await member.engine.render?.(member.client.helper(this.#context.signal), request))?.ids.length ??
        JSON.stringify(request));
    // The estimate errs on the high side for prose and code.
    return typeof measure === "number" ? measure : Math.ceil(measure.length / 3);
  }

  /** Whether a plan builds on something that the model wrote, which only the raw route can show it again. */
  #goesOn({ opening, messages, lastLength }: Plan): boolean {
    if (opening.at === "answer" && opening.isLastTry) return false;
    const given = this.#context.turn.prefill ? 1 : 0;
    return opening.at !== "resume" || lastLength !== undefined || messages.length > given;
  }

  #allowsRaw(): boolean {
    const { route, repairs } = this.#context.model.setting;
    return route !== "chat" && repairs !== false;
  }

  #ownPromptsFor({ engine }: Member): OwnPrompts | undefined {
    const { ownPrompt } = this.format;
    const { route, dialect } = this.#context.model.setting;
    if (!ownPrompt || !engine.rawRequest || route === "chat" || dialect === "chat") return undefined;
    this.#own ??= new OwnPrompts(this.#context, ownPrompt);
    return this.#own;
  }

  /** Whether even a good turn has to be raw: the operator says so, or the server has no parser for its calls. */
  #needsRaw(member: Member): boolean {
    const { turn, model } = this.#context;
    if (model.setting.route === "raw" || this.#refusedTools.has(member)) return true;
    return listedTools(turn.tools).length > 0 && refusesTools(member, model.id);
  }

  /** Whether the chat route would hold this turn to its grammar from the first token, and so keep it from thinking. */
  #thinksOnlyRaw(member: Member): boolean {
    const { turn, model } = this.#context;
    const isForced = mustCall(turn) || turn.format !== undefined;
    return (
      isForced &&
      this.format.think !== undefined &&
      !this.#template.isThinkingOff &&
      skipsThinkingWhenForced(member, model.id)
    );
  }
}

/** Adds to a set, and says whether that changed it. */
function addNew<Value>(set: Set<Value>, value: Value): boolean {
  return !set.has(value) && Boolean(set.add(value));
}
