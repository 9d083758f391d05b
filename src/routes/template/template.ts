import { type Format, GENERIC, opensThink } from "../../formats/index.ts";
import type { Member } from "../../origin/member.ts";
import type { EffortLevel } from "../../turn/effort.ts";
import { type JsonObject, listedTools, type Message } from "../../turn/turn.ts";
import { tidyHistory } from "../history.ts";
import { type Probe, Probes } from "../probe.ts";
import { refusalOfSample } from "../refusal-probe.ts";
import type { TurnContext } from "../route.ts";
import { type Adaptation, adapt } from "./adaptations.ts";
import { effortsOfferedBy, KNOWN_REFUSALS, type KnownRefusal } from "./refusals.ts";
import { probeTemplate, type TemplateFacts } from "./template-probe.ts";
import { type ThinkingFields, thinkingFields, turnsThinkingOff } from "./thinking.ts";
import { wireMessages, wireTool } from "./wire.ts";

/** By model and adaptation: whether a request with no client's text needs it too. */
const confirmations = new Probes<boolean>();
/** By model: whether its tokenizer is that of the family which its name suggests. */
const proofs = new Probes<boolean>();

/**
 * A model's chat template, as one turn sees it: which family it belongs to, and what it must be sent. The chat route
 * and the raw route both take their conversation from here, so that they have the origin render the same prompt.
 */
export class Template {
  format: Format;
  /** The tools as the turn's first request declared them. */
  tools: unknown;
  readonly #context: TurnContext;
  /** What refusals of this turn's own requests have asked for. */
  readonly #adaptations = new Set<Adaptation>();
  #efforts: EffortLevel[] | undefined;
  #facts: TemplateFacts | undefined;
  #isNameDisproved = false;

  constructor(context: TurnContext) {
    this.#context = context;
    this.format = context.model.format;
    const listed = listedTools(context.turn.tools);
    this.tools = listed.length ? listed.map(wireTool) : undefined;
  }

  /** The special tokens that the chat route is asked to leave in the content. */
  get specialTokens(): readonly string[] {
    const isUnwanted = this.#context.model.setting.repairs === false || this.#adaptations.has("no-special-tokens");
    return isUnwanted ? [] : this.format.specialTokens;
  }

  get isThinkingOff(): boolean {
    return turnsThinkingOff(this.#thinkingFields(false), this.format.template);
  }

  /**
   * Works out the format from what the origin shows. A probe runs beside the request, and is waited for only where the
   * request itself would differ with its answer.
   *
   * @param isNeeded The turn cannot be served at all as a generic model's.
   */
  async identify(member: Member, isNeeded: boolean): Promise<void> {
    const { turn, model } = this.#context;
    if (this.format.ownPrompt && (await this.#isProved(member))) return;
    const probe = this.#probe(member, false);
    const hasPastCalls = turn.messages.some((message) => message.role === "assistant" && message.calls.length > 0);
    const matters = isNeeded || hasPastCalls || turn.effort !== undefined || this.#isNameDisproved;
    if (model.isFormatAmbiguous || (this.format === GENERIC && matters)) await probe?.wait();
    this.#learn(probe?.answer);
  }

  /** The fields of a request from which the origin renders its prompt, but for the tools. */
  fields(member: Member, more: readonly Message[], skipsThinking: boolean): JsonObject {
    const { turn, model } = this.#context;
    const adaptations = this.#adaptationsAt(member);
    const messages = adapt([...tidyHistory(turn.messages, this.format), ...more], this.format, adaptations);
    return { model: model.id, messages: wireMessages(messages), ...this.#thinkingAt(member, skipsThinking) };
  }

  /** Whether a reply starts inside reasoning: by `MODELS`, else by the probe, else by the family's default. */
  async startsInThink(member: Member, skipsThinking: boolean, mayWait: boolean): Promise<boolean | undefined> {
    const { opensThink: stated } = this.#context.model.setting;
    const probe = this.#probe(member, skipsThinking);
    const facts = mayWait && (stated === undefined || this.format === GENERIC) ? await probe?.wait() : probe?.answer;
    this.#learn(facts);
    const isOff = turnsThinkingOff(this.#thinkingFields(skipsThinking), this.format.template);
    if (stated !== undefined) return stated && !isOff;
    if (facts) return opensThink(this.format, facts.ending);
    if (this.format === GENERIC) return undefined;
    return Boolean(this.format.think?.isOpenedByTemplate) && !isOff;
  }

  /** Starts the probe for a request, so that it runs beside it. */
  probeBeside(member: Member, skipsThinking: boolean): void {
    this.#probe(member, skipsThinking);
  }

  /** Changes what a refusal names, for this turn. Says whether the next request will differ. */
  adaptTo(said: string, member: Member, skipsThinking: boolean): boolean {
    const efforts = effortsOfferedBy(said, this.#thinkingFields(skipsThinking).reasoning_effort);
    if (efforts) {
      // A second refusal shows that the words were misread, so then no effort is sent.
      this.#efforts = this.#efforts ? [] : efforts;
      return true;
    }
    const printed = (): string => JSON.stringify([this.specialTokens, this.fields(member, [], skipsThinking)]);
    const refusals = KNOWN_REFUSALS.filter(
      ({ words, adaptation }) => words.test(said) && !this.#adaptations.has(adaptation),
    );
    const before = refusals.length ? printed() : "";
    for (const refusal of refusals) {
      this.#adaptations.add(refusal.adaptation);
      if (printed() === before) continue;
      this.#confirm(refusal, member);
      return true;
    }
    return false;
  }

  #confirm({ adaptation, words, sample }: KnownRefusal, member: Member): void {
    const { model, waitUntil } = this.#context;
    if (!sample) return;
    const request = { model: model.id, messages: wireMessages(sample.messages), chat_template_kwargs: sample.options };
    confirmations.start(member, `${adaptation} ${model.id}`, waitUntil, async () =>
      words.test(await refusalOfSample(member, (post) => member.engine.render?.(post, request))),
    );
  }

  #adaptationsAt(member: Member): Set<Adaptation> {
    const { id, setting } = this.#context.model;
    const all = new Set([...(this.format.template.adaptations ?? []), ...this.#adaptations]);
    if (setting.textOnly) all.add("text-only");
    if (this.#facts?.omitsCalls) all.add("calls-in-text");
    for (const { adaptation } of KNOWN_REFUSALS) {
      if (confirmations.find(member, `${adaptation} ${id}`)?.answer) all.add(adaptation);
    }
    return all;
  }

  #thinkingFields(skipsThinking: boolean): ThinkingFields {
    const { turn, model } = this.#context;
    const scale = this.#efforts && { efforts: this.#efforts };
    const effort = skipsThinking ? "none" : turn.effort;
    const thinking = {
      effort,
      isOnByDefault: model.setting.thinking === true,
      options: turn.extra.chat_template_kwargs,
    };
    const fields = thinkingFields(thinking, { ...this.format.template, ...scale });
    // A follow-up brings in no field that the client did not send, unless it is the one way to stop the thinking.
    return turn.effort === undefined && fields.reasoning_effort !== "none"
      ? { ...fields, reasoning_effort: undefined }
      : fields;
  }

  #thinkingAt(member: Member, skipsThinking: boolean): ThinkingFields {
    const fields = this.#thinkingFields(skipsThinking);
    return this.#adaptationsAt(member).has("no-template-options")
      ? { ...fields, chat_template_kwargs: undefined }
      : fields;
  }

  #probe(member: Member, skipsThinking: boolean): Probe<TemplateFacts> | undefined {
    const { model, waitUntil } = this.#context;
    const { format, opensThink: stated, repairs } = model.setting;
    if ((format && stated !== undefined) || repairs === false) return undefined;
    return probeTemplate(member, { model: model.id, ...this.#thinkingAt(member, skipsThinking) }, waitUntil);
  }

  /** A name is a hint and never proof, but it tells a family's relatives apart better than a template does. */
  #learn(facts: TemplateFacts | undefined): void {
    this.#facts = facts ?? this.#facts;
    const shown = facts?.format;
    if (!shown || this.#isStated || (shown.ownPrompt && this.#isNameDisproved)) return;
    if (shown.family !== this.format.family) this.format = shown;
  }

  get #isStated(): boolean {
    const { format, dialect } = this.#context.model.setting;
    return format !== undefined || dialect === "harmony";
  }

  /** `gpt-oss-distilled` may well be a Qwen checkpoint. Its tokenizer can rule the name out, though never in. */
  async #isProved(member: Member): Promise<boolean> {
    const { model, waitUntil } = this.#context;
    const proof = this.format.ownPrompt?.proof;
    if (!proof || this.#isStated || proof.plainNames.test(model.base?.[0] ?? model.root ?? model.id)) return true;
    const probe = proofs.start(member, model.id, waitUntil, async (post) => {
      const ids = await member.engine.tokenize?.(post, model.id, proof.text);
      return ids?.includes(proof.id);
    });
    if ((await probe.wait()) !== false) return true;
    this.#isNameDisproved = true;
    this.format = GENERIC;
    return false;
  }
}
