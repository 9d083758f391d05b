import type { RenderedPrompt } from "../../engines/engine.ts";
import { opensThink, ReplyReader, spellsControlToken } from "../../formats/index.ts";
import { callsOf, type Segment, writeTurn } from "../../formats/write-turn.ts";
import type { Member } from "../../origin/member.ts";
import type { Piece } from "../../turn/piece.ts";
import { type Plan, sinceRejection, type TurnMessage } from "../../turn/plan.ts";
import { allowedTools, hasMedia, isSet, type Message } from "../../turn/turn.ts";
import type { TurnContext } from "../route.ts";
import type { Template } from "../template/template.ts";
import { rejectedSteps } from "../template/told-calls.ts";
import { hasOwnGrammar, TEMPLATE_FIELDS } from "./fields.ts";
import type { PromptSource, RawPrompt, ReadDeltas } from "./prompt.ts";
import { limitAfter } from "./token-budget.ts";
import { Transcript } from "./transcript.ts";

/** Prompts that the origin renders from its own template, to which the proxy adds the turn so far and the opening. */
export class RenderedPrompts implements PromptSource {
  readonly isOwn = false;
  readonly #context: TurnContext;
  readonly #template: Template;
  #transcript = new Transcript();
  /** The steps that the conversation had been given when the transcript began. */
  #steps = 0;

  constructor(context: TurnContext, template: Template) {
    this.#context = context;
    this.#template = template;
  }

  async promptFor(whole: Plan, member: Member): Promise<RawPrompt | undefined> {
    const { turn, model } = this.#context;
    const { format } = this.#template;
    if (!format.writeCalls || !member.engine.continuesRendered || !this.#isServable()) return undefined;
    const steps = rejectedSteps(whole.messages, allowedTools(turn).length > 0, format);
    const rendered = await this.#render(steps, member);
    if (!rendered?.ending) return undefined;

    // After a result the model starts a new step, and may think again.
    const plan = { ...whole, messages: sinceRejection(whole.messages) };
    const start = {
      isInThink: opensThink(format, rendered.ending),
      firstIndex: countCalls([...turn.messages, ...steps]),
    };
    const segments = writeTurn(format, plan, start);
    const added = segments && (await this.#encode(segments, member));
    if (!segments || !added) return undefined;

    const prompt = rendered.ids.concat(added);
    const last = plan.opening.at === "resume" ? plan.messages.at(-1) : undefined;
    const within = last?.isOpen || last?.kind === "call" ? last : undefined;
    const text = textOf(segments);
    return {
      wishes: { prompt, specialTokens: format.specialTokens, returnsIds: true },
      limit: limitAfter(prompt.length, member.listed(model)?.contextLength, plan),
      trace: turn.trace ? { prompt: rendered.ending + text, appendedAt: rendered.ending.length } : undefined,
      within,
      openReader: this.#openReader.bind(this, plan, within, start.firstIndex, start.isInThink && !text),
    };
  }

  /** Images cannot go on as token ids, and only the chat route knows where a client's own grammar is to begin. */
  #isServable(): boolean {
    const { turn, model } = this.#context;
    const { extra, messages } = turn;
    if (hasOwnGrammar(turn) || extra.add_generation_prompt === false) return false;
    if (TEMPLATE_FIELDS.some((field) => isSet(extra[field]))) return false;
    return model.setting.textOnly === true || !messages.some(({ content }) => hasMedia(content));
  }

  #render(steps: Message[], member: Member): Promise<RenderedPrompt | undefined> | undefined {
    if (steps.length !== this.#steps) this.#transcript = new Transcript();
    this.#steps = steps.length;
    const request = { ...this.#template.fields(member, steps, false), tools: this.#template.tools };
    return member.engine.render?.(member.client.helper(this.#context.signal), request);
  }

  /** The ids of the turn so far: those that were sampled where they are known, and the rest tokenized. */
  async #encode(segments: Segment[], member: Member): Promise<number[] | undefined> {
    const { model, signal } = this.#context;
    const text = textOf(segments);
    const { ids, covered } = this.#transcript.keepStartOf(text);
    const rest = text.slice(covered);
    if (!rest) return ids;
    if (writtenAfter(segments, covered).some((written) => spellsControlToken(this.#template.format, written)))
      return undefined;
    const more = await member.engine.tokenize?.(member.client.helper(signal), model.id, rest);
    this.#transcript.add(rest, more);
    return more && ids.concat(more);
  }

  #openReader(plan: Plan, within: TurnMessage | undefined, firstIndex: number, startsInThink: boolean): ReadDeltas {
    const { format } = this.#template;
    const transcript = this.#transcript;
    const inText = within?.kind === "call" ? undefined : within;
    const reader = new ReplyReader({ format, turn: this.#context.turn, within: inText, isRaw: true, startsInThink });
    // The reader is led to where the prompt ends by the last call's own text, so it tells that call from its start.
    const open = callsOf(plan).slice(-1);
    const content = open.length ? (format.writeCalls?.(open, { firstIndex, isFinished: false }) ?? "") : "";
    const isRead = ({ type }: Piece): boolean => type !== "raw";
    let begun = content ? reader.read([{ reasoning: "", content, toolCalls: [], tokens: 0 }]).filter(isRead) : [];
    return (deltas) => {
      for (const { text, ids } of deltas) transcript.add(text, ids);
      const pieces = reader.read(
        deltas.map(({ text, tokens = 0, finish }) => ({ reasoning: "", content: text, toolCalls: [], tokens, finish })),
      );
      const all = begun.length ? [...begun, ...pieces] : pieces;
      begun = [];
      return all;
    };
  }
}

function textOf(segments: Segment[]): string {
  return segments.map(({ text }) => text).join("");
}

function countCalls(messages: Message[]): number {
  return messages.reduce((count, message) => count + (message.role === "assistant" ? message.calls.length : 0), 0);
}

/** What a model or a client wrote of the text from this offset on, with JSON's escapes undone as some families undo them. */
function writtenAfter(segments: Segment[], offset: number): string[] {
  let end = 0;
  return segments.flatMap(({ text, written }) => {
    end += text.length;
    if (!written || end <= offset) return [];
    const unescaped = written.replace(/\\u([\da-f]{4})|\\(["/])/gi, (_, code?: string, char?: string) =>
      code ? String.fromCharCode(Number.parseInt(code, 16)) : (char ?? ""),
    );
    return [unescaped.slice(offset - end)];
  });
}
