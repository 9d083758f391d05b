import { TurnError } from "../turn/error.ts";
import { type Affinity, hash } from "./affinity.ts";
import type { OriginFailure } from "./failure.ts";
import type { OpenRequest, PoolMember } from "./member.ts";

/** How many requests past its share an origin takes before a conversation leaves its cache there. */
const SLACK = 16;
/** The same for requests that open alike and run at once, as few-shot prompts do. Any origin soon caches that opening. */
const BATCH_SLACK = 2;
/** The longest that one attempt counts towards an origin's load. */
const OPEN_MS = 10 * 60_000;
/** How long a turn waits for the list of an origin that has just failed it. */
const CHECK_MS = 1000;

/**
 * What is left to do after a failure. `reconnect` is no failover: a kept connection was closed just as it was used
 * again, which is no failure of the origin's.
 */
export type NextTry = "reconnect" | "failover" | "none";

/** The origins that one request may use, and what its failures say of them. */
export class Candidates {
  readonly #members: readonly PoolMember[];
  readonly #model: string;
  readonly #isNamed: boolean;
  readonly #request: OpenRequest;
  /** Origins that failed this request before any token. */
  readonly #ruledOut = new Set<PoolMember>();
  /** Every origin that failed this request, the latest last. */
  #failed: PoolMember[] = [];
  readonly #retried = new Set<PoolMember>();
  readonly #unmarks: (() => void)[] = [];
  #current: PoolMember | undefined;
  #isOccupying = false;

  constructor(members: readonly PoolMember[], model: string, { key, isNamed = false }: Affinity) {
    this.#members = members;
    this.#model = model;
    this.#isNamed = isNamed;
    this.#request = { key: hash(key, 0x811c9dc5), until: 0 };
  }

  /** The origin to ask now. A follow-up stays where the turn's prompt is cached, until that origin fails. */
  best(): PoolMember {
    const current = this.#current;
    const best = current?.listed(this.#model) && !current.isSkipped ? current : this.#choose();
    this.#moveTo(best);
    return best;
  }

  /** Counts the request towards the load of whichever origin `best` last gave, until the result is called. */
  occupy(): () => void {
    this.#isOccupying = true;
    this.#moveTo(this.#current);
    return () => {
      this.#isOccupying = false;
      this.#moveTo(this.#current);
    };
  }

  /**
   * An attempt failed. Marks the origin as it deserves, and waits if the only one is to be tried again. Throws if the
   * model proves to be served no more.
   */
  async failed(member: PoolMember, failure: OriginFailure, hadTokens: boolean, signal: AbortSignal): Promise<NextTry> {
    if (!(await this.#isAnyLeftAfter(member, failure, hadTokens, signal))) return "none";
    return failure.isUnreached && this.best() === member ? "reconnect" : "failover";
  }

  async #isAnyLeftAfter(
    member: PoolMember,
    failure: OriginFailure,
    hadTokens: boolean,
    signal: AbortSignal,
  ): Promise<boolean> {
    // Either may be news of a server that has stopped, or has been started with another model.
    const checksList = failure.originStatus === 404 || failure.isUnreached;
    if (checksList) await member.refresh(CHECK_MS);
    if (!this.#serving().length) {
      throw new TurnError("model_not_found", `No origin serves the model ${this.#model} any more.`, "model");
    }
    if (!member.listed(this.#model)) return this.#left().length > 0;

    const isDown = checksList && member.listError !== undefined;
    const wait = hadTokens || this.#retried.has(member) ? undefined : this.#retryWait(failure, isDown);
    if (wait !== undefined) {
      this.#retried.add(member);
      await scheduler.wait(wait, { signal }).catch(() => signal.throwIfAborted());
      return true;
    }

    // An origin that is down has been marked for its list, which is no doing of this request's.
    if (!isDown) this.#unmarks.push(member.markFailed(failure));
    this.#failed = [...this.#failed.filter((other) => other !== member), member];
    // When every origin fails a request, the request is the likelier cause, and other clients must not pay for it.
    if (this.#serving().every((other) => this.#failed.includes(other))) {
      for (const unmark of this.#unmarks.splice(0)) unmark();
    }
    this.#moveTo(undefined);
    return hadTokens ? this.#left().length > 0 : this.ruleOut(member);
  }

  /** Asks an origin no more for this request, and says whether any is left. */
  ruleOut(member: PoolMember): boolean {
    this.#ruledOut.add(member);
    this.#moveTo(undefined);
    return this.#left().length > 0;
  }

  /** How long to wait before asking the same origin again, or undefined if it should not be. */
  #retryWait({ isUnreached, retryMs }: OriginFailure, isDown: boolean): number | undefined {
    // A kept connection was closed just as it was used, which some servers do after every stream.
    if (isUnreached && !isDown) return 0;
    return this.#serving().length === 1 ? retryMs : undefined;
  }

  /**
   * Weighted rendezvous hashing keeps a conversation with its cache from any edge location, and moves only a failed
   * origin's conversations. An origin well past its share of the load is passed over for the next.
   */
  #choose(): PoolMember {
    const left = this.#left();
    const lateness = (member: PoolMember): number => 2 * this.#failed.indexOf(member) + Number(member.isSkipped);
    const earliest = Math.min(...left.map(lateness));
    const score = ({ client }: PoolMember): number =>
      -client.weight / Math.log((hash(client.identity, this.#request.key) + 0.5) / 2 ** 32);
    const ranked = left.filter((member) => lateness(member) === earliest).sort((a, b) => score(b) - score(a));
    const best = ranked.find((member) => this.#hasRoom(member, ranked));
    if (best) return best;
    throw new TurnError("origin_unavailable", "No origin serves the model any more.");
  }

  /** Some origin always has room, since they cannot all be past their share. */
  #hasRoom(member: PoolMember, among: PoolMember[]): boolean {
    if (among.length === 1) return true;
    const load = among.reduce((sum, { openRequests }) => sum + openRequests.size, 1);
    const weights = among.reduce((sum, { client }) => sum + client.weight, 0);
    const open = [...member.openRequests];
    const isBatch = !this.#isNamed && open.some(({ key }) => key === this.#request.key);
    return open.length < (load * member.client.weight) / weights + (isBatch ? BATCH_SLACK : SLACK);
  }

  #moveTo(member: PoolMember | undefined): void {
    this.#current?.openRequests.delete(this.#request);
    this.#current = member;
    this.#request.until = Date.now() + OPEN_MS;
    if (this.#isOccupying) member?.openRequests.add(this.#request);
  }

  #serving(): PoolMember[] {
    return this.#members.filter((member) => member.listed(this.#model));
  }

  #left(): PoolMember[] {
    return this.#serving().filter((member) => !this.#ruledOut.has(member));
  }
}
