// A response is three records, each the parent of the next: its own input, its output, and its other fields.
// The input's parent is the previous response's output, so a chain holds each item once. An input that has no
// previous response goes on from its own parts instead.

import * as z from "zod";
import { TurnError } from "../../turn/error.ts";
import type { Store, StoredRecord } from "../../turn/store.ts";
import type { JsonObject } from "../../turn/turn.ts";
import type { ReasoningTokens } from "../reasoning-token.ts";
import type { Services } from "../services.ts";
import { type OutputItem, type ResponseObject, shownReasoning } from "./draft.ts";
import { isResponseId, locateItem, type Place } from "./ids.ts";
import { type InputItem, type Item, inputItem } from "./input.ts";
import { isPart, joinInputs, splitInput } from "./input-parts.ts";
import { listedId, listedItem } from "./listed-item.ts";

type Records = Map<string, StoredRecord>;

/** A response's three records, and as many of its input's last parts as one step is likely to have added. */
const FIRST_WRITTEN = 5;

const storedItems = z.compile(z.array(inputItem));
const inputOf = (responseId: string): string => `${responseId}/input`;
const outputOf = (responseId: string): string => `${responseId}/output`;
const recordOf = ({ responseId, side }: Place): string => (side === "input" ? inputOf : outputOf)(responseId);

/** The items of the earlier responses, and the request's own with each reference filled in. */
export async function readHistory(
  input: InputItem[],
  previousId: string | undefined,
  store: Store | undefined,
): Promise<{ earlier: Item[]; own: Item[] }> {
  const places = input.flatMap((item) => (item.type === "item_reference" ? (locateItem(item.id) ?? []) : []));
  const ids = [...new Set(places.map(recordOf))];
  const head = previousId && isResponseId(previousId) ? previousId : undefined;
  const records: Records = store && (ids.length || head) ? await readWhole(store, ids, head) : new Map();
  const earlier = previousId ? chainOf(previousId, records, store) : [];
  const own = resolve(input, records, store);
  // A client that sends its own history may have trimmed a call from it. Otherwise the wrong history was named, or none.
  const hasOwnHistory = !previousId && own.some((item) => item.type === "message" && item.role === "user");
  if (!hasOwnHistory) checkResults(earlier, own);
  return { earlier, own };
}

/** An input that is asked for by its id comes without its parts, so those take a further read. */
async function readWhole(store: Store, ids: string[], head: string | undefined): Promise<Records> {
  const records = await store.read(ids, head);
  for (const id of ids) {
    const { parent = "" } = records.get(id) ?? {};
    if (!isPart(parent) || records.has(parent)) continue;
    for (const [foundId, record] of await store.read([], id)) records.set(foundId, record);
  }
  return joinInputs(records);
}

/** Stores a finished response, and gives it back with a `store` field that says whether it can be referred to. */
export type Keep = (response: ResponseObject) => Promise<ResponseObject>;

/** How a response is stored, with its request's own items. With no store, nothing is kept and the items are not held. */
export function keeperOf(input: Item[], previousId: string | undefined, store: Store | undefined): Keep {
  if (!store) return unstored;
  return async (response) => {
    const { output, ...fields } = response;
    try {
      const id = inputOf(response.id);
      const records = [
        ...(previousId ? [{ id, value: input, parent: outputOf(previousId) }] : await splitInput(id, input)),
        { id: outputOf(response.id), value: output.map(withoutCopies), parent: id },
        { id: response.id, value: fields, parent: outputOf(response.id) },
      ];
      // A write fails if what it goes on from is not there: the previous response, or parts that were taken to be.
      await store.write(records.slice(-FIRST_WRITTEN)).catch((error: TurnError) => {
        if (records.length <= FIRST_WRITTEN || error.code !== "previous_response_not_found") throw error;
        return store.write(records);
      });
      return { ...response, store: true };
    } catch {
      return unstored(response);
    }
  };
}

async function unstored(response: ResponseObject): Promise<ResponseObject> {
  return { ...response, store: false };
}

/** A stored response, as its client first saw it. */
export async function findResponse(
  id: string,
  { store, tokens }: Services,
): Promise<JsonObject & { output: OutputItem[] }> {
  const records = isResponseId(id) ? await store?.read([id, outputOf(id)]) : undefined;
  const fields = records?.get(id)?.value as JsonObject | undefined;
  const output = records?.get(outputOf(id))?.value as OutputItem[] | undefined;
  if (!fields || !output) throw notFound(id, store);
  return { ...fields, output: output.map((item) => withCopies(item, tokens)), store: true };
}

/** All that a stored response was given, oldest first: what is left of its chain, and then its own input. */
export async function findInputItems(id: string, { store, tokens }: Services): Promise<OutputItem[]> {
  const records = isResponseId(id) && store ? await readWhole(store, [], id) : undefined;
  if (!records?.has(id)) throw notFound(id, store);
  const links: OutputItem[][] = [];
  for (let link = records.get(inputOf(id)); link; link = records.get(link.parent ?? "")) {
    const [responseId = "", side] = link.id.split("/");
    const listed = (item: Item, index: number): OutputItem =>
      listedItem(item, { responseId, side: "input", index }, tokens);
    links.push(
      side === "input"
        ? (link.value as Item[]).map(listed)
        : (link.value as OutputItem[]).map((item) => withCopies(item, tokens)),
    );
  }
  return links.reverse().flat();
}

/** Erases a response, and the reasoning that is kept under its calls' ids. */
export async function eraseResponse(id: string, services: Services): Promise<void> {
  const { output } = await findResponse(id, services);
  const callIds = output.flatMap(({ call_id }) => (typeof call_id === "string" ? [call_id] : []));
  await services.store?.delete([id, outputOf(id), inputOf(id), ...callIds]);
}

/** A reasoning item holds its text three times. Its token is enough to store. */
function withoutCopies(item: OutputItem): OutputItem {
  return item.type === "reasoning" ? { ...item, content: [], summary: [] } : item;
}

function withCopies(item: OutputItem, tokens: ReasoningTokens): OutputItem {
  const reasoning = tokens.open(item.encrypted_content as string | undefined);
  return reasoning === undefined ? item : { ...item, ...shownReasoning(reasoning) };
}

function chainOf(previousId: string, records: Records, store: Store | undefined): Item[] {
  const refuse = (message: string): TurnError =>
    new TurnError("previous_response_not_found", message, "previous_response_id");
  const head = isResponseId(previousId) ? records.get(previousId) : undefined;
  if (!head) throw refuse(`Previous response with id '${previousId}' not found. ${whyMissing(store)}`);

  const links: unknown[] = [];
  for (let id = head.parent; id; ) {
    const record = records.get(id);
    if (!record)
      throw refuse(`The history of '${previousId}' is not whole: '${id.split("/")[0]}' is no longer stored.`);
    links.push(record.value);
    id = record.parent;
  }
  return storedItems.parse(links.reverse().flat()) as Item[];
}

function resolve(input: InputItem[], records: Records, store: Store | undefined): Item[] {
  const seen = new Set<string>();
  return input.map((item, index) => {
    if (item.type !== "item_reference") return item;
    const param = `input[${index}].id`;
    const place = locateItem(item.id);
    const found = place && (records.get(recordOf(place))?.value as unknown[] | undefined)?.[place.index];
    if (!found || idOf(found, place) !== item.id) {
      throw new TurnError("not_found", `Item with id '${item.id}' not found. ${whyMissing(store)}`, param);
    }
    // Repeats would let a small request grow without bound.
    if (seen.has(item.id))
      throw new TurnError("invalid_request", `${param}: '${item.id}' is in the input twice.`, param);
    seen.add(item.id);
    return inputItem.parse(found) as Item;
  });
}

function idOf(stored: unknown, place: Place): string {
  return place.side === "input" ? listedId(stored as Item, place) : (stored as OutputItem).id;
}

function checkResults(earlier: Item[], own: Item[]): void {
  const isCall = (item: Item): boolean => item.type === "function_call" || item.type === "custom_tool_call";
  const callIdOf = (item: Item): string | undefined => ("call_id" in item ? item.call_id || undefined : undefined);
  const called = new Set([...earlier, ...own].filter(isCall).map(callIdOf));
  for (const [index, item] of own.entries()) {
    const id = callIdOf(item);
    if (id === undefined || called.has(id)) continue;
    const param = `input[${index}].call_id`;
    const advice = "Set previous_response_id to the response that made the call, or send the whole history.";
    throw new TurnError("invalid_request", `${param}: no call has the id '${id}'. ${advice}`, param);
  }
}

function notFound(id: string, store: Store | undefined): TurnError {
  return new TurnError("not_found", `Response with id '${id}' not found. ${whyMissing(store)}`);
}

function whyMissing(store: Store | undefined): string {
  if (!store) return "Storage is off on this proxy: set store to false and send the whole history.";
  return "It has expired, was deleted, was not stored, or belongs to another key.";
}
