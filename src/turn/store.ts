import type { AssistantMessage } from "./turn.ts";

/** Begins the id of a record that is there only for its children. It is deleted with the last of them. */
export const SHARED_PREFIX = "part_";

export interface StoredRecord {
  id: string;
  /** Anything that JSON can hold. */
  value: unknown;
  /** The record that this one goes on from. It is kept for as long as this one is, unless it is deleted. */
  parent?: string;
}

/** One client key's records. Each method is one round trip, and rejects with a `TurnError` if it fails or hangs. */
export interface Store {
  /** The records among `ids` that have not expired. With `head`, also that record and all its ancestors. */
  read(ids: string[], head?: string): Promise<Map<string, StoredRecord>>;
  /** Writes all the records or none. A parent comes before its child. Rejects if an ancestor is no longer stored. */
  write(records: StoredRecord[]): Promise<void>;
  /** Writes a record that has no parent, in place of any that has its id. */
  replace(record: StoredRecord): Promise<void>;
  delete(ids: string[]): Promise<void>;
}

/** A past turn of the assistant's, with what its API knows of the reasoning in it. */
export interface PastTurn extends AssistantMessage {
  /** The reasoning came back in the proxy's own token, so storage has nothing to add. */
  isReasoningWhole?: boolean;
}
