import { slipIn } from "../../markup/misread-values.ts";
import { ChatReader } from "../../markup/reader/chat-reader.ts";
import { WITHHELD_TOKENS } from "../../origin/event-reader.ts";
import { Generation, type GenerationRequest } from "../../origin/generation.ts";
import type { PoolMember } from "../../origin/member.ts";
import type { Template } from "../../prompt/template.ts";
import { acceptedStep, rejectedSteps } from "../../prompt/told-calls.ts";
import { wireFormat } from "../../prompt/wire.ts";
import { type FollowOn, type Opening, type Plan, sinceRejection, type TurnMessage } from "../../turn/plan.ts";
import {
  allowedTools,
  hasPastCalls,
  type JsonObject,
  mustCall,
  namesOf,
  type ToolChoice,
  type Turn,
} from "../../turn/turn.ts";
import type { PreparedRequest, Target, TurnContext } from "../route.ts";
import { intervalFor } from "../route.ts";
import { type Forcing, toolFields, toolFieldsAsText } from "./constraints.ts";
import { chatIntervalFor } from "./interval.ts";

const CONTINUE = { continue_final_message: true, add_generation_prompt: false };

/** What a plan comes to on a route that can go on only from text. */
interface ChatPlan {
  /** The turn, with the choice of tool that this request makes. */
  turn: Turn;
  opening: Opening;
  within: TurnMessage | undefined;
  /** The start of the answer, which the origin is asked to continue. */
  begun: string | undefined;
  skipsThinking: boolean;
  hasPreamble: boolean;
  /** The server has no tool parser, so the calls are to be left in the content. */
  isAsText: boolean;
}

/** The origin renders the prompt and parses the reply, and the proxy repairs that. A follow-up can only ask again. */
export class ChatRoute {
  /** Whether the last request turned thinking off. */
  skippedThinking = false;
  readonly #context: TurnContext;
  /** A limit too large for the context is left out, and the origin then uses all the room there is. */
  #hasDroppedLimit = false;

  constructor(context: TurnContext) {
    this.#context = context;
  }

  get #sendsLimit(): boolean {
    const { turn, model } = this.#context;
    const fits = turn.maxTokens !== undefined && turn.maxTokens < (model.contextLength ?? Number.POSITIVE_INFINITY);
    return fits && !this.#hasDroppedLimit;
  }

  prepare(plan: Plan, template: Template, { member, isInCall, ...labels }: Target, isAsText: boolean): PreparedRequest {
    const chatPlan = this.#chatPlanFor(plan, isAsText);
    const { turn, opening, within, begun, skipsThinking } = chatPlan;
    const usesGrammar =
      plan.allowsGrammar && begun === undefined && (opening.at !== "call" || Boolean(opening.grammar));
    const body = template.escaped(this.#body(plan, chatPlan, template, usesGrammar));
    this.skippedThinking = skipsThinking;
    return {
      route: "chat",
      generation: new Generation({
        path: "/v1/chat/completions",
        body,
        isAtLimit: this.#limitTest(plan, member),
        interval: labels.onWithheld ? intervalFor(turn, WITHHELD_TOKENS - 1) : chatIntervalFor(turn, template, body),
        isInCall: body.tools && !isAsText ? isInCall : undefined,
        ...labels,
      }),
      hasGrammar: body.response_format !== undefined || (usesGrammar && mustCall(turn) && !isAsText),
      wantsAnswerGrammar: false,
      within,
      startsOver: opening.at !== "call",
      mendsCall: opening.at === "call",
      serverParser: isAsText ? undefined : serverParserOf(turn, template),
      hasEscapes: template.hasEscapes,
      trace: turn.trace ? { prompt: JSON.stringify(body, null, 2) } : undefined,
      openReader: readerFor(chatPlan, template, () => this.#noteReasoningParser(template, member)),
    };
  }

  /** Called when a request did not fit the context. Says whether the next one will ask for less. */
  dropLimit(): boolean {
    const sentLimit = this.#sendsLimit;
    this.#hasDroppedLimit = true;
    return sentLimit;
  }

  /** Called when the prompt has become shorter, so that the limit may fit again. */
  restoreLimit(): void {
    this.#hasDroppedLimit = false;
  }

  #noteReasoningParser(template: Template, member: PoolMember): void {
    const { profiles, model } = this.#context;
    if (template.serving.profile.hasReasoningParser === false) profiles.doubt(member, model);
    template.correct("hasReasoningParser", true);
  }

  #chatPlanFor(plan: Plan, isAsText: boolean): ChatPlan {
    const recent = sinceRejection(plan.messages);
    const restart = plan.opening.at === "resume" ? (plan.opening.restart ?? plan.opening) : plan.opening;
    const last = recent.findLast(({ kind }) => kind !== "call");
    const goesOn = plan.opening.at === "resume" && restart.at !== "call" && !recent.some(({ isSent }) => isSent);
    const followsText = plan.opening.at === "message" && plan.opening.followsText;
    const within = followsText || (goesOn && (last?.isOpen || last !== recent.at(-1))) ? last : undefined;
    const begun = within?.kind === "reasoning" ? undefined : within?.text;
    const opening = begun === undefined ? restart : plan.opening;
    // Asking again in the same words would invite the same failure, and the model has done its thinking.
    const wasTold = plan.messages.some(({ rejection }) => rejection && rejection !== "forbidden");
    const isRetry = opening.at !== "resume" && !(opening.at === "message" && wasTold);
    const turn = { ...this.#context.turn, toolChoice: toolChoiceFor(opening, this.#context.turn) };
    const hasPreamble = mustCall(turn) && plan.messages.some(({ kind }) => kind === "commentary");
    return { turn, opening, within, begun, skipsThinking: isRetry || begun !== undefined, hasPreamble, isAsText };
  }

  #body(plan: Plan, chatPlan: ChatPlan, template: Template, usesGrammar: boolean): JsonObject {
    const { opening, begun, skipsThinking, isAsText } = chatPlan;
    const turn = { ...chatPlan.turn, ...template.schemas };
    // A call that `tool_choice` forbids is ruled out by the request itself, so the model need not be told.
    const told = plan.messages.filter(({ rejection }) => rejection !== "forbidden");
    const recent = sinceRejection(told).filter(({ isOpen }) => !isOpen);
    // Calls are written anew, but for those that the client has, and those before the one that is asked for again.
    const accepted = opening.at === "call" ? recent : recent.slice(0, recent.findLastIndex(({ isSent }) => isSent) + 1);
    const steps = [
      ...rejectedSteps(told, allowedTools(this.#context.turn).length > 0),
      ...acceptedStep(accepted, told.length),
    ];
    const fields = template.fields(steps, skipsThinking);
    if (begun !== undefined && Array.isArray(fields.messages))
      fields.messages.push({ role: "assistant", content: begun });
    const hidesTools = opening.at !== "resume" && this.#context.turn.toolChoice === "none";
    const forcing = usesGrammar ? forcingFor(opening) : "offered";
    const declared = {
      response_format: usesGrammar && turn.answerFormat && !mustCall(turn) ? wireFormat(turn.answerFormat) : undefined,
      ...(!hidesTools && (isAsText ? toolFieldsAsText : toolFields)(turn, forcing)),
    } as JsonObject;
    if (opening.at === "resume" && begun === undefined) {
      template.declared = { tools: declared.tools, response_format: declared.response_format };
    }
    const keepsSpecialTokens = template.mayKeepSpecialTokens && (isAsText || template.format.specialTokens.length > 0);
    return {
      ...(keepsSpecialTokens && template.serving.engine.keepsSpecialTokens),
      ...turn.extra,
      // The proxy is the parser then, and no client's field may take its markers away.
      ...(keepsSpecialTokens && isAsText && template.serving.engine.keepsSpecialTokens),
      ...turn.sampling,
      model: this.#context.model.id,
      ...fields,
      ...declared,
      max_tokens: this.#sendsLimit ? plan.maxTokens : undefined,
      ...(turn.logprobs !== undefined && { logprobs: true, top_logprobs: turn.logprobs }),
      ...(begun !== undefined && CONTINUE),
    };
  }

  #limitTest({ maxTokens = Number.POSITIVE_INFINITY }: Plan, member: PoolMember): GenerationRequest["isAtLimit"] {
    const context = member.listed(this.#context.model)?.contextLength ?? Number.POSITIVE_INFINITY;
    return ({ input, output }) => output >= maxTokens || input + output >= context;
  }
}

function readerFor(
  { turn, within, hasPreamble, skipsThinking, isAsText }: ChatPlan,
  template: Template,
  onReasoningField: () => void,
): PreparedRequest["openReader"] {
  const { profile, setting } = template.serving;
  const asFound = profile.hasToolParser ? "parsed" : "unparsed";
  const provenance = isAsText && template.mayKeepSpecialTokens && !profile.hasReasoningParser ? "raw" : asFound;
  return () => {
    const reader = new ChatReader({
      format: template.format,
      turn,
      within,
      hasPreamble,
      provenance,
      hasPastCalls: hasPastCalls(turn.messages),
      startsInThink: template.startsInThink(skipsThinking),
      scans: setting.repairs !== false,
    });
    return (deltas) => {
      if (!template.serving.profile.hasReasoningParser && deltas.some(({ reasoning }) => reasoning)) onReasoningField();
      return reader.read(deltas);
    };
  };
}

function serverParserOf(
  { tools }: Turn,
  { format, serving: { profile, setting } }: Template,
): FollowOn["serverParser"] {
  if (setting.repairs === false) return undefined;
  const parsedBy = { format, tools: namesOf(tools), isTrusted: profile.hasToolParser === true };
  return { slipIn: (text) => slipIn(text, parsedBy) };
}

function toolChoiceFor(opening: Opening, { toolChoice }: Turn): ToolChoice {
  if (opening.at === "call") return { name: opening.tool.name };
  return opening.at === "answer" ? "none" : toolChoice;
}

function forcingFor(opening: Opening): Forcing {
  if (opening.at === "call") return opening.isSecondTry ? "as-answer" : "strict";
  return opening.at === "any-call" ? "strict" : "named";
}
