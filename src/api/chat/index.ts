import { collect } from "../../turn/collect.ts";
import type { TurnStream } from "../../turn/events.ts";
import type { Turn } from "../../turn/turn.ts";
import type { Services } from "../services.ts";
import { streamReply } from "../stream-reply.ts";
import { type ChoiceBatch, ChunkEncoder, chatCompletion } from "./reply.ts";
import { readChatRequest } from "./request.ts";

/** Serves `POST /v1/chat/completions`. Each of `n` choices is a turn of its own, and one that fails stops the rest. */
export async function createChatCompletion(body: unknown, services: Services): Promise<Response> {
  const request = readChatRequest(body);
  const siblings = request.choices > 1 ? new AbortController() : undefined;
  const streams = Array.from({ length: request.choices }, (_, index) =>
    services.run(withSeedStepped(request.turn, index), siblings?.signal),
  );
  if (request.stream) return streamReply(interleave(streams, siblings), new ChunkEncoder(request), services);
  try {
    return Response.json(chatCompletion(request, await Promise.all(streams.map(collect))));
  } finally {
    siblings?.abort();
  }
}

/** With one seed, every choice would be the same. */
function withSeedStepped(turn: Turn, step: number): Turn {
  const { seed } = turn.sampling;
  return seed === undefined ? turn : { ...turn, sampling: { ...turn.sampling, seed: seed + step } };
}

/** Yields each stream's batches as they come. No stream is read ahead, so a slow client slows them all. */
async function* interleave(streams: TurnStream[], siblings?: AbortController): AsyncGenerator<ChoiceBatch> {
  const [only] = streams;
  if (only && streams.length === 1) {
    for await (const events of only) yield { index: 0, events };
    return;
  }
  const iterators = streams.map((stream) => stream[Symbol.asyncIterator]());
  const pending = new Map<number, Promise<{ index: number; events?: ChoiceBatch["events"] }>>();
  const pull = (index: number): void => {
    const next = iterators[index]?.next().then(({ done, value }) => ({ index, events: done ? undefined : value }));
    // A failure waits here until the race below takes it up.
    next?.catch(() => {});
    if (next) pending.set(index, next);
  };
  try {
    for (const index of iterators.keys()) pull(index);
    while (pending.size) {
      const { index, events } = await Promise.race(pending.values());
      // Deleting first sends this stream to the back of the race, so that none starves the others.
      pending.delete(index);
      if (!events) continue;
      yield { index, events };
      pull(index);
    }
  } finally {
    siblings?.abort();
    await Promise.allSettled(iterators.map((iterator) => iterator.return?.()));
  }
}
