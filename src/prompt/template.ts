import { type Escape, escaperOf } from "../formats/escape.ts";
import type { Format } from "../formats/index.ts";
import { turnMarkersOf } from "../formats/spellings.ts";
import type { AdaptationName } from "../formats/template-rules.ts";
import type { Serving } from "../profile/profile.ts";
import { formatOf, thoughtIn } from "../profile/profile.ts";
import { effortsOfferedBy, KNOWN_REFUSALS, type KnownRefusal } from "../profile/refusals.ts";
import type { EffortLevel } from "../turn/effort.ts";
import { type JsonObject, listedTools, type Message, type Turn } from "../turn/turn.ts";
import { adapt } from "./adaptations.ts";
import { escapeFields } from "./escape-fields.ts";
import { tidyHistory } from "./history.ts";
import { thinkingFor, thinkingModeFor } from "./thinking.ts";
import { wireFormat, wireMessages, wireTool } from "./wire.ts";

/**
 * A model's chat template at one origin, and what one turn must send it. The chat route and the raw route both take
 * their conversation from here, so that they have the origin render the same prompt.
 */
export class Template {
  readonly format: Format;
  /** What the turn's first request declared beside the conversation, which a template may print too. */
  declared: { tools?: unknown; response_format?: unknown };
  /** The request that `escaped` last made has an escape in it, which the model may copy. */
  hasEscapes = false;
  #serving: Serving;
  readonly #turn: Turn;
  /** The family's, the profile's, and what refusals of this turn's own requests have asked for. */
  readonly #adaptations: Set<AdaptationName>;
  #efforts: EffortLevel[] | undefined;

  constructor(turn: Turn, serving: Serving) {
    const { profile, setting } = serving;
    this.#turn = turn;
    this.#serving = serving;
    this.format = formatOf(profile);
    this.#adaptations = new Set([...(this.format.template.adaptations ?? []), ...(profile.adaptations ?? [])]);
    if (setting.textOnly) this.#adaptations.add("text-only");
    const listed = listedTools(turn.tools);
    this.declared = {
      tools: listed.length ? listed.map(wireTool) : undefined,
      response_format: turn.format && wireFormat(turn.format),
    };
  }

  get serving(): Serving {
    return this.#serving;
  }

  /** Whether the chat route may be asked to leave special tokens in the content. */
  get mayKeepSpecialTokens(): boolean {
    return this.#serving.setting.repairs !== false && !this.#adaptations.has("no-special-tokens");
  }

  /** Corrects the profile for this turn alone, after the origin has contradicted it. Says whether that changed it. */
  correct(fact: "canRender" | "hasToolParser" | "hasReasoningParser", value: boolean): boolean {
    const { profile } = this.#serving;
    this.#serving = { ...this.#serving, profile: { ...profile, [fact]: value } };
    return profile[fact] !== value;
  }

  /** The fields of a request from which the origin renders its prompt, but for those that are `declared`. */
  fields(more: readonly Message[], skipsThinking: boolean): JsonObject {
    const messages = adapt([...tidyHistory(this.#turn.messages, this.format), ...more], this.format, this.#adaptations);
    const thinking = thinkingFor(this.#turn, this.#serving, { skipsThinking, efforts: this.#efforts });
    const options = this.#adaptations.has("no-template-options") && { chat_template_kwargs: undefined };
    return { messages: wireMessages(messages), ...thinking, ...options };
  }

  /** A request in which no text can forge a turn. */
  escaped(request: JsonObject): JsonObject {
    const escapeText = this.#escaper();
    const escaped = escapeText ? escapeFields(request, escapeText) : request;
    this.hasEscapes = escaped !== request;
    return escaped;
  }

  /** Whether the chat route's content begins inside the reasoning: the prompt opens it, and no parser splits it off. */
  startsInThink(skipsThinking: boolean): boolean {
    const { profile, setting } = this.#serving;
    if (profile.hasReasoningParser) return false;
    const mode = thinkingModeFor(this.#turn, this.#serving, { skipsThinking, efforts: this.#efforts });
    if (setting.opensThink !== undefined) return setting.opensThink && mode !== "off";
    return profile.hasReasoningParser === false && thoughtIn(profile, mode) === "open";
  }

  /** Changes what a refusal names, for this turn. Gives that refusal, or true for an effort, if a request now differs. */
  adaptTo(said: string, skipsThinking: boolean): KnownRefusal | boolean {
    const sent = thinkingFor(this.#turn, this.#serving, { skipsThinking, efforts: this.#efforts });
    const efforts = effortsOfferedBy(said, sent.reasoning_effort);
    if (efforts) {
      // A second refusal shows that the words were misread, so then no effort is sent.
      this.#efforts = this.#efforts ? [] : efforts;
      return true;
    }
    const printed = (): string => JSON.stringify([this.mayKeepSpecialTokens, this.fields([], skipsThinking)]);
    const refusals = KNOWN_REFUSALS.filter(
      ({ words, adaptation }) => words.test(said) && !this.#adaptations.has(adaptation),
    );
    const before = refusals.length ? printed() : "";
    for (const refusal of refusals) {
      this.#adaptations.add(refusal.adaptation);
      if (printed() !== before) return refusal;
    }
    return false;
  }

  #escaper(): Escape | undefined {
    const { profile, setting } = this.#serving;
    if (setting.repairs === false || profile.markerIds) return undefined;
    return escaperOf([...turnMarkersOf(this.format), ...(profile.turnMarkers ?? [])]);
  }
}
