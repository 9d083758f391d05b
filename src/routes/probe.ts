import type { Post } from "../engines/engine.ts";
import type { Member } from "../origin/member.ts";
import type { WaitUntil } from "../origin/pool.ts";
import { Observations } from "./observations.ts";

/** How long after a probe was sent anyone waits for it. A route that hangs thus delays only the first replies, and briefly. */
const WAIT_MS = 1000;
/** An origin that was only starting is soon asked again. */
const FAILURE_LIFE_MS = 60_000;

/** A question to an origin that has no client's text in it, so that all of an isolate's requests can share the answer. */
export class Probe<Answer> {
  /** Undefined while it is awaited, and if the probe failed. */
  answer: Answer | undefined;
  readonly done: Promise<void>;
  #deadline = Date.now() + WAIT_MS;

  constructor(asked: Promise<Answer | undefined>) {
    this.done = asked.then((answer) => {
      this.answer = answer;
      this.#deadline = 0;
    });
  }

  get isAwaited(): boolean {
    return Date.now() < this.#deadline;
  }

  /** The timer also keeps the runtime from taking a request that waits on another request's fetch for hung. */
  async wait(): Promise<Answer | undefined> {
    if (!this.isAwaited) return this.answer;
    let timer: ReturnType<typeof setTimeout> | null = null;
    const timeout = new Promise((resolve) => {
      timer = setTimeout(resolve, this.#deadline - Date.now());
    });
    await Promise.race([this.done, timeout]);
    clearTimeout(timer);
    return this.answer;
  }
}

/** One kind of probe, which is made once for each origin and key. A failure is remembered too. */
export class Probes<Answer> {
  readonly #made = new Observations<Probe<Answer>>();

  find(member: Member, key: string): Probe<Answer> | undefined {
    return this.#made.get(member, key);
  }

  /** @param ask Gives undefined if it fails. It is not stopped when the client that caused it leaves. */
  start(
    member: Member,
    key: string,
    waitUntil: WaitUntil,
    ask: (post: Post) => Promise<Answer | undefined>,
  ): Probe<Answer> {
    const known = this.find(member, key);
    if (known) return known;
    const probe = new Probe(ask(member.client.helper(new AbortController().signal)));
    this.#made.set(member, key, probe, FAILURE_LIFE_MS);
    const keep = (): void => {
      if (probe.answer !== undefined) this.#made.set(member, key, probe);
    };
    waitUntil(probe.done.then(keep));
    return probe;
  }
}
