import { overLimit, TurnError } from "../turn/error.ts";
import { parseExactly } from "../turn/exact-integer.ts";
import type { Store, StoredRecord } from "../turn/store.ts";
import { withinTime } from "../turn/within-time.ts";
import type { Counts, PackedRecord } from "./backend.ts";
import type { Reach, StoreError } from "./reach.ts";
import type { Operation, Records } from "./records.ts";

/** Long enough to wake an object on another continent. It covers every try. */
const WAIT_MS = 3000;
const RETRY_WAITS_MS = [25, 200];

const CAUSES = {
  timeout: `did not answer in ${WAIT_MS / 1000} s`,
  overloaded: "has more requests than it can serve",
  full: "is full",
  disconnected: "lost its connection, and trying again did not help",
  error: "failed, and the proxy's log says why",
};

export interface StorageFailure {
  operation: Operation;
  cause: keyof typeof CAUSES;
  /** The runtime's words, or the code of Valkey's error. Records reach SQLite only as bound values, which it never quotes. */
  detail?: string;
}

/** Sums and a list of the latest entries, which every instance adds to. */
export interface Ledger {
  tally(tables: Record<string, Counts>, entries: string[]): Promise<void>;
  totals(tables: string[]): ReturnType<Records["totals"]>;
}

export interface StoreOptions {
  reach: Reach;
  /** Stands for the client's key. Each owner has a database or a prefix of its own, so no query can reach another's records. */
  owner: string;
  ttlSeconds: number;
  /** Lets a write that is no longer waited for still land. */
  waitUntil(work: Promise<unknown>): void;
  /** Hears how many bytes a read is about to unpack, and throws if there is no room for them. */
  reserve(bytes: number): void;
  /** Hears of every failure, since most are not shown to the client. */
  onFailure(failure: StorageFailure): void;
}

/** One owner's records. Nothing is asked of the store until a method is called. */
export function openStore({ reach, owner, ttlSeconds, waitUntil, reserve, onFailure }: StoreOptions): Store & Ledger {
  async function persist(operation: Operation, args: unknown[]): Promise<unknown> {
    for (let tries = 0; ; tries++) {
      try {
        return await reach(owner, operation, args);
      } catch (thrown) {
        // Every other call is safe to repeat.
        const wait = operation === "tally" ? undefined : RETRY_WAITS_MS[tries];
        if (wait === undefined || causeOf(thrown as StoreError) !== "disconnected") throw thrown;
        await scheduler.wait(wait * (1 + Math.random()));
      }
    }
  }

  async function ask<Name extends Operation>(
    operation: Name,
    ...args: Parameters<Records[Name]>
  ): Promise<Awaited<ReturnType<Records[Name]>>> {
    const work = persist(operation, args) as Promise<Awaited<ReturnType<Records[Name]>>>;
    waitUntil(work.catch(() => {}));
    try {
      return await withinTime(work, WAIT_MS, () => {
        throw new DOMException(undefined, "TimeoutError");
      });
    } catch (thrown) {
      const error = thrown as StoreError;
      const cause = causeOf(error);
      onFailure({ operation, cause, detail: error.message.slice(0, 200) || undefined });
      throw new TurnError("storage_unavailable", `The proxy's storage ${CAUSES[cause]}. Try again.`);
    }
  }

  return {
    async read(ids, head) {
      const records = await ask("read", ids, head ?? null);
      if (!records) throw overLimit("stored_history", "The stored history is too large. Start a new conversation.");
      reserve(records.reduce((size, { json }) => size + json.length, 0));
      return new Map(
        records.map(({ id, parent, json }) => [id, { id, parent: parent ?? undefined, value: parseExactly(json) }]),
      );
    },
    async write(records) {
      if (await ask("write", records.map(pack), ttlSeconds)) return;
      throw new TurnError("previous_response_not_found", "The history that this goes on from is no longer stored.");
    },
    replace: (record) => ask("replace", pack(record), ttlSeconds),
    delete: (ids) => ask("delete", ids),
    tally: (tables, entries) => ask("tally", tables, entries, ttlSeconds),
    totals: (tables) => ask("totals", tables),
  };
}

function pack({ id, parent, value }: StoredRecord): PackedRecord {
  return { id, parent: parent ?? null, json: JSON.stringify(value) };
}

function causeOf({ name, message, overloaded, retryable, durableObjectReset }: StoreError): StorageFailure["cause"] {
  if (name === "TimeoutError") return "timeout";
  // Asking an overloaded object again only adds to its load, even if the error is also marked retryable.
  if (overloaded) return "overloaded";
  if (/SQLITE_FULL|^OOM/.test(message)) return "full";
  return retryable || durableObjectReset ? "disconnected" : "error";
}
