import type { Ask, ReadChunks } from "../dialects/dialect.ts";
import { Generation } from "../origin/generation.ts";
import type { Member } from "../origin/member.ts";
import type { Timeouts } from "../origin/origin.ts";
import { TurnError } from "../turn/error.ts";
import type { Draft, Interruption, Watch } from "./draft.ts";
import type { Outbox } from "./outbox.ts";

export interface AttemptSetup {
  member: Member;
  ask: Ask;
  watch: Watch;
  timeouts: Timeouts;
  signal: AbortSignal;
}

/** How one request to one origin went. */
export interface Attempt {
  member: Member;
  hasGrammar: boolean;
  usage: Generation["usage"];
  /** `paused` means that only the proxy's own guess at the room left was reached. */
  ending: "stop" | "length" | "paused" | Interruption | TurnError;
}

/** Runs one generation into the draft, sending what can go out after each read. A failure is an ending like any other. */
export async function attempt(setup: AttemptSetup, draft: Draft, outbox: Outbox): Promise<Attempt> {
  const { member, ask, watch, timeouts, signal } = setup;
  const generation = new Generation(ask);
  const result = { member, hasGrammar: ask.hasGrammar, usage: generation.usage };
  member.counts.generations++;
  draft.begin();
  await outbox.send();
  let read: ReadChunks | undefined;
  try {
    for await (const chunks of generation.read(member.client, timeouts, signal)) {
      outbox.start();
      read ??= ask.openReader();
      const interruption = draft.take(await read(chunks), watch);
      if (interruption) return { ...result, ending: interruption };
      await outbox.send();
    }
    member.markWell();
  } catch (thrown) {
    signal.throwIfAborted();
    if (!(thrown instanceof TurnError)) throw thrown;
    // A stream that breaks after the turn is whole has lost nothing.
    return { ...result, ending: draft.isWhole ? "stop" : thrown };
  }
  return {
    ...result,
    ending: draft.hasEnded || generation.finish === "content_filter" ? "stop" : (generation.finish ?? "stop"),
  };
}
