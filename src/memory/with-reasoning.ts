import type { TurnError } from "../turn/error.ts";
import type { TurnStream } from "../turn/events.ts";
import type { PastTurn, Store } from "../turn/store.ts";
import { lastAnswerIndex, type Message, type Turn } from "../turn/turn.ts";
import { answerIds } from "./answer-ids.ts";

/** The ids that the proxy gives its calls. No other id can have a record. */
const OWN_CALL_ID = /^call_[0-9a-f]{32}$/;

/** The choices of one request have the same messages, and so share one read and one copy of what it gave. */
const restorations = new WeakMap<Turn["messages"], Promise<Turn["messages"]>>();

export interface Recall {
  store: Store;
  /** Whether the turn's model is shown the thoughts of earlier questions too. */
  showsPastThoughts(turn: Turn): Promise<boolean>;
}

/**
 * Runs a turn with the reasoning that its client dropped, and keeps the turn's own reasoning under its first call's id.
 * If it reasons on between calls, the whole is kept again under the next call's id. An answer's is kept only where a
 * later prompt will show it. Storage that fails costs the model its earlier thoughts, and nothing more.
 */
export function withReasoning(requested: Turn, recall: Recall, run: (turn: Turn) => TurnStream): TurnStream {
  return async (sink) => {
    const turn = await restoreReasoning(requested, recall);
    if (!turn.store) return run(turn)(sink);
    let reasoning = "";
    let keptLength = 0;
    let keepsAnswer = false;
    let answer = turn.prefill ?? "";

    async function keep(callId: string | undefined): Promise<void> {
      keptLength = reasoning.length;
      const id = callId ?? (await idOfAnswer(turn, answer));
      await recall.store.write([{ id, value: reasoning }]).catch(() => {});
    }

    await run(turn)((batch) => {
      let callId: string | undefined;
      for (const event of batch) {
        if (event.type === "reasoning") reasoning += event.text;
        else if (event.type === "call") callId ??= event.closed?.id;
        else if (event.type === "text" && keepsAnswer) answer += event.text;
        else if (event.type === "generation") keepsAnswer ||= Boolean(event.keepsThoughts) && !turn.carriesReasoning;
      }
      const hasAnswered = keepsAnswer && answer !== "" && !keptLength && batch.at(-1)?.type === "finish";
      if (!(callId || hasAnswered) || reasoning.length === keptLength) return sink(batch);
      // A client may go on the moment that it sees a call or the end, so the record must be there first.
      return keep(callId).then(() => sink(batch));
    });
  };
}

async function idOfAnswer(turn: Turn, content: string): Promise<string> {
  const answer: Message = { role: "assistant", content, reasoning: "", calls: [] };
  return (await answerIds(turn, [...turn.messages, answer])).get(answer) ?? "";
}

/** Puts stored reasoning into the steps whose thoughts the model is shown. It replaces the client's, which may be cut short. */
export async function restoreReasoning(turn: Turn, recall: Recall): Promise<Turn> {
  const restoration = restorations.get(turn.messages) ?? restore(turn, recall);
  restorations.set(turn.messages, restoration);
  return { ...turn, messages: await restoration };
}

async function restore(turn: Turn, { store, showsPastThoughts }: Recall): Promise<Turn["messages"]> {
  const { messages } = turn;
  const split = lastAnswerIndex(messages) + 1;
  const [earlier, recent] = [messages.slice(0, split), messages.slice(split)];
  const restoreEarlier = async (): Promise<Message[]> => {
    if (!earlier.some(mayLackReasoning) || !(await showsPastThoughts(turn))) return earlier;
    const answers = turn.carriesReasoning ? undefined : await answerIds(turn, earlier);
    return withStored(earlier, store, answers).catch(() => earlier);
  };
  // Two reads, so that a long past which is too large to read does not cost the thoughts of the task in hand.
  const restored = await Promise.all([
    restoreEarlier(),
    withStored(recent, store).catch((error: TurnError) => {
      // A client that comes back in a moment gets the better turn.
      if (error.code === "overloaded") throw error;
      return recent;
    }),
  ]);
  return restored.flat();
}

async function withStored(messages: Message[], store: Store, answers?: Map<Message, string>): Promise<Message[]> {
  /** Every call is tried, since a client may reorder the calls of one step. */
  const idsOf = (message: Message): string[] => {
    if (message.role !== "assistant" || !mayLackReasoning(message)) return [];
    const answer = answers?.get(message);
    return answer ? [answer] : message.calls.map(({ id }) => id).filter((id) => OWN_CALL_ID.test(id));
  };
  const ids = messages.flatMap(idsOf);
  if (!ids.length) return messages;
  const records = await store.read([...new Set(ids)]);

  return messages.map((message) => {
    let reasoning = "";
    for (const id of idsOf(message)) {
      const kept = String(records.get(id)?.value ?? "");
      if (kept.length > reasoning.length) reasoning = kept;
      // Used once, so that a history which repeats one id cannot multiply a record.
      records.delete(id);
    }
    if (message.role !== "assistant" || !reasoning || reasoning === message.reasoning) return message;
    // Two turns with one history may give the same answer, and then only the first thought was kept.
    if (answers?.has(message) && !reasoning.includes(message.reasoning.trim())) return message;
    return { ...message, reasoning, sentReasoning: message.reasoning };
  });
}

function mayLackReasoning(message: Message | PastTurn): boolean {
  return message.role === "assistant" && !("isReasoningWhole" in message && message.isReasoningWhole);
}
