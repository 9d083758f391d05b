import type { Chunk } from "../origin/event-reader.ts";
import type { PoolMember } from "../origin/member.ts";
import type { Timeouts } from "../origin/origin.ts";
import type { PreparedRequest, ReadDeltas } from "../routes/route.ts";
import { TurnError } from "../turn/error.ts";
import type { AnswerLogprobs } from "./answer-logprobs.ts";
import type { Ending, Interruption } from "./decide.ts";
import type { Draft, Watch } from "./draft.ts";
import type { Outbox } from "./outbox.ts";

export interface Attempt {
  member: PoolMember;
  request: PreparedRequest;
  watch: Watch;
  timeouts: Timeouts;
  signal: AbortSignal;
  draft: Draft;
  outbox: Outbox;
  logprobs: AnswerLogprobs | undefined;
  /** Asked after each read: stops the call that is being written, if it is not worth waiting for. */
  stopFaultyCall(): boolean;
}

/** Runs one generation into the draft, sending what can go out after each read. A failure is given, not thrown. */
export async function runAttempt(attempt: Attempt): Promise<Ending | TurnError> {
  const { member, request, watch, timeouts, signal, draft, outbox, logprobs } = attempt;
  const { generation } = request;
  member.counts.generations++;
  const isHeld = (): boolean => draft.open?.kind === "call" && !outbox.isInCall;
  let read: ReadDeltas | undefined;
  try {
    for await (const chunks of generation.read(member.client, timeouts, signal, isHeld)) {
      outbox.start();
      read ??= request.openReader();
      const cause = logprobs
        ? await takeWithLogprobs(chunks, read, logprobs, attempt)
        : draft.take(await read(chunks), watch);
      if (cause) return { type: "interrupted", cause };
      if (!generation.finish && attempt.stopFaultyCall()) return { type: "interrupted", cause: "invalid_arguments" };
      await outbox.send();
    }
    member.markWell();
  } catch (thrown) {
    signal.throwIfAborted();
    if (!(thrown instanceof TurnError)) throw thrown;
    // A stream that breaks after the turn is whole has lost nothing.
    return draft.isWhole ? { type: "stop" } : thrown;
  }
  const finish = generation.finish ?? "stop";
  if (finish === "stop" && request.isPartial && draft.open?.kind === "call") return { type: "paused" };
  return { type: draft.hasEnded && finish !== "content_filter" ? "stop" : finish };
}

/** Events are read one at a time here, which shows whether a token belongs to the reasoning or to the answer. */
async function takeWithLogprobs(
  chunks: Chunk[],
  read: ReadDeltas,
  logprobs: AnswerLogprobs,
  { draft, watch }: Attempt,
): Promise<Interruption | undefined> {
  for (const chunk of chunks) {
    const pieces = await read([chunk]);
    logprobs.add(chunk.logprobs, pieces);
    const cause = draft.take(pieces, watch);
    if (cause) return cause;
  }
  return undefined;
}
