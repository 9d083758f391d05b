import * as z from "zod";
import { TurnError } from "../turn/error.ts";
import type { JsonObject } from "../turn/turn.ts";
import { errorForStatus, OriginFailure } from "./failure.ts";
import type { ListedModel, Origin } from "./origin.ts";

const LIST_TIMEOUT_MS = 5000;
const TOKENIZE_TIMEOUT_MS = 10_000;
const NO_TOKENIZE_MS = 5 * 60_000;
const MAX_TEMPLATES = 256;

const modelList = z.object({
  data: z.array(z.object({ id: z.string(), root: z.string().nullish(), max_model_len: z.number().nullish() })),
});

const tokenized = z.object({
  count: z.number(),
  tokens: z.custom<number[]>(Array.isArray),
  token_strs: z.custom<string[]>(Array.isArray).nullish(),
});

export type Fetch = (url: string, init: RequestInit) => Promise<Response>;

/** HTTP to one origin, and what has been learnt of it. Nothing of a client's request goes out but the body given. */
export class OriginClient {
  readonly name: string;
  /** The same at every edge location, and whatever the origin's place in the list. */
  readonly identity: string;
  readonly #origin: Origin;
  readonly #fetch: Fetch;
  readonly #opensThink = new Map<string, boolean>();
  #lacksTokenizeUntil = 0;

  constructor(origin: Origin, fetch: Fetch) {
    this.name = origin.name;
    this.identity = `${origin.binding ?? ""} ${origin.url}`;
    this.#origin = origin;
    this.#fetch = fetch;
  }

  /** Posts JSON. Any answer but a success throws. */
  async post(path: string, body: JsonObject, signal: AbortSignal): Promise<Response> {
    return checked(await this.#send(path, serialize(body), signal));
  }

  async listModels(): Promise<ListedModel[]> {
    const response = await checked(await this.#send("/v1/models", undefined, AbortSignal.timeout(LIST_TIMEOUT_MS)));
    const list = modelList.safeParse(await jsonOf(response));
    if (!list.success)
      throw new OriginFailure("refused", "answered /v1/models with something other than a list of models.");
    return list.data.data.map(({ id, root, max_model_len }) => ({
      id,
      root: root ?? undefined,
      contextLength: max_model_len ?? undefined,
    }));
  }

  /** Asks `/tokenize`. Gives undefined if that fails: a gateway may not route it, and every caller has another way. */
  async tokenize(body: JsonObject, signal: AbortSignal): Promise<z.output<typeof tokenized> | undefined> {
    if (Date.now() < this.#lacksTokenizeUntil) return undefined;
    const limited = AbortSignal.any([signal, AbortSignal.timeout(TOKENIZE_TIMEOUT_MS)]);
    const response = await this.#send("/tokenize", serialize(body), limited).catch(() => undefined);
    if (!response) return undefined;
    const answer = await jsonOf(response);
    const result = tokenized.safeParse(answer);
    const isMissing = [401, 403, 404, 405].includes(response.status) || (response.ok && answer !== undefined);
    if (!result.success && isMissing) this.#lacksTokenizeUntil = Date.now() + NO_TOKENIZE_MS;
    return result.data;
  }

  /** Whether a model's chat template leaves a `<think>` open, so that its reply starts inside reasoning. */
  async opensThink(model: string, templateOptions: unknown, signal: AbortSignal): Promise<boolean> {
    const key = JSON.stringify([model, templateOptions]);
    const known = this.#opensThink.get(key);
    if (known !== undefined) return known;
    const messages = [{ role: "user", content: "Hello" }];
    const body = { model, messages, chat_template_kwargs: templateOptions, return_token_strs: true };
    const ending = (await this.tokenize(body, signal))?.token_strs?.slice(-8).join("");
    if (ending === undefined) return false;
    const opens = ending.lastIndexOf("<think>") > ending.lastIndexOf("</think>");
    if (this.#opensThink.size >= MAX_TEMPLATES) this.#opensThink.clear();
    if (key.length <= 1024) this.#opensThink.set(key, opens);
    return opens;
  }

  async #send(path: string, body: string | undefined, signal: AbortSignal): Promise<Response> {
    const { url, headers } = this.#origin;
    const method = body === undefined ? "GET" : "POST";
    try {
      const init = { method, headers: { "content-type": "application/json", ...headers }, body, signal };
      // Following a redirect would take the origin's key to another host.
      const send = (): Promise<Response> => this.#fetch(url + path, { ...init, redirect: "manual" });
      // A kept connection may be closed just as it is used again, which llama.cpp does after every stream.
      return await send().catch(send);
    } catch {
      if (signal.reason instanceof TurnError) throw signal.reason;
      if (signal.aborted) throw new OriginFailure("silent", `did not answer ${path} in time.`);
      throw new OriginFailure("refused", "could not be reached.");
    }
  }
}

/** A client that cuts text in the middle of an emoji leaves half a character, which vLLM's tokenizer refuses. */
function serialize(body: JsonObject): string {
  if (isWellFormed(body)) return JSON.stringify(body);
  return JSON.stringify(body, (_, value: unknown) => (typeof value === "string" ? value.toWellFormed() : value));
}

function isWellFormed(value: unknown): boolean {
  if (typeof value === "string") return value.isWellFormed();
  return typeof value !== "object" || value === null || Object.values(value).every(isWellFormed);
}

function jsonOf(response: Response): Promise<unknown> {
  return response.json().catch(() => undefined);
}

async function checked(response: Response): Promise<Response> {
  if (response.ok) return response;
  throw errorForStatus(response.status, await jsonOf(response));
}
