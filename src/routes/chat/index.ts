import { ReplyReader } from "../../formats/index.ts";
import { type Chunk, Generation, type GenerationRequest } from "../../origin/generation.ts";
import type { Member } from "../../origin/member.ts";
import { type Opening, type Plan, sinceRejection, type TurnMessage } from "../../turn/plan.ts";
import { allowedTools, isObject, type JsonObject, mustCall, type ToolChoice, type Turn } from "../../turn/turn.ts";
import {
  finishOf,
  intervalFor,
  type PreparedRequest,
  type ReadChunks,
  stringOf,
  type Target,
  type TurnContext,
} from "../route.ts";
import type { Template } from "../template/template.ts";
import { acceptedStep, rejectedSteps } from "../template/told-calls.ts";
import { type Forcing, toolFields, wireFormat } from "./constraints.ts";

const CONTINUE = { continue_final_message: true, add_generation_prompt: false };

/** What a plan comes to on a route that can go on only from text. */
interface Asking {
  /** The turn, with the choice of tool that this request makes. */
  turn: Turn;
  opening: Opening;
  within: TurnMessage | undefined;
  /** The start of the answer, which the origin is asked to continue. */
  begun: string | undefined;
  skipsThinking: boolean;
  hasPreamble: boolean;
}

/** The origin renders the prompt and parses the reply, and the proxy repairs that. A follow-up can only ask again. */
export class ChatRoute {
  readonly #context: TurnContext;
  readonly #template: Template;
  /** Origins that have sent reasoning in its own field, and so split it off themselves whatever the template opens. */
  readonly #splitsReasoning = new Set<Member>();
  /** A limit too large for the context is left out, and the origin then uses all the room there is. */
  #sendsLimit: boolean;
  #skippedThinking = false;

  constructor(context: TurnContext, template: Template) {
    const { turn, model } = context;
    this.#context = context;
    this.#template = template;
    this.#sendsLimit =
      turn.maxTokens !== undefined && turn.maxTokens < (model.contextLength ?? Number.POSITIVE_INFINITY);
  }

  prepare(plan: Plan, { member, isInCall, ...labels }: Target): PreparedRequest {
    const asking = this.#askingFor(plan);
    const { turn, opening, within, begun, skipsThinking } = asking;
    const usesGrammar =
      plan.allowsGrammar && begun === undefined && (opening.at !== "call" || Boolean(opening.grammar));
    const body = this.#body(plan, asking, member, usesGrammar);
    this.#skippedThinking = skipsThinking;
    this.#template.probeBeside(member, skipsThinking);
    const isAtLimit = this.#limitTest(plan, member);
    const { engine, version } = member.client;
    const isGatheringSafe =
      version !== undefined && this.#template.format.intervalSafeOn?.[engine.name]?.includes(version);
    const interval = isGatheringSafe ? intervalFor(turn) : undefined;
    return {
      route: "chat",
      generation: new Generation({
        path: "/v1/chat/completions",
        body,
        isAtLimit,
        interval,
        isInCall: body.tools ? isInCall : undefined,
        ...labels,
      }),
      hasGrammar: usesGrammar && (mustCall(turn) || turn.format !== undefined),
      wantsAnswerGrammar: false,
      within,
      startsOver: opening.at !== "call",
      mendsCall: opening.at === "call",
      trace: turn.trace ? { prompt: JSON.stringify(body, null, 2) } : undefined,
      openReader: this.#readerFor(asking, member),
    };
  }

  /** Called when a request did not fit the context. Says whether the next one will ask for less. */
  dropLimit(): boolean {
    const sentLimit = this.#sendsLimit;
    this.#sendsLimit = false;
    return sentLimit;
  }

  /** Called when the last request was refused. Says whether the next one will differ in what the refusal named. */
  adaptTo(said: string, member: Member): boolean {
    return this.#template.adaptTo(said, member, this.#skippedThinking);
  }

  #askingFor(plan: Plan): Asking {
    const recent = sinceRejection(plan.messages);
    const restart = plan.opening.at === "resume" ? (plan.opening.restart ?? plan.opening) : plan.opening;
    const last = recent.findLast(({ kind }) => kind !== "call");
    const goesOn = plan.opening.at === "resume" && restart.at !== "call" && !recent.some(({ isSent }) => isSent);
    const within = goesOn && (last?.isOpen || last !== recent.at(-1)) ? last : undefined;
    const begun = within?.kind === "reasoning" ? undefined : within?.text;
    const opening = begun === undefined ? restart : plan.opening;
    // Asking again in the same words would invite the same failure, and the model has done its thinking.
    const wasTold = plan.messages.some(({ rejection }) => rejection && rejection !== "forbidden");
    const isRetry = opening.at !== "resume" && !(opening.at === "message" && wasTold);
    const turn = { ...this.#context.turn, toolChoice: toolChoiceFor(opening, this.#context.turn) };
    const hasPreamble = mustCall(turn) && plan.messages.some(({ kind }) => kind === "commentary");
    return { turn, opening, within, begun, skipsThinking: isRetry || begun !== undefined, hasPreamble };
  }

  #body(plan: Plan, asking: Asking, member: Member, usesGrammar: boolean): JsonObject {
    const { turn, opening, begun, skipsThinking } = asking;
    const template = this.#template;
    // A call that `tool_choice` forbids is ruled out by the request itself, so the model need not be told.
    const told = plan.messages.filter(({ rejection }) => rejection !== "forbidden");
    const recent = sinceRejection(told).filter(({ isOpen }) => !isOpen);
    // Calls are written anew, but for those that the client has, and those before the one that is asked for again.
    const accepted = opening.at === "call" ? recent : recent.slice(0, recent.findLastIndex(({ isSent }) => isSent) + 1);
    const steps = [
      ...rejectedSteps(told, allowedTools(this.#context.turn).length > 0, template.format),
      ...acceptedStep(accepted, told.length, template.format),
    ];
    const fields = template.fields(member, steps, skipsThinking);
    if (begun !== undefined && Array.isArray(fields.messages))
      fields.messages.push({ role: "assistant", content: begun });
    const hidesTools = opening.at !== "resume" && this.#context.turn.toolChoice === "none";
    const tools = hidesTools ? {} : toolFields(turn, usesGrammar ? forcingFor(opening) : "offered");
    if (opening.at === "resume") template.tools = tools.tools;
    return {
      ...member.engine.keepSpecialTokens(template.specialTokens),
      ...turn.extra,
      ...turn.sampling,
      ...fields,
      response_format: usesGrammar && turn.format && !mustCall(turn) ? wireFormat(turn.format) : undefined,
      ...tools,
      max_tokens: this.#sendsLimit ? plan.maxTokens : undefined,
      ...(turn.logprobs !== undefined && { logprobs: true, top_logprobs: turn.logprobs }),
      ...(begun !== undefined && CONTINUE),
    };
  }

  #limitTest({ maxTokens = Number.POSITIVE_INFINITY }: Plan, member: Member): GenerationRequest["isAtLimit"] {
    const context = member.listed(this.#context.model)?.contextLength ?? Number.POSITIVE_INFINITY;
    return ({ input, output }) => output >= maxTokens || input + output >= context;
  }

  #readerFor({ turn, within, hasPreamble, skipsThinking }: Asking, member: Member): PreparedRequest["openReader"] {
    return async (first): Promise<ReadChunks> => {
      const template = this.#template;
      const deltas = first.map(deltaOf);
      const isSplit = this.#splitsReasoning.has(member) || deltas.some(({ reasoning }) => reasoning);
      // The probe's answer matters only to content that may be a thought.
      const isInText = within !== undefined && within.kind !== "reasoning";
      const mayWait = !isSplit && !isInText && !deltas.some(({ toolCalls }) => toolCalls.length);
      const opens = await template.startsInThink(member, skipsThinking, mayWait);
      const reader = new ReplyReader({
        format: template.format,
        turn,
        within,
        hasPreamble,
        startsInThink: isSplit ? false : opens,
        scans: this.#context.model.setting.repairs !== false,
      });
      return (chunks) => {
        const pieces = reader.read(chunks.map(deltaOf));
        if (reader.hasReasoningField) this.#splitsReasoning.add(member);
        return pieces;
      };
    };
  }
}

function deltaOf(chunk: Chunk): Parameters<ReplyReader["read"]>[0][number] {
  const delta: JsonObject = isObject(chunk.choice.delta) ? chunk.choice.delta : {};
  return {
    reasoning: stringOf(delta.reasoning) || stringOf(delta.reasoning_content),
    content: stringOf(delta.content),
    toolCalls: Array.isArray(delta.tool_calls) ? delta.tool_calls : [],
    tokens: chunk.tokens,
    finish: finishOf(chunk),
  };
}

function toolChoiceFor(opening: Opening, { toolChoice }: Turn): ToolChoice {
  if (opening.at === "call") return { name: opening.tool.name };
  return opening.at === "answer" ? "none" : toolChoice;
}

function forcingFor(opening: Opening): Forcing {
  if (opening.at === "call") return opening.isSecondTry ? "as-answer" : "strict";
  return opening.at === "any-call" ? "strict" : "named";
}
