import type { AdaptationName } from "../families/adaptation-names.ts";
import type { Format } from "../families/index.ts";
import { turnMarkersOf } from "../markup/spellings.ts";
import { formatOf, type Serving, thoughtIn } from "../profile/profile.ts";
import { effortsOfferedBy, KNOWN_REFUSALS, type KnownRefusal } from "../profile/refusals.ts";
import { loosen } from "../schema/loosen.ts";
import type { EffortLevel } from "../turn/effort.ts";
import type { JsonObject, MediaKind, Message, Tool, Turn } from "../turn/turn.ts";
import { adapt, adaptationsFor } from "./adaptations.ts";
import { type Escape, escaperOf } from "./escape.ts";
import { escapeFields } from "./escape-fields.ts";
import { tidyHistory } from "./history.ts";
import { type Loops, withLoopNotes } from "./loops.ts";
import { countOf, limitIn, withNewestMedia } from "./media.ts";
import { PastThoughts } from "./past-thoughts.ts";
import { thinkingFor, thinkingModeFor } from "./thinking.ts";
import { wireMessages, wireSchemas } from "./wire.ts";

/**
 * A model's chat template at one origin, and what one turn must send it. The chat route and the raw route both take
 * their conversation from here, so that they have the origin render the same prompt.
 */
export class Template {
  readonly format: Format;
  /** What the turn's first request declared beside the conversation, which a template may print too. */
  declared: { tools?: unknown; response_format?: unknown };
  /** The tools and the answer's format as the origin is sent them. Those that it has refused are loosened. */
  schemas: Pick<Turn, "tools" | "answerFormat">;
  readonly thoughts: PastThoughts;
  /** The request that `escaped` last made has an escape in it, which the model may copy. */
  hasEscapes = false;
  #serving: Serving;
  readonly #turn: Turn;
  /** The family's, the profile's, and what refusals of this turn's own requests have asked for. */
  readonly #adaptations: Set<AdaptationName>;
  readonly #loops: Loops;
  /** How many of each kind of media the origin has said that it takes. */
  readonly #mediaLimits = new Map<MediaKind, number>();
  #efforts: EffortLevel[] | undefined;

  constructor(turn: Turn, serving: Serving, loops: Loops) {
    this.#turn = turn;
    this.#serving = serving;
    this.#loops = loops;
    this.format = formatOf(serving.profile);
    this.#adaptations = adaptationsFor(turn, serving);
    this.thoughts = new PastThoughts(turn, serving);
    this.schemas = { tools: turn.tools, answerFormat: turn.answerFormat };
    this.declared = wireSchemas(this.schemas);
  }

  /** The conversation as any model is shown it, whoever renders the prompt. */
  get history(): Message[] {
    return tidyHistory(withLoopNotes(this.thoughts.messages, this.#loops), this.format);
  }

  /** The names of the tools whose bounds the origin no longer holds the model to. */
  get loosenedTools(): string[] {
    return this.schemas.tools.flatMap((tool, at) => (tool === this.#turn.tools[at] ? [] : tool.name));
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

  /** Has this turn take the raw route wherever it can. */
  preferRaw(): void {
    this.#serving = {
      ...this.#serving,
      setting: { ...this.#serving.setting, route: this.#serving.setting.route ?? "raw" },
    };
  }

  /** The fields of a request from which the origin renders its prompt, but for those that are `declared`. */
  fields(more: readonly Message[], skipsThinking: boolean): JsonObject {
    let messages = adapt([...this.history, ...more], this.format, this.#adaptations);
    for (const [kind, most] of this.#mediaLimits) messages = withNewestMedia(messages, kind, most);
    const thinking = thinkingFor(this.#turn, this.#serving, { skipsThinking, efforts: this.#efforts });
    if (this.thoughts.switch)
      thinking.chat_template_kwargs = { ...thinking.chat_template_kwargs, ...this.thoughts.switch };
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

  /** Changes what a refusal names, for this turn. Gives that refusal, or true for an effort or a limit, if a request now differs. */
  adaptTo(said: string, skipsThinking: boolean): KnownRefusal | boolean {
    const sent = thinkingFor(this.#turn, this.#serving, { skipsThinking, efforts: this.#efforts });
    const efforts = effortsOfferedBy(said, sent.reasoning_effort);
    if (efforts) {
      // A second refusal shows that the words were misread, so then no effort is sent.
      this.#efforts = this.#efforts ? [] : efforts;
      return true;
    }
    if (this.#limitMedia(said)) return true;
    const printed = (): string =>
      JSON.stringify([this.mayKeepSpecialTokens, this.fields([], skipsThinking), this.schemas]);
    const refusals = KNOWN_REFUSALS.filter(
      ({ words, adaptation }) => words.test(said) && !this.#adaptations.has(adaptation),
    );
    const before = refusals.length ? printed() : "";
    for (const refusal of refusals) {
      this.#adaptations.add(refusal.adaptation);
      if (refusal.adaptation === "loose-schemas") this.#loosenSchemas({ dropsAll: false });
      if (refusal.adaptation === "bare-schemas") this.#loosenSchemas({ dropsAll: true });
      if (printed() !== before) return refusal;
    }
    return false;
  }

  /** For a refusal that nothing else explains: leaves out files, and at the next call video. Few servers take either. */
  leaveOutFiles(): boolean {
    const has = (kind: MediaKind, name: AdaptationName): boolean =>
      !this.#adaptations.has(name) && countOf(kind, this.#turn.messages) > 0;
    if (this.#adaptations.has("text-only")) return false;
    if (has("file", "no-files")) this.#adaptations.add("no-files");
    else if (has("video", "no-video")) this.#adaptations.add("no-video");
    else return false;
    return true;
  }

  #limitMedia(said: string): boolean {
    for (const kind of ["image", "video", "audio"] as const) {
      const most = limitIn(said, kind, this.#mediaLimits.get(kind) ?? countOf(kind, this.#turn.messages));
      if (most === undefined) continue;
      this.#mediaLimits.set(kind, most);
      return true;
    }
    return false;
  }

  #loosenSchemas({ dropsAll }: { dropsAll: boolean }): void {
    const { tools, answerFormat } = this.#turn;
    const loosened = (tool: Tool): Tool => {
      const parameters = tool.parameters && loosen(tool.parameters, dropsAll);
      return parameters === tool.parameters ? tool : { ...tool, parameters };
    };
    const schema = answerFormat?.schema && loosen(answerFormat.schema, dropsAll);
    this.schemas = { tools: tools.map(loosened), answerFormat: answerFormat && { ...answerFormat, schema } };
    this.declared = wireSchemas(this.schemas);
  }

  #escaper(): Escape | undefined {
    const { profile, setting } = this.#serving;
    if (setting.repairs === false || profile.markerIds) return undefined;
    return escaperOf([...turnMarkersOf(this.format), ...(profile.turnMarkers ?? [])]);
  }
}
