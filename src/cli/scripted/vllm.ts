import { playEvents, wholeChat } from "./play.ts";
import type { Ask, OriginBody, OriginRequest, Play, Route, Script, ScriptedModel } from "./script.ts";
import { type Token, Tokenizer } from "./tokenizer.ts";

export const GPT_OSS = "openai/gpt-oss-20b";
export const QWEN = "Qwen/Qwen3-0.6B";

const MODELS: ScriptedModel[] = [
  { id: GPT_OSS, max_model_len: 131072 },
  { id: QWEN, max_model_len: 40960, lacksHarmony: true },
];

export interface VllmOptions {
  script: Script;
  /** Answers the proxy's samples, which are streamed chat requests for one token. By default the model says a word. */
  sample?: Script;
  models?: ScriptedModel[];
  /** What `/v1/models` gives as `owned_by`, which is how a server says what it is. */
  ownedBy?: string;
  /** What `/version` answers. Without it there is no such route. */
  version?: string;
  /** Send as many tokens in each event as `stream_interval` asks. A fault's `after` then counts events. */
  honoursInterval?: boolean;
  /** Refuse `/v1` requests that lack this key. */
  apiKey?: string;
  /** False for a server that has no `/tokenize`. */
  tokenize?: boolean;
  /** More routes by path, or others in place of the built-in ones. */
  routes?: Record<string, Route>;
  /** Counts a prompt's tokens without the tokenizer, which is too slow for a benchmark's prompts. */
  countTokens?(ask: Ask): number;
}

/** A JSON reply, or a generation to stream. */
export type Reply = { status: number; body: unknown } | { ask: Ask; play: Play };

/** What vLLM answers to each request, with no HTTP. No model runs: `script` says what it writes. */
export class ScriptedVllm {
  readonly #options: VllmOptions;
  readonly #models: ScriptedModel[];
  readonly #routes: Map<string, Route>;
  readonly #tokenizer = new Tokenizer();

  constructor(options: VllmOptions) {
    this.#options = options;
    this.#models = options.models ?? MODELS;
    const { sample = () => ({ content: "Hello" }) } = options;
    const generate: Route = (ask) => overflowOf(ask) ?? (isSample(ask) ? sample : options.script)(ask);
    const routes = {
      "/v1/completions": generate,
      "/v1/chat/completions": generate,
      ...(options.tokenize !== false && { "/tokenize": tokenize, "/detokenize": detokenize }),
      ...options.routes,
    };
    this.#routes = new Map(Object.entries(routes));
  }

  /** @param onAsk Sees a request before its route does, which may take long or never answer. */
  async answer(request: OriginRequest, onAsk?: (ask: Ask) => void): Promise<Reply> {
    const { method, path, headers, raw } = request;
    const { apiKey, version } = this.#options;
    if (apiKey && path.startsWith("/v1") && headers.authorization !== `Bearer ${apiKey}`) {
      return { status: 401, body: { error: "Unauthorized" } };
    }
    if (path === "/v1/models") return { status: 200, body: this.#modelList() };
    if (path === "/health") return { status: 200, body: {} };
    if (path === "/version" && version) return { status: 200, body: { version } };
    const route = this.#routes.get(path);
    if (method !== "POST" || !route) return { status: 404, body: { detail: "Not Found" } };

    const body = JSON.parse(raw) as OriginBody;
    const model = this.#models.find(({ id }) => id === body.model);
    if (!model) return refusal(404, `The model \`${body.model}\` does not exist.`);
    const ask = this.#askOf(request, body, model);
    onAsk?.(ask);
    const play = await route(ask, this.#tokenizer);
    if (play.status) return { status: play.status, body: play.body };
    if (body.stream || !body.messages) return { ask, play };
    ask.state = "finished";
    return { status: 200, body: wholeChat(play, ask) };
  }

  /** The events of a generation, as `playEvents` gives them. */
  eventsOf(play: Play, ask: Ask): ReturnType<typeof playEvents> {
    return playEvents(play, ask, this.#tokenizer, this.#options.honoursInterval ? ask.body.stream_interval : 1);
  }

  #modelList(): object {
    const owned_by = this.#options.ownedBy;
    const data = this.#models.map(({ id, root = id, parent, max_model_len }) => ({
      id,
      object: "model",
      owned_by,
      root,
      parent,
      max_model_len,
    }));
    return { object: "list", data };
  }

  /** The prompt is tokenized only when something reads it, which under `countTokens` may be never. */
  #askOf(request: OriginRequest, body: OriginBody, model: ScriptedModel): Ask {
    const tokenizer = this.#tokenizer;
    let tokens: Token[] | undefined;
    const ask: Ask = {
      ...request,
      body,
      model,
      state: "open",
      promptTokens: 0,
      get tokens() {
        tokens ??= promptOf(body, model, tokenizer);
        return tokens;
      },
      get prompt() {
        return body.messages ? "" : ask.tokens.map(({ text }) => text).join("");
      },
    };
    ask.promptTokens = this.#options.countTokens?.(ask) ?? ask.tokens.length;
    return ask;
  }
}

/** An error in vLLM's form. */
export function refusal(code: number, message: string): { status: number; body: object } {
  return { status: code, body: { error: { message, type: "BadRequestError", param: null, code } } };
}

function tokenize({ body, tokens }: Ask): Play {
  const token_strs = body.return_token_strs ? tokens.map(({ text }) => text) : null;
  return { status: 200, body: { count: tokens.length, tokens: tokens.map(({ id }) => id), token_strs } };
}

function detokenize({ body }: Ask, tokenizer: Tokenizer): Play {
  const tokens = tokenizer.decode(body.tokens as number[]);
  return { status: 200, body: { prompt: tokens.map(({ text }) => text).join("") } };
}

function isSample({ body }: Ask): boolean {
  return Boolean(body.messages && body.stream) && body.max_tokens === 1;
}

function overflowOf({ body, model: { max_model_len }, promptTokens }: Ask): Play | undefined {
  if (max_model_len === undefined || promptTokens + (body.max_tokens ?? 1) <= max_model_len) return undefined;
  return refusal(400, `This model's maximum context length is ${max_model_len} tokens.`);
}

function promptOf(body: OriginBody, model: ScriptedModel, tokenizer: Tokenizer): Token[] {
  if (Array.isArray(body.prompt)) return tokenizer.decode(body.prompt);
  if (body.prompt && model.lacksHarmony) return tokenizer.encode(`⟦${body.prompt}⟧`);
  if (!body.messages) return tokenizer.encode(body.prompt ?? "");
  if (model.template) return tokenizer.encode(model.template(body));
  const history = body.messages.map(({ role, content }) => `${role}\n${content}\n`).join("");
  return tokenizer.encode(`${history}assistant\n${model.opensThink ? "<think>\n" : ""}`);
}
