import { collect } from "../../turn/collect.ts";
import { TurnError } from "../../turn/error.ts";
import type { Turn } from "../../turn/turn.ts";
import type { Services } from "../services.ts";
import { type Choices, streamReply } from "../stream-reply.ts";
import { ChunkEncoder, chatCompletion } from "./reply.ts";
import { readChatRequest } from "./request.ts";

/** Serves `POST /v1/chat/completions`. Each of `n` choices is a turn of its own, and one that fails stops the rest. */
export async function createChatCompletion(body: unknown, services: Services): Promise<Response> {
  const request = readChatRequest(body);
  const streams = Array.from({ length: request.choices }, (_, index) =>
    services.run(withSeedStepped(request.turn, index)),
  );
  if (!request.stream) return Response.json(chatCompletion(request, await allOrNone(streams.map(collect), services)));
  const choices: Choices = async (sink) => {
    const runs = streams.map((stream, index) => stream((events) => sink(events, index)));
    await allOrNone(runs, services);
  };
  return streamReply(choices, new ChunkEncoder(request), services);
}

/** With one seed, every choice would be the same. */
function withSeedStepped(turn: Turn, step: number): Turn {
  const { seed } = turn.sampling;
  return seed === undefined ? turn : { ...turn, sampling: { ...turn.sampling, seed: seed + step } };
}

/** Waits for turns that run side by side. The first failure stops the others, and is thrown once they have ended. */
async function allOrNone<Result>(runs: Promise<Result>[], services: Services): Promise<Result[]> {
  try {
    return await Promise.all(runs);
  } catch (thrown) {
    services.stop(TurnError.from(thrown));
    await Promise.allSettled(runs);
    throw thrown;
  }
}
