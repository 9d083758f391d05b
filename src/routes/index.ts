import { OriginFailure, RequestRefused, wordsOfRefusal } from "../origin/failure.ts";
import type { PoolMember } from "../origin/member.ts";
import { Tokenizer } from "../origin/tokenizer.ts";
import { unescaper } from "../prompt/escape.ts";
import { keepsThoughts } from "../prompt/past-thoughts.ts";
import { Template } from "../prompt/template.ts";
import { TurnError } from "../turn/error.ts";
import type { Plan } from "../turn/plan.ts";
import { ChatRoute } from "./chat/index.ts";
import { canGoRaw, chooseRoute, lacksToolParser, pastUnwantedThought, type Route } from "./choose-route.ts";
import { DISPENSABLE_FIELDS } from "./raw/fields.ts";
import { prepareRaw } from "./raw/index.ts";
import { OwnPrompts } from "./raw/own-prompts.ts";
import type { RawPrompt } from "./raw/prompt.ts";
import { RenderedPrompts } from "./raw/rendered-prompts.ts";
import { TokenBudget } from "./raw/token-budget.ts";
import type { PreparedRequest, Target, TurnContext } from "./route.ts";

export const NEW_TURN: Plan = {
  messages: [],
  opening: { at: "resume" },
  maxTokens: undefined,
  allowsGrammar: true,
  hasThought: false,
  lastLength: undefined,
};

/** What one turn knows of one origin: its profile as the turn first got it, and what its refusals have added. */
interface Known {
  template: Template;
  budget: TokenBudget;
  refusedFields: Set<string>;
}

/** Makes the request for each of a turn's generations, and changes the next one after a refusal. */
export class Routes {
  readonly #context: TurnContext;
  readonly #chat: ChatRoute;
  readonly #rendered: RenderedPrompts;
  readonly #origins = new Map<PoolMember, Known>();
  #own: OwnPrompts | undefined;

  constructor(context: TurnContext) {
    this.#context = context;
    this.#chat = new ChatRoute(context);
    this.#rendered = new RenderedPrompts(context);
  }

  /** Throws an `OriginFailure` if the origin fails to render a prompt that the turn cannot do without. */
  async prepare(wanted: Plan, target: Target): Promise<PreparedRequest> {
    const known = await this.#knownOf(target.member);
    const { template } = known;
    const plan = pastUnwantedThought(this.#context.turn, template.serving, wanted);
    const watched = { ...target, makeRoom: this.#roomMaker(plan, known, target.member) };
    const asText = this.#asText(wanted, plan, template, watched);
    const prompt = asText ? undefined : await this.#rawPromptThatFits(plan, known, target.member);
    const request =
      asText ??
      (prompt && prepareRaw(this.#context, prompt, plan, watched, known.refusedFields)) ??
      this.#prepareChat(wanted, template, watched);
    request.makesOneCall = template.format.makesOneCall;
    request.decaysInArguments = template.format.decaysInArguments;
    request.loosenedTools = template.loosenedTools;
    request.keepsThoughts = keepsThoughts(this.#context.turn, template.serving);
    return request.hasEscapes ? unescaping(request) : request;
  }

  /** Takes note of an error that came before any token. Says whether the next request will avoid its cause. */
  adaptTo(error: TurnError, request: PreparedRequest, member: PoolMember): boolean {
    const known = this.#origins.get(member);
    if (!known) return false;
    if (this.#adaptToWords(error, request, known, member)) return true;
    // Each server has its own words for a prompt that is too long, and for a kind of media that it does not take.
    if (error instanceof RequestRefused && known.template.leaveOutFiles()) return true;
    return (error.status === 400 || error.status === 413) && this.#makeRoom(known);
  }

  #adaptToWords(error: TurnError, { route, hasGrammar }: PreparedRequest, known: Known, member: PoolMember): boolean {
    if (error.code === "context_length_exceeded")
      return route === "chat" ? this.#chat.dropLimit() : known.budget.lower();
    if (route === "raw") return this.#adaptRaw(error, hasGrammar, known);
    const said = wordsOfRefusal(error);
    if (said === undefined) return false;
    if (!member.engine.lacksToolParser(said))
      return this.#adaptTemplate(said, known, member, this.#chat.skippedThinking);
    if (!known.template.correct("hasToolParser", false)) return false;
    this.#context.profiles.doubt(member, this.#context.model);
    return this.#routeOf(NEW_TURN, known.template) !== "chat";
  }

  /** The length of the turn's prompt, by the origin's tokenizer if it offers one, and else by estimate. */
  async countTokens(member: PoolMember): Promise<number> {
    const { model, signal } = this.#context;
    const { template } = await this.#knownOf(member);
    const measureRendered = async (): Promise<number | string> => {
      const request = template.escaped({ ...template.fields([], false), ...template.declared });
      const canRender = template.serving.profile.canRender !== false;
      const rendering = canRender ? await new Tokenizer(member.client, model.id, signal).render(request) : undefined;
      return rendering?.value?.ids.length ?? JSON.stringify(request);
    };
    const measure = await (this.#ownPrompts(NEW_TURN, template)?.measure(NEW_TURN, template, member) ??
      measureRendered());
    // The estimate errs on the high side for prose and code.
    return typeof measure === "number" ? measure : Math.ceil(measure.length / 3);
  }

  async #knownOf(member: PoolMember): Promise<Known> {
    const { turn, model, profiles, signal, loops } = this.#context;
    const known = this.#origins.get(member);
    if (known) return known;
    const serving = { profile: await profiles.profileOf(member, model), engine: member.engine, setting: model.setting };
    signal.throwIfAborted();
    const made = {
      template: new Template(turn, serving, loops),
      budget: new TokenBudget(),
      refusedFields: new Set<string>(),
    };
    this.#origins.set(member, made);
    return made;
  }

  #routeOf(plan: Plan, { serving }: Template): Route {
    return chooseRoute(this.#context.turn, serving, plan);
  }

  #ownPrompts(plan: Plan, template: Template): OwnPrompts | undefined {
    const { ownPrompt } = template.format;
    if (!ownPrompt || this.#routeOf(plan, template) !== "own-prompt") return undefined;
    this.#own ??= new OwnPrompts(this.#context, ownPrompt);
    return this.#own;
  }

  /** Leaves out thoughts that the proxy has added to the prompt. Says whether there were any. */
  #makeRoom(known: Known): boolean {
    if (!known.template.thoughts.makeRoom()) return false;
    known.budget = new TokenBudget();
    this.#chat.restoreLimit();
    return true;
  }

  /** Where the origin lists no context, a reply that is cut before the client's limit is taken to have filled it. */
  #roomMaker({ maxTokens = Number.POSITIVE_INFINITY }: Plan, known: Known, member: PoolMember): Target["makeRoom"] {
    const fullAt = member.fullAt(this.#context.model) ?? 0;
    return ({ input, output }) => output < maxTokens && input + output >= fullAt && this.#makeRoom(known);
  }

  async #rawPromptThatFits(plan: Plan, known: Known, member: PoolMember): Promise<RawPrompt | undefined> {
    try {
      return await this.#rawPrompt(plan, known, member);
    } catch (error) {
      const isOverflow = error instanceof TurnError && error.code === "context_length_exceeded";
      if (!isOverflow || !this.#makeRoom(known)) throw error;
      return this.#rawPromptThatFits(plan, known, member);
    }
  }

  /** Gives undefined if this generation is to take the chat route. */
  async #rawPrompt(plan: Plan, known: Known, member: PoolMember): Promise<RawPrompt | undefined> {
    const { template, budget } = known;
    const own = this.#ownPrompts(plan, template);
    if (own) return own.promptFor(plan, template, member, budget);
    if (this.#routeOf(plan, template) !== "rendered") return undefined;
    const outcome = await this.#rendered.promptFor(plan, template, member, budget);
    if (!outcome || outcome.is === "served") return outcome?.value;
    if (outcome.is === "unsupported") {
      template.correct("canRender", false);
      return undefined;
    }
    const said = wordsOfRefusal(outcome.error);
    if (said !== undefined && this.#adaptTemplate(said, known, member, false))
      return this.#rawPrompt(plan, known, member);
    if (outcome.is === "failed" && lacksToolParser(this.#context.turn, template.serving.profile)) throw outcome.error;
    return undefined;
  }

  /** Gives undefined for a turn with escapes in it, since only ids can show the model a marker as plain text without one. */
  #asText(wanted: Plan, plan: Plan, template: Template, target: Target): PreparedRequest | undefined {
    if (this.#routeOf(plan, template) !== "chat-as-text") return undefined;
    const { turn, model, profiles } = this.#context;
    const { serving } = template;
    const canGoOnRaw = canGoRaw(turn, serving) && plan.lastLength === undefined;
    const onWithheld = canGoOnRaw && turn.tools.length ? () => profiles.doubt(target.member, model) : undefined;
    const request = this.#chat.prepare(wanted, template, { ...target, onWithheld }, true);
    if (request.hasEscapes) template.preferRaw();
    return request.hasEscapes ? undefined : request;
  }

  #prepareChat(plan: Plan, template: Template, target: Target): PreparedRequest {
    const { serving } = template;
    const withoutRaw = { ...serving, profile: { ...serving.profile, canRender: false } };
    this.#rendered.keepsEscapes = true;
    return this.#chat.prepare(
      plan,
      template,
      target,
      chooseRoute(this.#context.turn, withoutRaw, plan) === "chat-as-text",
    );
  }

  #adaptTemplate(said: string, { template }: Known, member: PoolMember, skipsThinking: boolean): boolean {
    const adapted = template.adaptTo(said, skipsThinking);
    // A sample would have shown this refusal, if the template had been the same then.
    const contradicts = typeof adapted === "object" && adapted.sample && template.serving.profile.canRender;
    if (contradicts) this.#context.profiles.doubt(member, this.#context.model);
    return adapted !== false;
  }

  #adaptRaw(error: TurnError, hasGrammar: boolean, { template, refusedFields }: Known): boolean {
    const said = error instanceof RequestRefused ? error.said : "";
    const named = DISPENSABLE_FIELDS.filter((field) => said.includes(field) && !refusedFields.has(field));
    for (const field of named) refusedFields.add(field);
    if (named.length) return true;
    if (template.format.ownPrompt) return false;
    // A gateway may route the chat route alone, and a server may take no token ids. A refusal may be the grammar's.
    const isUnrouted = error instanceof OriginFailure && error.lacksRoute(this.#context.model.id);
    return (isUnrouted || (error instanceof RequestRefused && !hasGrammar)) && template.correct("canRender", false);
  }
}

function unescaping(request: PreparedRequest): PreparedRequest {
  return {
    ...request,
    openReader() {
      const [read, undo] = [request.openReader(), unescaper()];
      return async (chunks) => undo(await read(chunks));
    },
  };
}
