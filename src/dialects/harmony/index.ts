import { effortOf } from "../../formats/harmony.ts";
import type { Delta, ParserOptions } from "../../harmony/parser.ts";
import { HarmonyParserStream } from "../../harmony/parser-stream.ts";
import { ASSISTANT, renderHistory } from "../../harmony/render.ts";
import { SEPARATOR, SEPARATOR_ID, STOP_IDS } from "../../harmony/tokens.ts";
import type { OriginClient } from "../../origin/client.ts";
import type { Chunk } from "../../origin/generation.ts";
import type { ListedModel } from "../../origin/origin.ts";
import { grammarFor } from "../../schema/grammar.ts";
import { TurnError } from "../../turn/error.ts";
import { isSet, type JsonObject, type Turn } from "../../turn/turn.ts";
import { type Ask, type Dialect, estimateTokens, type Plan, type ReadChunks } from "../dialect.ts";
import { continuationOf } from "./continuation.ts";
import { Room } from "./room.ts";

const GPT_OSS_CONTEXT = 131_072;
const WORD_JOINER = "\u2060";

/** The model's text exactly as it wrote it. Only a checkpoint's own list of stops applies unless they are sent. */
const RAW_OUTPUT = {
  add_special_tokens: false,
  skip_special_tokens: false,
  spaces_between_special_tokens: false,
  include_stop_str_in_output: true,
  stop_token_ids: STOP_IDS,
};

/** vLLM's own fields that mean the same on its completions route. */
const FORWARDED = ["cache_salt", "priority", "user", "bad_words"];
/** And those that would act on headers and reasoning too, or on a template that is not used. */
const REFUSED = [
  ...["structured_outputs", "guided_json", "guided_regex", "guided_choice", "guided_grammar", "structural_tag"],
  ...[
    "allowed_token_ids",
    "stop_token_ids",
    "min_tokens",
    "ignore_eos",
    "truncate_prompt_tokens",
    "chat_template",
    "documents",
  ],
];

/** gpt-oss: the proxy renders the prompt, calls `/v1/completions`, and parses the raw text. */
export class HarmonyDialect implements Dialect {
  readonly ownsPrompt = true;
  readonly #turn: Turn;
  readonly #model: string;
  readonly #signal: AbortSignal;
  readonly #history: string;
  readonly #room: Room;

  constructor(turn: Turn, model: ListedModel, signal: AbortSignal) {
    const refused = REFUSED.find((field) => isSet(turn.extra[field]));
    if (refused) throw new TurnError("unsupported_parameter", `${refused} is not supported for gpt-oss.`, refused);
    this.#turn = turn;
    this.#model = model.id;
    this.#signal = signal;
    this.#history = renderHistory({ ...turn, effort: effortOf(turn) }, new Date());
    this.#room = new Room(model.contextLength ?? GPT_OSS_CONTEXT);
  }

  async ask(plan: Plan, origin: OriginClient): Promise<Ask> {
    const { text, start } = continuationOf(plan);
    // Joining makes one flat string, which V8 prints as JSON in half the time of a concatenation.
    const escaped = [this.#history, text].join("");
    const hasSpellings = escaped.includes(SEPARATOR);
    const ids = hasSpellings ? await this.#tokenize(escaped, origin) : undefined;
    const prompt = hasSpellings ? escaped.replaceAll(SEPARATOR, ids ? "" : WORD_JOINER) : escaped;
    const count = async (): Promise<number | undefined> => (ids ?? (await this.#tokenize(prompt, origin)))?.length;
    const { maxTokens, isGuess } = await this.#room.limitFor(prompt, plan, count);
    const grammar = plan.allowsGrammar ? this.#grammarFor(plan) : undefined;
    const { sampling, extra, tools } = this.#turn;
    return {
      path: "/v1/completions",
      body: {
        ...Object.fromEntries(FORWARDED.map((field) => [field, extra[field]])),
        ...sampling,
        ...RAW_OUTPUT,
        model: this.#model,
        prompt: ids ?? prompt,
        max_tokens: maxTokens,
        // This echoes the whole prompt, so it is asked for only when the model has spellings to quote.
        ...(ids && { return_token_ids: true }),
        // No one field works on every vLLM, and each ignores the other.
        ...(grammar && { guided_json: grammar, structured_outputs: { json: grammar } }),
      },
      guessedLimit: isGuess ? maxTokens : undefined,
      hasGrammar: grammar !== undefined,
      describe: () => prompt,
      openReader: () => readerFor({ ...start, tools: tools.map(({ name }) => name) }, ids !== undefined),
    };
  }

  refit(): boolean {
    return this.#room.distrustEstimate();
  }

  async countTokens(origin: OriginClient): Promise<number> {
    const prompt = this.#history + ASSISTANT;
    return (await this.#tokenize(prompt, origin))?.length ?? estimateTokens(prompt);
  }

  async #tokenize(prompt: string, origin: OriginClient): Promise<number[] | undefined> {
    const result = await origin.tokenize({ model: this.#model, prompt, add_special_tokens: false }, this.#signal);
    return result?.tokens.filter((id) => id !== SEPARATOR_ID);
  }

  #grammarFor({ opening }: Plan): JsonObject | undefined {
    const { format } = this.#turn;
    if (opening.at === "call" && opening.grammar) return grammarFor(opening.tool.parameters);
    return opening.at === "answer" && format ? grammarFor(format.schema) : undefined;
  }
}

/** The parser stream gives one batch for each write. Pairing the two by hand saves the hop that a pipe would add. */
function readerFor(options: ParserOptions, hasIds: boolean): ReadChunks {
  const { readable, writable } = new HarmonyParserStream(options);
  const writer = writable.getWriter();
  const reader = readable.getReader();
  const toDelta = ({ choice: { text, token_ids }, tokens, finish }: Chunk): Delta => ({
    text: typeof text === "string" ? text : "",
    ids: hasIds && Array.isArray(token_ids) ? token_ids : undefined,
    tokens,
    finish: finish === "content_filter" ? "stop" : finish,
  });
  return (chunks) => {
    // If the write fails, so does the read.
    void writer.write(chunks.map(toDelta));
    return reader.read().then(({ value }) => value ?? []);
  };
}
