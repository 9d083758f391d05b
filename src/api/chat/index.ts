import { collect } from "../../turn/collect.ts";
import type { TurnStream } from "../../turn/events.ts";
import type { Turn } from "../../turn/turn.ts";
import type { Services } from "../services.ts";
import { type Choices, streamReply } from "../stream-reply.ts";
import { ChunkEncoder, chatCompletion } from "./reply.ts";
import { readChatRequest } from "./request.ts";

/** Serves `POST /v1/chat/completions`. Each of `n` choices is a turn of its own, and one that fails stops the rest. */
export async function createChatCompletion(body: unknown, services: Services): Promise<Response> {
  const request = readChatRequest(body);
  const siblings = request.choices > 1 ? new AbortController() : undefined;
  const streams = Array.from({ length: request.choices }, (_, index) =>
    services.run(withSeedStepped(request.turn, index), siblings?.signal),
  );
  if (request.stream) return streamReply(together(streams, siblings), new ChunkEncoder(request), services);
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

/** Runs the choices side by side into one sink. The first failure is thrown once the others have stopped. */
function together(streams: TurnStream[], siblings: AbortController | undefined): Choices {
  return async (sink) => {
    const runs = streams.map((stream, index) => stream((events) => sink(events, index)));
    try {
      await Promise.all(runs);
    } finally {
      siblings?.abort();
      await Promise.allSettled(runs);
    }
  };
}
