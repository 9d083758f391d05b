import { TurnError } from "../turn/error.ts";
import type { Affinity } from "./affinity.ts";
import { Candidates } from "./candidates.ts";
import type { OriginClient } from "./client.ts";
import { entriesFor, findModel, isPattern, type Model } from "./find-model.ts";
import { PoolMember } from "./member.ts";
import type { ListedModel, ModelSetting } from "./origin.ts";

const LIST_FRESH_MS = 60_000;
/** How soon an origin is asked again for a model that nobody listed, or for a list that it failed to give. */
const LIST_RETRY_MS = 5000;
/** Once one origin has given what is needed, how long the others are waited for. */
const GRACE_MS = 100;
/** Longer before a narrow pattern stands in for a name, since a slower origin may serve that very model. */
const PATTERN_GRACE_MS = 1000;

export type WaitUntil = (work: Promise<unknown>) => void;

/** The origins and their models. One lives as long as its isolate, and shares nothing with others. */
export class Pool {
  readonly members: readonly PoolMember[];
  readonly #settings: ReadonlyMap<string, ModelSetting>;

  constructor(clients: OriginClient[], settings: ReadonlyMap<string, ModelSetting>) {
    this.members = clients.map((client) => new PoolMember(client));
    this.#settings = settings;
  }

  /** Every model that clients can name, the operator's aliases included. */
  async list(waitUntil: WaitUntil): Promise<Model[]> {
    const isComplete = (): boolean => this.members.every((member) => member.knownModels ?? member.listError);
    const haveAllAnswered = this.members.every((member) => member.models ?? member.listError);
    if (this.#listed().length && haveAllAnswered) this.#refresh(this.members.filter(isStale), waitUntil);
    else await this.#learn(() => (isComplete() ? GRACE_MS : undefined), waitUntil);
    if (!this.members.some((member) => member.models ?? member.knownModels)) throw unlisted(this.members);
    const aliases = [...this.#settings].filter(([name, { model }]) => model && !isPattern(name)).map(([name]) => name);
    const names = new Set([...this.#listed().map(({ id }) => id), ...aliases]);
    return [...names].flatMap((name) => {
      const model = this.#find(name);
      return model ? [{ ...model, id: name }] : [];
    });
  }

  /** The model that a client means by a name. */
  async resolve(name: string, waitUntil: WaitUntil): Promise<Model> {
    const atHand = this.#findServed(name);
    if (atHand) {
      this.#refresh(this.members.filter(isStale), waitUntil);
      return atHand;
    }
    const grace = (): number | undefined => {
      const found = this.#findServed(name);
      return found && (found.standsInFor === "a pattern" ? PATTERN_GRACE_MS : GRACE_MS);
    };
    await this.#learn(grace, waitUntil);
    const model = this.#findServed(name);
    if (model) return model;

    const wanted = this.#find(name);
    const mayServe = this.members.filter(
      (member) =>
        member.mayServeUnlisted(name) ||
        (wanted && !member.models?.length && (member.knownModels?.some(({ id }) => id === wanted.id) ?? true)),
    );
    if (mayServe.length) throw unlisted(mayServe, name);
    const known = [...new Set(this.#listed().map(({ id }) => id))].slice(0, 20).join(", ") || "none";
    const mapped = entriesFor(name, this.#settings).find(({ model }) => model)?.model;
    const named = name.slice(0, 200) + (mapped ? ` (${mapped} in MODELS)` : "");
    throw new TurnError("model_not_found", `No origin serves the model ${named}. Served: ${known}.`, "model");
  }

  /** The model that a request which names none must mean. */
  async onlyModel(waitUntil: WaitUntil): Promise<Model> {
    await this.list(waitUntil);
    const [only, second] = new Set(this.#listed().map(({ id }) => id));
    if (only !== undefined && second === undefined) return this.resolve(only, waitUntil);
    throw new TurnError("invalid_request", "model is needed unless exactly one is served. See /v1/models.", "model");
  }

  /** Whether any origin serves a model now. Each is asked at most once in five seconds. */
  async isReady(waitUntil: WaitUntil): Promise<boolean> {
    const due = this.#dueForCheck();
    const isAnyReady = (members: readonly PoolMember[]): boolean => members.some(({ isReady }) => isReady);
    const refreshes = this.#refresh(due, waitUntil);
    if (isAnyReady(this.members.filter((member) => !due.includes(member)))) return true;
    const all = Promise.all(refreshes);
    const untilReady = async (refresh: Promise<void>, index: number): Promise<void> => {
      await refresh;
      if (!due[index]?.isReady) await all;
    };
    await Promise.race([all, ...refreshes.map(untilReady)]);
    return isAnyReady(this.members);
  }

  /** Asks every origin for its models, unless that was done in the last five seconds, and waits for all. */
  async checkHealth(waitUntil: WaitUntil): Promise<void> {
    await Promise.all(this.#refresh(this.#dueForCheck(), waitUntil));
  }

  /** The models that one origin has listed, each under its own name. */
  modelsOf({ models = [] }: PoolMember): Model[] {
    return models.flatMap(({ id }) => findModel(id, models, this.#settings) ?? []);
  }

  candidatesFor(model: Model, affinity: Affinity): Candidates {
    return new Candidates(this.members, model.id, affinity);
  }

  #dueForCheck(): PoolMember[] {
    return this.members.filter(
      ({ askedAt, models, listError }) => Date.now() - askedAt > LIST_RETRY_MS || !(models || listError),
    );
  }

  /** Asks these origins for their lists, in the background. */
  #refresh(due: PoolMember[], waitUntil: WaitUntil): Promise<void>[] {
    return due.map((member) => {
      const refresh = member.refresh();
      waitUntil(refresh.then(() => member.client.learnVersion()));
      return refresh;
    });
  }

  /**
   * Asks for what the lists lack, and waits only as long as it must: a dead origin delays nobody.
   *
   * @param grace Undefined until the lists have what is needed; then how long to wait for those still to come.
   */
  async #learn(grace: () => number | undefined, waitUntil: WaitUntil): Promise<void> {
    if (!this.members.length) {
      throw new TurnError("misconfigured", "The setting ORIGINS is empty. Set it to the URL of a vLLM server.").because(
        { setting: "ORIGINS" },
      );
    }
    const due = this.members.filter((member) => this.#mayKnowMore(member));
    const refreshes = this.#refresh(due, waitUntil);
    const all = Promise.all(refreshes);
    const afterGrace = async (refresh: Promise<void>): Promise<void> => {
      await refresh;
      const ms = grace();
      await (ms === undefined ? all : scheduler.wait(ms));
    };
    await Promise.race([all, ...refreshes.map(afterGrace)]);
  }

  #mayKnowMore({ askedAt, models, listError }: PoolMember): boolean {
    if (Date.now() - askedAt > LIST_RETRY_MS) return true;
    // Another request is asking at this moment, but a Worker must not wait on another request's fetch.
    if (!models && !listError) return true;
    // With no list from anyone, there is nothing to lose by asking again.
    return !this.members.some((member) => member.models);
  }

  #listed(): ListedModel[] {
    return this.members.flatMap(({ knownModels }) => knownModels ?? []);
  }

  #find(name: string): Model | undefined {
    return findModel(name, this.#listed(), this.#settings);
  }

  /** The model, if an origin has listed it. `*` takes no name while an origin that may serve that name is silent. */
  #findServed(name: string): Model | undefined {
    const model = this.#find(name);
    if (!model || !this.members.some((member) => member.listed(model))) return undefined;
    return model.standsInFor === "any name" && this.members.some((member) => member.mayServeUnlisted(name))
      ? undefined
      : model;
  }
}

/** The error while origins that have not listed their models may serve the one that is wanted. */
function unlisted(members: readonly PoolMember[], name?: string): TurnError {
  const cause = members.find(({ listError }) => listError)?.listError;
  const problem = name
    ? `No origin that may serve ${name.slice(0, 200)} has listed its models.`
    : "No origin has listed its models.";
  const error = new TurnError("origin_unavailable", `${problem} ${cause?.message ?? ""}`.trim());
  error.retryAfter = cause?.retryAfter;
  return error.because(cause?.why ?? {});
}

function isStale({ askedAt, listError }: PoolMember): boolean {
  return Date.now() - askedAt > (listError ? LIST_RETRY_MS : LIST_FRESH_MS);
}
