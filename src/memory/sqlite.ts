import type { Backend, Counts, PackedRecord, Row } from "./backend.ts";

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
  );
  CREATE TABLE IF NOT EXISTS sums (
    name TEXT NOT NULL, field TEXT NOT NULL, count INTEGER NOT NULL, sweep_at INTEGER NOT NULL, PRIMARY KEY (name, field)
  ) WITHOUT ROWID;
  CREATE TABLE IF NOT EXISTS entries (json TEXT NOT NULL, sweep_at INTEGER NOT NULL);`;

/**
 * Both versions are JSON in UTF-8. Version 2 opens each chunk with a page of spaces.
 *
 * SQLite keeps up to a page of a row in its tree, where it is copied about and leaves old copies that no statement can
 * reach. The rest stays where it was written. The padding puts all the text there, so that it can be erased.
 */
const VERSION = 2;
const PADDING = 4096;
const SPACE = 0x20;
/** A row holds at most 2 MB. */
const CHUNK_BYTES = 1024 * 1024;
/** A sweep blocks the object, so a long one is done in parts. */
const SWEEP_RECORDS = 1000;
/** A busy object would otherwise wake once for every record. */
const SWEEP_PAUSE_MS = 60_000;

const PADDING_OF_ROW = `${PADDING} * (version = 2)`;
const ROW = `records.id, records.parent, expires_at AS expiresAt,
  (SELECT coalesce(sum(length(bytes) - ${PADDING_OF_ROW}), 0) FROM chunks WHERE chunks.id = records.id) AS bytes`;
const CHAIN = `WITH RECURSIVE chain (id, depth) AS (
  SELECT ?, 0 UNION ALL SELECT parent, depth + 1 FROM records JOIN chain USING (id) WHERE parent IS NOT NULL
)`;
/** SQLite here takes only 100 parameters in a query, so a list goes as one JSON array. */
const LISTED = "(SELECT value FROM json_each(?))";

/** A Durable Object's own database. Every query runs at once, so nothing comes between those of one operation. */
export class Sqlite implements Backend {
  readonly #storage: DurableObjectStorage;
  readonly #sql: SqlStorage;

  constructor(storage: DurableObjectStorage) {
    this.#storage = storage;
    this.#sql = storage.sql;
    this.#sql.exec(SCHEMA);
  }

  async rows(ids: string[]): Promise<Row[]> {
    return this.#all<Row>(`SELECT ${ROW} FROM records WHERE id IN ${LISTED}`, JSON.stringify(ids));
  }

  async ancestry(id: string): Promise<Row[]> {
    return this.#all<Row>(`${CHAIN} SELECT ${ROW} FROM chain JOIN records USING (id) ORDER BY depth`, id);
  }

  async isWhole(id: string): Promise<boolean> {
    return this.#all(`${CHAIN} SELECT 1 FROM chain JOIN records USING (id) WHERE parent IS NULL`, id).length > 0;
  }

  async eraseIfChildless(id: string): Promise<boolean> {
    const isChildless = !this.#all("SELECT 1 FROM records WHERE parent = ? LIMIT 1", id).length;
    if (isChildless) await this.erase([id]);
    return isChildless;
  }

  async texts(ids: string[]): Promise<Map<string, string>> {
    // A record of one chunk comes as text, which is much quicker. A longer one may have a character split between two.
    const query = `SELECT id, iif(position = 0 AND length(text) < ${CHUNK_BYTES}, CAST(text AS TEXT), text) FROM (
      SELECT id, position, substr(bytes, 1 + ${PADDING_OF_ROW}) AS text FROM records JOIN chunks USING (id)
      WHERE id IN ${LISTED} AND version <= ${VERSION} ORDER BY id, position)`;
    const texts = new Map<string, string>();
    const decoder = new TextDecoder();
    for (const [id, chunk] of this.#sql.exec(query, JSON.stringify(ids)).raw<[string, string | ArrayBuffer]>()) {
      texts.set(
        id,
        (texts.get(id) ?? "") + (typeof chunk === "string" ? chunk : decoder.decode(chunk, { stream: true })),
      );
    }
    return texts;
  }

  async insert(records: PackedRecord[], expiresAt: number): Promise<boolean> {
    this.#storage.transactionSync(() => {
      for (const { id, parent, json } of records) {
        const added = "INSERT OR IGNORE INTO records VALUES (?, ?, ?, ?, ?)";
        if (!this.#sql.exec(added, id, parent, VERSION, expiresAt, expiresAt).rowsWritten) continue;
        for (const [position, bytes] of chunksOf(json).entries()) {
          this.#sql.exec("INSERT INTO chunks VALUES (?, ?, ?)", id, position, bytes);
        }
      }
    });
    await this.#sweepBy(expiresAt);
    return true;
  }

  /** SQLite leaves a deleted row's bytes in its file, and workerd refuses `PRAGMA secure_delete`. So zeros go first. */
  async erase(ids: string[]): Promise<void> {
    this.#sql.exec(`UPDATE chunks SET bytes = zeroblob(length(bytes)) WHERE id IN ${LISTED}`, JSON.stringify(ids));
    this.#sql.exec(`DELETE FROM records WHERE id IN ${LISTED}`, JSON.stringify(ids));
  }

  async add(table: string, counts: Counts, expiresAt: number): Promise<void> {
    const query = `INSERT INTO sums SELECT ?, key, value, ? FROM json_each(?) WHERE true
      ON CONFLICT DO UPDATE SET count = count + excluded.count`;
    this.#sql.exec(query, table, expiresAt, JSON.stringify(counts));
    await this.#sweepBy(expiresAt);
  }

  async sums(table: string): Promise<Counts> {
    return Object.fromEntries(this.#sql.exec("SELECT field, count FROM sums WHERE name = ?", table).raw());
  }

  async append(entries: string[], most: number, expiresAt: number): Promise<void> {
    this.#sql.exec("INSERT INTO entries SELECT value, ? FROM json_each(?)", expiresAt, JSON.stringify(entries));
    this.#sql.exec("DELETE FROM entries WHERE rowid <= (SELECT max(rowid) FROM entries) - ?", most);
    await this.#sweepBy(expiresAt);
  }

  async entries(): Promise<string[]> {
    return this.#all<{ json: string }>("SELECT json FROM entries ORDER BY rowid").map(({ json }) => json);
  }

  /**
   * Takes away what has expired. Children are judged before their parents, so a whole chain goes in one pass.
   *
   * @param erase Erases records, as a client's request would.
   */
  async sweep(erase: (ids: string[]) => Promise<void>): Promise<void> {
    const now = Date.now();
    const due = "SELECT id FROM records WHERE sweep_at <= ? ORDER BY +rowid DESC LIMIT ?";
    for (const { id } of this.#all<{ id: string }>(due, now, SWEEP_RECORDS)) {
      const neededUntil = this.#time("SELECT max(sweep_at) AS time FROM records WHERE parent = ?", id);
      if (neededUntil === undefined) await erase([id]);
      else this.#sql.exec("UPDATE records SET sweep_at = ? WHERE id = ?", neededUntil, id);
    }
    for (const table of ["sums", "entries"]) this.#sql.exec(`DELETE FROM ${table} WHERE sweep_at <= ?`, now);
    const firstIn = (table: string): number => this.#time(`SELECT min(sweep_at) AS time FROM ${table}`) ?? Infinity;
    const next = Math.min(...["records", "sums", "entries"].map(firstIn));
    if (next < Infinity) await this.#storage.setAlarm(next <= now ? now : Math.max(next, now + SWEEP_PAUSE_MS));
  }

  async #sweepBy(time: number): Promise<void> {
    const alarm = await this.#storage.getAlarm();
    if (alarm === null || alarm > time) await this.#storage.setAlarm(time);
  }

  #all<Result>(query: string, ...values: SqlStorageValue[]): Result[] {
    return this.#sql.exec(query, ...values).toArray() as Result[];
  }

  #time(query: string, ...values: string[]): number | undefined {
    return this.#all<{ time: number | null }>(query, ...values)[0]?.time ?? undefined;
  }
}

function chunksOf(json: string): ArrayBuffer[] {
  const bytes = new TextEncoder().encode(json);
  const chunks: ArrayBuffer[] = [];
  for (let at = 0; at < bytes.length; at += CHUNK_BYTES) {
    const text = bytes.subarray(at, at + CHUNK_BYTES);
    const chunk = new Uint8Array(PADDING + text.length).fill(SPACE, 0, PADDING);
    chunk.set(text, PADDING);
    chunks.push(chunk.buffer);
  }
  return chunks;
}
