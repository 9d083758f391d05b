// An output item's id holds its response's id and its place in the output, so a reference needs no index.
import { newId } from "../../turn/id.ts";

const RESPONSE = "resp_";
const ITEM_ID = /^[a-z]+_([0-9a-f]{32})(\d{1,6})$/;

/** The id of a new response. */
export function newResponseId(): string {
  return newId(RESPONSE);
}

/** The id of the item at `index` of a response's output. */
export function itemId(prefix: "rs" | "msg" | "fc" | "ctc", responseId: string, index: number): string {
  return `${prefix}_${responseId.slice(RESPONSE.length)}${index}`;
}

/** Where an item stands, if its id is one of the proxy's. */
export function locateItem(id: string): { responseId: string; index: number } | undefined {
  const [, key, index] = ITEM_ID.exec(id) ?? [];
  return key ? { responseId: RESPONSE + key, index: Number(index) } : undefined;
}

/** Whether an id has the shape of the proxy's own, and so could have a record. */
export function isResponseId(id: string): boolean {
  return /^resp_[0-9a-f]{32}$/.test(id);
}
