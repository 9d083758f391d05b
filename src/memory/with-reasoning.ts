import type { TurnStream } from "../turn/events.ts";
import type { PastTurn, Store } from "../turn/store.ts";
import { lastAnswerIndex, type Message, type Turn } from "../turn/turn.ts";

/** The ids that the proxy gives its calls. No other id can have a record. */
const OWN_CALL_ID = /^call_[0-9a-f]{32}$/;

type Run = (turn: Turn) => TurnStream;

/**
 * Runs a turn with the reasoning that its client dropped, and keeps the turn's own reasoning under its first call's id.
 * Storage that fails costs the model its earlier thoughts, and nothing more.
 */
export function withReasoning(turn: Turn, store: Store, run: Run): TurnStream {
  return async (sink) => {
    let reasoning = "";
    const stream = run(await restoreReasoning(turn, store));
    await stream((batch) => {
      let callId: string | undefined;
      for (const event of batch) {
        if (event.type === "reasoning") reasoning += event.text;
        else if (event.type === "call") callId ??= event.call.id;
      }
      if (!callId || !reasoning || !turn.store) return sink(batch);
      // A client may answer a call the moment it sees it, so the record must be there first.
      const written = store.write([{ id: callId, value: reasoning }]).catch(() => {});
      return written.then(() => sink(batch));
    });
  };
}

/** Puts stored reasoning into the steps since the last answer. It replaces the client's, which may be cut short. */
export async function restoreReasoning(turn: Turn, store: Store): Promise<Turn> {
  const lastAnswer = lastAnswerIndex(turn.messages);
  const ids = turn.messages.slice(lastAnswer + 1).flatMap(idsToLookUp);
  if (!ids.length) return turn;
  const records = await store.read([...new Set(ids)]).catch(() => undefined);
  if (!records) return turn;

  const messages = turn.messages.map((message, index) => {
    const id = index > lastAnswer && idsToLookUp(message).find((candidate) => records.has(candidate));
    if (!id) return message;
    const reasoning = String(records.get(id)?.value);
    // Used once, so that a history which repeats one id cannot multiply a record.
    records.delete(id);
    return { ...message, reasoning };
  });
  return { ...turn, messages };
}

/** Every call is tried, since a client may reorder the calls of one step. */
function idsToLookUp(message: Message | PastTurn): string[] {
  if (message.role !== "assistant" || ("isReasoningWhole" in message && message.isReasoningWhole)) return [];
  return message.calls.map(({ id }) => id).filter((id) => OWN_CALL_ID.test(id));
}
