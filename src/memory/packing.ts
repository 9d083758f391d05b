import { parseExactly } from "../turn/exact-integer.ts";
import type { StoredRecord } from "../turn/store.ts";

/** A record as it travels to and from the object. */
export interface PackedRecord {
  id: string;
  parent: string | null;
  /** The format of the bytes. */
  version: number;
  /** The bytes, in pieces that each fit in a row. */
  chunks: ArrayBuffer[];
}

const VERSION = 2;
/**
 * Every version is JSON in UTF-8. They differ in how many spaces open each chunk.
 *
 * SQLite keeps up to a page of a row in its tree, where it is copied about and leaves old copies that no statement can
 * reach. The rest stays where it was written. A page of padding puts all the text there, so that it can be erased.
 */
const PADDING: Record<number, number> = { 1: 0, 2: 4096 };
const SPACE = 0x20;
/** A row holds at most 2 MB. */
const CHUNK_BYTES = 1024 * 1024;

export function pack({ id, parent, value }: StoredRecord): PackedRecord {
  const bytes = new TextEncoder().encode(JSON.stringify(value));
  const padding = PADDING[VERSION] ?? 0;
  const chunks: ArrayBuffer[] = [];
  for (let at = 0; at < bytes.length; at += CHUNK_BYTES) {
    const text = bytes.subarray(at, at + CHUNK_BYTES);
    const chunk = new Uint8Array(padding + text.length).fill(SPACE, 0, padding);
    chunk.set(text, padding);
    chunks.push(chunk.buffer);
  }
  return { id, parent: parent ?? null, version: VERSION, chunks };
}

/** A record as it is stored, less its padding. One from a later release, met after a rollback, gives undefined. */
export function unpadded(record: PackedRecord): PackedRecord | undefined {
  const padding = PADDING[record.version];
  if (padding === undefined) return undefined;
  return { ...record, version: 1, chunks: record.chunks.map((chunk) => chunk.slice(padding)) };
}

export function sizeOf({ chunks }: PackedRecord): number {
  return chunks.reduce((size, chunk) => size + chunk.byteLength, 0);
}

/** Reads a record that has no padding. */
export function unpack({ id, parent, chunks }: PackedRecord): StoredRecord {
  const decoder = new TextDecoder();
  const json = chunks.map((chunk) => decoder.decode(chunk, { stream: true })).join("");
  return { id, parent: parent ?? undefined, value: parseExactly(json) };
}
