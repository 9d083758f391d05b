/** A record as it travels to and from the store. */
export interface PackedRecord {
  id: string;
  parent: string | null;
  json: string;
}

/** What is known of a stored record before its text is fetched. */
export interface Row {
  id: string;
  parent: string | null;
  /** When it can no longer be asked for. It is still there while a descendant needs it. */
  expiresAt: number;
  bytes: number;
}

/** Numbers by name, which only ever grow. */
export type Counts = Record<string, number>;

/** One owner's part of a database. It holds no rule of the store's: those are in `Records`. */
export interface Backend {
  /** Those of the records that are there, expired or not. */
  rows(ids: string[]): Promise<Row[]>;
  /** A record and then its ancestors, up to the first that is missing. */
  ancestry(id: string): Promise<Row[]>;
  /** Whether a record and all its ancestors are there. */
  isWhole(id: string): Promise<boolean>;
  /** By id. A record in a later release's format, met after a rollback, is left out. */
  texts(ids: string[]): Promise<Map<string, string>>;
  /**
   * Adds all of these, but for any that are there. Gives false, and adds none, if the first one's parent has just gone.
   * Each is erased soon after it and its descendants expire.
   */
  insert(records: PackedRecord[], expiresAt: number): Promise<boolean>;
  /** In one step, so that no child is added in between. Says whether the record is gone. */
  eraseIfChildless(id: string): Promise<boolean>;
  erase(ids: string[]): Promise<void>;
  /** Adds to a table of sums. */
  add(table: string, counts: Counts, expiresAt: number): Promise<void>;
  sums(table: string): Promise<Counts>;
  /** Adds to the end of the one list, and keeps only so many. */
  append(entries: string[], most: number, expiresAt: number): Promise<void>;
  entries(): Promise<string[]>;
}
