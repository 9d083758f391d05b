import { LIMITS } from "../turn/limits.ts";
import { SHARED_PREFIX } from "../turn/store.ts";
import type { Backend, Counts, PackedRecord } from "./backend.ts";

/** What one read may return. The Worker holds it several times over, and the request's own body beside it. */
const READ_BYTES = LIMITS.bodyBytes;
const MAX_ENTRIES = 50;

/** What can be asked of a store, from wherever the Worker runs. Arguments and results are plain JSON. */
export const OPERATIONS = ["read", "write", "replace", "delete", "tally", "totals"] as const;
export type Operation = (typeof OPERATIONS)[number];

/** One owner's records and totals. These are the store's rules, on SQLite and on Valkey alike. */
export class Records {
  readonly #backend: Backend;

  constructor(backend: Backend) {
    this.#backend = backend;
  }

  /** The live records among `ids`, then `head` and its ancestors. Gives null if they are too large to send. */
  async read(ids: string[], head: string | null): Promise<PackedRecord[] | null> {
    const now = Date.now();
    const [named, chain] = await Promise.all([this.#backend.rows(ids), head ? this.#backend.ancestry(head) : []]);
    const isChainLive = (chain[0]?.expiresAt ?? 0) > now;
    const rows = [...named.filter(({ expiresAt }) => expiresAt > now), ...(isChainLive ? chain : [])];
    if (rows.reduce((size, { bytes }) => size + bytes, 0) > READ_BYTES) return null;
    const texts = await this.#backend.texts(rows.map(({ id }) => id));
    return rows.flatMap(({ id, parent }) => {
      const json = texts.get(id);
      return json === undefined ? [] : { id, parent, json };
    });
  }

  /** Gives false, and writes nothing, if a record would go on from one that is gone. It is safe to repeat. */
  async write(records: PackedRecord[], ttlSeconds: number): Promise<boolean> {
    const ids = new Set(records.map(({ id }) => id));
    for (const { parent } of records) {
      if (parent && !ids.has(parent) && !(await this.#backend.isWhole(parent))) return false;
    }
    return this.#backend.insert(records, expiryAfter(ttlSeconds));
  }

  async replace(record: PackedRecord, ttlSeconds: number): Promise<void> {
    await this.#backend.erase([record.id]);
    await this.#backend.insert([record], expiryAfter(ttlSeconds));
  }

  /** Shared records that only these went on from go with them. */
  async delete(ids: string[]): Promise<void> {
    const rows = await this.#backend.rows(ids);
    await this.#backend.erase(ids);
    for (const { parent } of rows) {
      for (const { id } of parent?.startsWith(SHARED_PREFIX) ? await this.#backend.ancestry(parent) : []) {
        if (!(await this.#backend.eraseIfChildless(id))) break;
      }
    }
  }

  /** Adds to tables of sums, and to a list of the latest entries. To repeat it would count twice. */
  async tally(tables: Record<string, Counts>, entries: string[], ttlSeconds: number): Promise<void> {
    const expiresAt = expiryAfter(ttlSeconds);
    await Promise.all([
      ...Object.entries(tables).map(([table, counts]) => this.#backend.add(table, counts, expiresAt)),
      entries.length > 0 && this.#backend.append(entries.slice(-MAX_ENTRIES), MAX_ENTRIES, expiresAt),
    ]);
  }

  async totals(tables: string[]): Promise<{ sums: Counts[]; entries: string[] }> {
    const sums = await Promise.all(tables.map((table) => this.#backend.sums(table)));
    return { sums, entries: await this.#backend.entries() };
  }
}

function expiryAfter(ttlSeconds: number): number {
  return Math.ceil(Date.now() + ttlSeconds * 1000);
}
