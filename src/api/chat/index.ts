import { collect } from "../../turn/collect.ts";
import { TurnError } from "../../turn/error.ts";
import type { TurnStream } from "../../turn/events.ts";
import { plus } from "../../turn/exact-integer.ts";
import type { Turn } from "../../turn/turn.ts";
import type { Services } from "../services.ts";
import { type Choices, streamReply } from "../stream-reply.ts";
import { ChunkEncoder, chatCompletion } from "./reply.ts";
import { type ReplyOptions, readChatRequest } from "./request.ts";

/**
 * Serves `POST /v1/chat/completions`. Each of `n` choices is a turn of its own, and one that fails stops the rest.
 * It awaits nothing itself, so the body is not held while the turns run.
 */
export async function createChatCompletion(body: unknown, services: Services): Promise<Response> {
  const { turn, options } = readChatRequest(body);
  const streams = Array.from({ length: options.choices }, (_, index) => services.run(withSeedStepped(turn, index)));
  if (!turn.isStreamed) return wholeReply(streams, options, services);
  return streamReply(sideBySide(streams, services), new ChunkEncoder(options), services);
}

async function wholeReply(streams: TurnStream[], options: ReplyOptions, services: Services): Promise<Response> {
  return Response.json(chatCompletion(options, await allOrNone(streams.map(collect), services)));
}

function sideBySide(streams: TurnStream[], services: Services): Choices {
  return async (sink) => {
    const runs = streams.map((stream, index) => stream((events) => sink(events, index)));
    await allOrNone(runs, services);
  };
}

/** With one seed, every choice would be the same. */
function withSeedStepped(turn: Turn, step: number): Turn {
  const { seed } = turn.sampling;
  return seed === undefined ? turn : { ...turn, sampling: { ...turn.sampling, seed: plus(seed, step) } };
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
