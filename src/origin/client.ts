import type { Engine, Post } from "../engines/engine.ts";
import { UNNAMED } from "../engines/unnamed.ts";
import { parseJson } from "../json/json-text.ts";
import { TurnError } from "../turn/error.ts";
import { isObject, type JsonObject } from "../turn/turn.ts";
import { errorForResponse, isMissingRoute, OriginFailure } from "./failure.ts";
import { readModelList } from "./model-list.ts";
import type { ListedModel, Origin } from "./origin.ts";
import { Pace } from "./pace.ts";
import { readText } from "./read-text.ts";
import { redactor } from "./redact.ts";

const LIST_TIMEOUT_MS = 5000;
const HELPER_TIMEOUT_MS = 10_000;
/** Tokenizing takes about a second for each million characters, and longer on a busy server. */
const HELPER_MS_PER_CHARACTER = 0.01;
const HEALTH_TIMEOUT_MS = 10_000;
const ERROR_BYTES = 64 * 1024;
/** An error's status has said enough, so its body is not waited for long. */
const ERROR_BODY_MS = 2000;
const LIST_BYTES = 4 * 1024 * 1024;
/** Room for the ids of two million tokens, or for the ids and spellings of half a million. */
const HELPER_BYTES = 16 * 1024 * 1024;

export type Fetch = (url: string, init: RequestInit) => Promise<Response>;

/** What names a request to an origin. No other header of a client's goes out. */
export interface TraceIds {
  id?: string;
  traceparent?: string;
}

/** HTTP to one origin, and what has been learnt of it. */
export class OriginClient {
  readonly name: string;
  /** The same at every edge location, and whatever the origin's place in the list. */
  readonly identity: string;
  readonly weight: number;
  /** The models that the operator says it serves. */
  readonly namedModels: string[] | undefined;
  readonly allowsInterval: boolean;
  /** It has no address, as when the inspector replays a text. Its bytes come only when read, so none can be gathered. */
  readonly isInMemory: boolean;
  readonly pace = new Pace();
  /** Hides the origin's key and headers in text that came from it. */
  readonly redact: (text: string) => string;
  /** The kind of server, by its last list of models. */
  engine: Engine = UNNAMED;
  version: string | undefined;
  readonly #origin: Origin;
  readonly #fetch: Fetch;

  constructor(origin: Origin, fetch: Fetch) {
    this.name = origin.name;
    this.identity = `${origin.binding ?? ""} ${origin.url}`;
    this.weight = origin.weight ?? 1;
    this.namedModels = origin.models;
    this.allowsInterval = origin.allowsInterval ?? true;
    this.isInMemory = !origin.url;
    this.redact = redactor(origin.headers);
    this.#origin = origin;
    this.#fetch = fetch;
  }

  /**
   * Posts JSON, once. Any answer but a success throws. This is not an async function, which would keep the body and
   * its text in memory until the answer came.
   */
  post(path: string, body: JsonObject, signal: AbortSignal, labels: TraceIds = {}): Promise<Response> {
    return this.#checked(this.#send(path, serialize(body), signal, labels), path, signal);
  }

  async listModels(timeoutMs = LIST_TIMEOUT_MS): Promise<ListedModel[]> {
    const signal = AbortSignal.timeout(timeoutMs);
    const ask = (): Promise<Response> => this.#ask("/v1/models", undefined, signal);
    const response = await ask().catch(async (error: unknown) => {
      const wait = error instanceof OriginFailure ? error.retryMs : undefined;
      if (wait === undefined) throw error;
      await scheduler.wait(wait);
      return ask();
    });
    const list = readModelList(parseJson(await readText(response, LIST_BYTES)));
    if (!list) throw new OriginFailure("refused", "answered /v1/models with something other than a list of models.");
    this.engine = list.engine;
    return list.models;
  }

  /** Asks for the server's version, if its kind has a route for that. Says whether that is now known, or none is. */
  async learnVersion(): Promise<boolean> {
    const path = this.engine.versionPath;
    if (!path) return true;
    try {
      const answer = parseJson(await readText(await this.#get(path, LIST_TIMEOUT_MS), ERROR_BYTES));
      this.version = isObject(answer) && typeof answer.version === "string" ? answer.version : undefined;
      return true;
    } catch (error) {
      return isMissingRoute(error, "");
    }
  }

  /** Whether the server says that it is well. Where a gateway does not route `/health`, its list of models will do. */
  async isAlive(): Promise<boolean> {
    const check = async (path: string): Promise<void> => (await this.#get(path, HEALTH_TIMEOUT_MS)).body?.cancel();
    try {
      await check("/health").catch((error) =>
        isMissingRoute(error, "") ? check("/v1/models") : Promise.reject(error),
      );
      return true;
    } catch {
      return false;
    }
  }

  /** The way for an engine to tokenize and render. */
  helper(signal: AbortSignal): Post {
    return async (path, body) => {
      const text = serialize(body);
      const timeout = AbortSignal.timeout(Math.ceil(HELPER_TIMEOUT_MS + text.length * HELPER_MS_PER_CHARACTER));
      const response = await this.#ask(path, text, AbortSignal.any([signal, timeout]));
      const answer = parseJson(await readText(response, HELPER_BYTES));
      if (answer === undefined) throw new OriginFailure("broken", `answered ${path} with something other than JSON.`);
      return answer;
    };
  }

  #get(path: string, timeoutMs: number): Promise<Response> {
    return this.#ask(path, undefined, AbortSignal.timeout(timeoutMs));
  }

  /** A request that generates nothing, and so can be sent again if its kept connection is closed as it is used. */
  #ask(path: string, body: string | undefined, signal: AbortSignal): Promise<Response> {
    const send = (): Promise<Response> => this.#send(path, body, signal, {});
    return this.#checked(send().catch(send), path, signal);
  }

  #send(path: string, body: string | undefined, signal: AbortSignal, labels: TraceIds): Promise<Response> {
    const headers = {
      "content-type": "application/json",
      ...(labels.id && { "x-request-id": labels.id }),
      ...(labels.traceparent && { traceparent: labels.traceparent }),
      ...this.#origin.headers,
    };
    const method = body === undefined ? "GET" : "POST";
    // Following a redirect would take the origin's key to another host.
    return this.#fetch(this.#origin.url + path, { method, headers, body, signal, redirect: "manual" });
  }

  async #checked(sent: Promise<Response>, path: string, signal: AbortSignal): Promise<Response> {
    const response = await sent.catch(() => {
      if (signal.reason instanceof TurnError) throw signal.reason;
      if (signal.aborted) throw new OriginFailure("silent", `did not answer ${path} in time.`);
      throw new OriginFailure("unreached", "could not be reached.");
    });
    if (response.ok) return response;
    throw errorForResponse(response, await readText(response, ERROR_BYTES, ERROR_BODY_MS), this);
  }
}

/** A client that cuts text in the middle of an emoji leaves half a character, which tokenizers refuse. */
function serialize(body: JsonObject): string {
  if (isWellFormed(body)) return JSON.stringify(body);
  return JSON.stringify(body, (_, value: unknown) => (typeof value === "string" ? value.toWellFormed() : value));
}

function isWellFormed(value: unknown): boolean {
  if (typeof value === "string") return value.isWellFormed();
  if (typeof value !== "object" || value === null) return true;
  for (const member of Array.isArray(value) ? value : Object.values(value)) {
    if (typeof member !== "number" && !isWellFormed(member)) return false;
  }
  return true;
}
