import type { TurnError } from "../turn/error.ts";
import type { TurnStream } from "../turn/events.ts";
import type { PastTurn, Store } from "../turn/store.ts";
import { lastAnswerIndex, type Message, type Turn } from "../turn/turn.ts";

/** The ids that the proxy gives its calls. No other id can have a record. */
const OWN_CALL_ID = /^call_[0-9a-f]{32}$/;

/** The choices of one request have the same messages, and so share one read and one copy of what it gave. */
const restorations = new WeakMap<Turn["messages"], Promise<Turn["messages"]>>();

type Run = (turn: Turn) => TurnStream;

/**
 * Runs a turn with the reasoning that its client dropped, and keeps the turn's own reasoning under its first call's id.
 * If it reasons on between calls, the whole is kept again under the next call's id.
 * Storage that fails costs the model its earlier thoughts, and nothing more.
 */
export function withReasoning(turn: Turn, store: Store, run: Run): TurnStream {
  return async (sink) => {
    let reasoning = "";
    let keptLength = 0;
    const stream = run(await restoreReasoning(turn, store));
    await stream((batch) => {
      let callId: string | undefined;
      for (const event of batch) {
        if (event.type === "reasoning") reasoning += event.text;
        else if (event.type === "call") callId ??= event.call.id;
      }
      if (!callId || reasoning.length === keptLength || !turn.store) return sink(batch);
      keptLength = reasoning.length;
      // A client may answer a call the moment it sees it, so the record must be there first.
      const written = store.write([{ id: callId, value: reasoning }]).catch(() => {});
      return written.then(() => sink(batch));
    });
  };
}

/** Puts stored reasoning into the steps since the last answer. It replaces the client's, which may be cut short. */
export async function restoreReasoning(turn: Turn, store: Store): Promise<Turn> {
  const restoration = restorations.get(turn.messages) ?? restore(turn.messages, store);
  restorations.set(turn.messages, restoration);
  return { ...turn, messages: await restoration };
}

async function restore(messages: Turn["messages"], store: Store): Promise<Turn["messages"]> {
  const lastAnswer = lastAnswerIndex(messages);
  const ids = messages.slice(lastAnswer + 1).flatMap(idsToLookUp);
  if (!ids.length) return messages;
  const records = await store.read([...new Set(ids)]).catch((error: TurnError) => {
    // A client that comes back in a moment gets the better turn.
    if (error.code === "overloaded") throw error;
  });
  if (!records) return messages;

  return messages.map((message, index) => {
    let reasoning = "";
    for (const id of index > lastAnswer ? idsToLookUp(message) : []) {
      const kept = String(records.get(id)?.value ?? "");
      if (kept.length > reasoning.length) reasoning = kept;
      // Used once, so that a history which repeats one id cannot multiply a record.
      records.delete(id);
    }
    return reasoning ? { ...message, reasoning } : message;
  });
}

/** Every call is tried, since a client may reorder the calls of one step. */
function idsToLookUp(message: Message | PastTurn): string[] {
  if (message.role !== "assistant" || ("isReasoningWhole" in message && message.isReasoningWhole)) return [];
  return message.calls.map(({ id }) => id).filter((id) => OWN_CALL_ID.test(id));
}
