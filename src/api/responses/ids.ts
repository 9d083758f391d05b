// An item's id holds its response's id and its place in the input or the output, so a reference needs no index.
import { newId } from "../../turn/id.ts";

const RESPONSE = "resp_";
const ITEM_ID = /^[a-z]+_([0-9a-f]{32})(in)?(\d{1,6})$/;

/** Where an item stands. */
export interface Place {
  responseId: string;
  side: "input" | "output";
  index: number;
}

/** The id of a new response. */
export function newResponseId(): string {
  return newId(RESPONSE);
}

/** The id of the item at a place. */
export function itemId(prefix: string, { responseId, side, index }: Place): string {
  return `${prefix}_${responseId.slice(RESPONSE.length)}${side === "input" ? "in" : ""}${index}`;
}

/** Where an item stands, if its id is one of the proxy's. */
export function locateItem(id: string): Place | undefined {
  const [, key, isInput, index] = ITEM_ID.exec(id) ?? [];
  return key ? { responseId: RESPONSE + key, side: isInput ? "input" : "output", index: Number(index) } : undefined;
}

/** Whether an id has the shape of the proxy's own, and so could have a record. */
export function isResponseId(id: string): boolean {
  return /^resp_[0-9a-f]{32}$/.test(id);
}
