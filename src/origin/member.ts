import type { Engine } from "../engines/engine.ts";
import { TurnError } from "../turn/error.ts";
import type { OriginClient } from "./client.ts";
import type { ListedModel } from "./origin.ts";

const SKIP_MS = 15_000;
/** A busy origin is well, and still holds its conversations' caches. */
const SKIP_WHEN_BUSY_MS = 2000;
/** A server keeps a token or two of its context for itself. */
const CONTEXT_SLACK = 8;

/** A request that an origin is serving. */
export interface OpenRequest {
  /** The hash of its conversation. */
  key: number;
  /** When it stops counting. The runtime can end a request without running any more of its code. */
  until: number;
}

/** One origin of the pool, with what this isolate has seen of it. */
export class PoolMember {
  readonly client: OriginClient;
  /** Its last good list. It is kept when the origin fails, so that its models stay known. */
  models: ListedModel[] | undefined;
  /** When it last failed to give a list. It may have been started again since, with other flags. */
  downAt = Number.NEGATIVE_INFINITY;
  /** When a list was last asked for. */
  askedAt = Number.NEGATIVE_INFINITY;
  listError: TurnError | undefined;
  /** Its last failure, until it next serves a turn. */
  failure: { at: number; code: string } | undefined;
  readonly counts = { generations: 0, failures: 0 };
  readonly #open = new Set<OpenRequest>();
  /** The failures for which it is skipped. */
  #marks: { until: number }[] = [];

  constructor(client: OriginClient) {
    this.client = client;
  }

  get engine(): Engine {
    return this.client.engine;
  }

  get isSkipped(): boolean {
    return this.#marks.some(({ until }) => Date.now() < until);
  }

  /** Whether it listed a model when it was last asked. */
  get isReady(): boolean {
    return !this.listError && Boolean(this.models?.length);
  }

  get state(): "up" | "skipped" | "down" {
    if (!this.isReady) return "down";
    return this.isSkipped ? "skipped" : "up";
  }

  /** The requests of this isolate that it is serving. */
  get openRequests(): Set<OpenRequest> {
    const now = Date.now();
    for (const request of this.#open) if (request.until < now) this.#open.delete(request);
    return this.#open;
  }

  /** Its models: those that it has listed or, until it has, those that `ORIGINS` names. Undefined if nobody can tell. */
  get knownModels(): ListedModel[] | undefined {
    return this.models?.length ? this.models : this.client.namedModels?.map((id) => ({ id }));
  }

  /** Whether it has listed nothing yet, and `ORIGINS` does not rule out that it serves the model of this name. */
  mayServeUnlisted(name: string): boolean {
    const isNamed = this.client.namedModels?.some((named) => isSameName(named, name) || isSameName(name, named));
    return !this.models?.length && isNamed !== false;
  }

  /** Its own entry for a model, whose context may differ from other origins'. */
  listed(model: string | { id: string }): ListedModel | undefined {
    const wanted = typeof model === "string" ? model : model.id;
    return this.models?.find(({ id }) => id === wanted);
  }

  /** The length of prompt and output together at which a model's context is full, if it is listed. */
  fullAt(model: { id: string }): number | undefined {
    const context = this.listed(model)?.contextLength;
    return context && context - CONTEXT_SLACK;
  }

  /** Asks for its models again. Never rejects. */
  async refresh(timeoutMs?: number): Promise<void> {
    this.askedAt = Date.now();
    try {
      const listed = await this.client.listModels(timeoutMs);
      this.models = listed.filter(({ id }) => this.client.namedModels?.some((name) => isSameName(name, id)) ?? true);
      this.listError = undefined;
    } catch (thrown) {
      this.downAt = Date.now();
      this.listError = TurnError.from(thrown);
      this.markFailed(this.listError);
    }
  }

  /** Has other requests skip it for a while. Gives a function that takes back this one mark. */
  markFailed({ code }: TurnError): () => void {
    const at = Date.now();
    const mark = { until: at + (code === "rate_limit_exceeded" ? SKIP_WHEN_BUSY_MS : SKIP_MS) };
    this.#marks = [...this.#marks.filter(({ until }) => at < until), mark];
    this.failure = { at, code };
    this.counts.failures++;
    return () => {
      mark.until = 0;
    };
  }

  markWell(): void {
    this.failure = undefined;
    this.#marks = [];
  }
}

/** As in a request, letter case and the publisher are forgiven. */
function isSameName(named: string, id: string): boolean {
  return `/${id.toLowerCase()}`.endsWith(`/${named.toLowerCase()}`);
}
