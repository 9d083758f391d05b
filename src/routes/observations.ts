import type { Member } from "../origin/member.ts";

/** A server may be started again with other flags and list the same models, so nothing is believed for long. */
const LIFE_MS = 10 * 60_000;
/** Some keys hold a client's template options, which must not be able to fill the memory. */
const MAX_KEYS = 256;

interface Entry<Value> {
  value: Value;
  until: number;
  listVersion: number;
}

/** One kind of thing that this isolate has seen of each origin. It is forgotten when the origin's models change. */
export class Observations<Value> {
  readonly #entries = new WeakMap<Member, Map<string, Entry<Value>>>();

  get(member: Member, key: string): Value | undefined {
    const entry = this.#entries.get(member)?.get(key);
    return entry && entry.listVersion === member.listVersion && Date.now() < entry.until ? entry.value : undefined;
  }

  set(member: Member, key: string, value: Value, lifeMs = LIFE_MS): void {
    const entries = this.#entries.get(member) ?? new Map<string, Entry<Value>>();
    this.#entries.set(member, entries);
    entries.delete(key);
    const [oldest] = entries.keys();
    if (oldest !== undefined && entries.size >= MAX_KEYS) entries.delete(oldest);
    entries.set(key, { value, until: Date.now() + lifeMs, listVersion: member.listVersion });
  }
}
