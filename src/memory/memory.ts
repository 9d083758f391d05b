import { DurableObject } from "cloudflare:workers";
import { LIMITS } from "../turn/limits.ts";
import { type PackedRecord, sizeOf, unpadded } from "./packing.ts";

type Row = { id: string; parent: string | null; version: number; expires_at: number };

// `expires_at` is when a record can no longer be asked for. `sweep_at` is later while a descendant needs it.
const SCHEMA = `
  CREATE TABLE IF NOT EXISTS records (
    id TEXT PRIMARY KEY, parent TEXT, version INTEGER NOT NULL, expires_at INTEGER NOT NULL, sweep_at INTEGER NOT NULL
  );
  CREATE INDEX IF NOT EXISTS records_by_sweep ON records (sweep_at);
  CREATE INDEX IF NOT EXISTS records_by_parent ON records (parent) WHERE parent IS NOT NULL;
  CREATE TABLE IF NOT EXISTS chunks (
    id TEXT NOT NULL REFERENCES records ON DELETE CASCADE, position INTEGER NOT NULL, bytes BLOB NOT NULL,
    PRIMARY KEY (id, position)
  );`;

/** What one read may return. The Worker holds it several times over, and the request's own body beside it. */
const READ_BYTES = LIMITS.bodyBytes;
/** A sweep blocks the object, so a long one is done in parts. */
const SWEEP_RECORDS = 1000;
/** A busy object would otherwise wake once for every record. */
const SWEEP_PAUSE_MS = 60_000;

/** The Durable Object that holds one client key's records, in SQLite. */
export class Memory extends DurableObject<unknown> {
  readonly #sql = this.ctx.storage.sql;

  constructor(state: DurableObjectState, env: unknown) {
    super(state, env);
    this.#sql.exec(SCHEMA);
  }

  /** The live records among `ids`, then `head` and its ancestors. Gives undefined if they are too large to send. */
  read(ids: string[], head?: string): PackedRecord[] | undefined {
    const records: PackedRecord[] = [];
    let size = 0;
    for (const { id, parent, version } of this.#find(ids, head)) {
      const chunks = this.#sql
        .exec<{ bytes: ArrayBuffer }>("SELECT bytes FROM chunks WHERE id = ? ORDER BY position", id)
        .toArray()
        .map(({ bytes }) => bytes);
      const record = unpadded({ id, parent, version, chunks });
      if (!record) continue;
      size += sizeOf(record);
      if (size > READ_BYTES) return undefined;
      records.push(record);
    }
    return records;
  }

  /** Gives false, and writes nothing, if a record would go on from one that is gone. It is safe to repeat. */
  async write(records: PackedRecord[], ttlSeconds: number): Promise<boolean> {
    const ids = new Set(records.map(({ id }) => id));
    if (records.some(({ parent }) => parent && !ids.has(parent) && !this.#isChainWhole(parent))) return false;
    const expiry = Math.ceil(Date.now() + ttlSeconds * 1000);
    this.ctx.storage.transactionSync(() => {
      for (const { id, parent, version, chunks } of records) {
        if (this.#row(id)) continue;
        this.#sql.exec("INSERT INTO records VALUES (?, ?, ?, ?, ?)", id, parent, version, expiry, expiry);
        for (const [position, bytes] of chunks.entries()) {
          this.#sql.exec("INSERT INTO chunks VALUES (?, ?, ?)", id, position, bytes);
        }
      }
    });
    const alarm = await this.ctx.storage.getAlarm();
    if (alarm === null || alarm > expiry) await this.ctx.storage.setAlarm(expiry);
    return true;
  }

  /** The old record is not erased, so this is only for what holds no client's text. */
  async replace(record: PackedRecord, ttlSeconds: number): Promise<void> {
    this.#sql.exec("DELETE FROM records WHERE id = ?", record.id);
    await this.write([record], ttlSeconds);
  }

  /** SQLite leaves a deleted row's bytes in its file, and workerd refuses `PRAGMA secure_delete`. So zeros go first. */
  delete(ids: string[]): void {
    for (const id of ids) {
      this.#sql.exec("UPDATE chunks SET bytes = zeroblob(length(bytes)) WHERE id = ?", id);
      this.#sql.exec("DELETE FROM records WHERE id = ?", id);
    }
  }

  /** Erases what has expired. Children are judged before their parents, so a whole chain goes in one pass. */
  override async alarm(): Promise<void> {
    const now = Date.now();
    const due = this.#sql
      .exec<{ id: string }>(
        "SELECT id FROM records WHERE sweep_at <= ? ORDER BY +rowid DESC LIMIT ?",
        now,
        SWEEP_RECORDS,
      )
      .toArray();
    for (const { id } of due) {
      const neededUntil = this.#time("SELECT max(sweep_at) AS time FROM records WHERE parent = ?", id);
      if (neededUntil === null) this.delete([id]);
      else this.#sql.exec("UPDATE records SET sweep_at = ? WHERE id = ?", neededUntil, id);
    }
    const next = this.#time("SELECT min(sweep_at) AS time FROM records");
    if (next !== null) await this.ctx.storage.setAlarm(next <= now ? now : Math.max(next, now + SWEEP_PAUSE_MS));
  }

  /** One query for each id: they run in this process, and SQLite here takes only 100 parameters in a query. */
  *#find(ids: string[], head: string | undefined): Generator<Row> {
    const now = Date.now();
    for (const id of ids) {
      const row = this.#row(id);
      if (row && row.expires_at > now) yield row;
    }
    let row = this.#row(head);
    if (!row || row.expires_at <= now) return;
    for (; row; row = this.#row(row.parent)) yield row;
  }

  #isChainWhole(head: string): boolean {
    let row = this.#row(head);
    while (row?.parent) row = this.#row(row.parent);
    return row !== undefined;
  }

  #row(id: string | null | undefined): Row | undefined {
    if (!id) return undefined;
    return this.#sql.exec<Row>("SELECT id, parent, version, expires_at FROM records WHERE id = ?", id).toArray()[0];
  }

  #time(query: string, ...values: string[]): number | null {
    return this.#sql.exec<{ time: number | null }>(query, ...values).one().time;
  }
}
