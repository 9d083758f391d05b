/// <reference lib="es2026.typedarrays" />
// A client that sends its whole history sends nearly the same at every step. So a long input is stored as parts, each
// named by a hash of all up to its end, and then a rest. The next step's input has the same parts, and adds to them.
import { SHARED_PREFIX, type StoredRecord } from "../../turn/store.ts";
import type { Item } from "./input.ts";

const PART_CHARACTERS = 16_384;

const utf8 = new TextEncoder();

export function isPart(id: string | undefined): boolean {
  return id?.startsWith(SHARED_PREFIX) ?? false;
}

/** The records of an input, each the parent of the next. The last has the id that is given. */
export async function splitInput(id: string, items: Item[]): Promise<StoredRecord[]> {
  const records: StoredRecord[] = [];
  let start = 0;
  let json = "";
  for (const [at, item] of items.entries()) {
    json += JSON.stringify(item);
    if (json.length < PART_CHARACTERS) continue;
    const parent = records.at(-1)?.id;
    const digest = await crypto.subtle.digest("SHA-256", utf8.encode(json + (parent ?? "")));
    records.push({ id: SHARED_PREFIX + new Uint8Array(digest).toHex(), value: items.slice(start, at + 1), parent });
    start = at + 1;
    json = "";
  }
  return [...records, { id, value: items.slice(start), parent: records.at(-1)?.id }];
}

/** The same records, with each input whole again. One whose parts are not all among them is left out. */
export function joinInputs(records: Map<string, StoredRecord>): Map<string, StoredRecord> {
  function joined(record: StoredRecord): StoredRecord | undefined {
    const values = [record.value];
    for (let id = record.parent; id; id = records.get(id)?.parent) {
      if (!records.has(id)) return undefined;
      values.push(records.get(id)?.value);
    }
    return { id: record.id, value: values.reverse().flat() };
  }
  const whole = [...records.values()].flatMap((record) => {
    if (isPart(record.id)) return [];
    return isPart(record.parent) ? (joined(record) ?? []) : record;
  });
  return new Map(whole.map((record) => [record.id, record]));
}
