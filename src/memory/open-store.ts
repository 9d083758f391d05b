import { TurnError } from "../turn/error.ts";
import type { Store } from "../turn/store.ts";
import { withinTime } from "../turn/within-time.ts";
import type { Memory } from "./memory.ts";
import { type PackedRecord, pack, sizeOf, unpack } from "./packing.ts";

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
  operation: keyof Store;
  cause: keyof typeof CAUSES;
  /** The runtime's words. Records reach SQLite only as bound values, which its errors do not quote. */
  detail?: string;
}

/** What the runtime adds to an error from a Durable Object. */
type ObjectError = Error & { retryable?: boolean; overloaded?: boolean; durableObjectReset?: boolean };
type Call<Result> = (memory: DurableObjectStub<Memory>) => Promise<Result>;

export interface StoreOptions {
  namespace: DurableObjectNamespace<Memory>;
  /** Stands for the client's key. Each owner has an object of its own, so no query can reach another's records. */
  owner: string;
  ttlSeconds: number;
  /** Lets a write that is no longer waited for still land. */
  waitUntil(work: Promise<unknown>): void;
  /** Hears how many bytes a read is about to unpack, and throws if there is no room for them. */
  reserve(bytes: number): void;
  /** Hears of every failure, since most are not shown to the client. */
  onFailure(failure: StorageFailure): void;
}

/** One owner's records. Nothing is asked of the Durable Object until a method is called. */
export function openStore({ namespace, owner, ttlSeconds, waitUntil, reserve, onFailure }: StoreOptions): Store {
  /** Every call is safe to repeat. Each try takes a new stub, since one that has failed stays broken. */
  async function persist<Result>(call: Call<Result>): Promise<Result> {
    for (let tries = 0; ; tries++) {
      try {
        return await call(namespace.get(namespace.idFromName(owner)));
      } catch (thrown) {
        const wait = RETRY_WAITS_MS[tries];
        if (wait === undefined || causeOf(thrown as ObjectError) !== "disconnected") throw thrown;
        await scheduler.wait(wait * (1 + Math.random()));
      }
    }
  }

  async function ask<Result>(operation: keyof Store, call: Call<Result>): Promise<Result> {
    const work = persist(call);
    waitUntil(work.catch(() => {}));
    try {
      return await withinTime(work, WAIT_MS, () => {
        throw new DOMException(undefined, "TimeoutError");
      });
    } catch (thrown) {
      const error = thrown as ObjectError;
      const cause = causeOf(error);
      onFailure({ operation, cause, detail: error.message.slice(0, 200) || undefined });
      throw new TurnError("storage_unavailable", `The proxy's storage ${CAUSES[cause]}. Try again.`);
    }
  }

  return {
    async read(ids, head) {
      const records = await ask<PackedRecord[] | undefined>("read", (memory) => memory.read(ids, head));
      if (!records) throw new TurnError("limit_exceeded", "The stored history is too large. Start a new conversation.");
      reserve(records.reduce((size, record) => size + sizeOf(record), 0));
      return new Map(records.map((record) => [record.id, unpack(record)]));
    },
    async write(records) {
      if (await ask("write", (memory) => memory.write(records.map(pack), ttlSeconds))) return;
      throw new TurnError("previous_response_not_found", "The history that this goes on from is no longer stored.");
    },
    replace: (record) => ask("replace", (memory) => memory.replace(pack(record), ttlSeconds)),
    delete: (ids) => ask("delete", (memory) => memory.delete(ids)),
  };
}

function causeOf({ name, message, overloaded, retryable, durableObjectReset }: ObjectError): StorageFailure["cause"] {
  if (name === "TimeoutError") return "timeout";
  // Asking an overloaded object again only adds to its load, even if the error is also marked retryable.
  if (overloaded) return "overloaded";
  if (message.includes("SQLITE_FULL")) return "full";
  return retryable || durableObjectReset ? "disconnected" : "error";
}
