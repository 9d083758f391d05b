import { TurnError } from "../turn/error.ts";
import type { Store, StoredRecord } from "../turn/store.ts";
import type { Memory, PackedRecord } from "./memory.ts";

/** Version 1 is JSON in UTF-8, with the shapes that docs/storage.md lists. */
const VERSION = 1;
/** A row holds at most 2 MB. */
const CHUNK_BYTES = 1024 * 1024;
/** Long enough to wake an object on another continent. */
const WAIT_MS = 3000;

export interface StoreOptions {
  namespace: DurableObjectNamespace<Memory>;
  /** Stands for the client's key. Each owner has an object of its own, so no query can reach another's records. */
  owner: string;
  ttlSeconds: number;
  /** Lets a write that is no longer waited for still land. */
  waitUntil(work: Promise<unknown>): void;
  /** Hears of every failure, since most are not shown to the client. */
  onFailure(): void;
}

/** One owner's records. Nothing is asked of the Durable Object until a method is called. */
export function openStore({ namespace, owner, ttlSeconds, waitUntil, onFailure }: StoreOptions): Store {
  async function ask<Result>(call: (memory: DurableObjectStub<Memory>) => Promise<Result>): Promise<Result> {
    let timer: number | null = null;
    try {
      const work = call(namespace.get(namespace.idFromName(owner)));
      waitUntil(work.catch(() => {}));
      const timeout = new Promise<never>((_, reject) => {
        timer = setTimeout(reject, WAIT_MS);
      });
      return await Promise.race([work, timeout]);
    } catch {
      onFailure();
      throw new TurnError("storage_unavailable", "The proxy's storage did not answer. Try again.");
    } finally {
      clearTimeout(timer);
    }
  }

  return {
    async read(ids, head) {
      const records = await ask<PackedRecord[] | undefined>((memory) => memory.read(ids, head));
      if (!records) throw new TurnError("limit_exceeded", "The stored history is too large. Start a new conversation.");
      // A record from a later release, met after a rollback, counts as missing.
      const readable = records.filter(({ version }) => version === VERSION);
      return new Map(readable.map((record) => [record.id, unpack(record)]));
    },
    write: (records) => ask((memory) => memory.write(records.map(pack), ttlSeconds)),
    delete: (ids) => ask((memory) => memory.delete(ids)),
  };
}

function pack({ id, parent, value }: StoredRecord): PackedRecord {
  const bytes = new TextEncoder().encode(JSON.stringify(value));
  const chunks: ArrayBuffer[] = [];
  for (let at = 0; at < bytes.length; at += CHUNK_BYTES) chunks.push(bytes.slice(at, at + CHUNK_BYTES).buffer);
  return { id, parent: parent ?? null, version: VERSION, chunks };
}

function unpack({ id, parent, chunks }: PackedRecord): StoredRecord {
  const decoder = new TextDecoder();
  const json = chunks.map((chunk) => decoder.decode(chunk, { stream: true })).join("");
  return { id, parent: parent ?? undefined, value: JSON.parse(json) };
}
