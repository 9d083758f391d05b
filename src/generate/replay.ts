import type { Recording } from "../origin/memory-origin.ts";
import { memoryPool } from "../origin/memory-origin.ts";
import type { Profile } from "../profile/profile.ts";
import { fixedProfile } from "../profile/profile.ts";
import { clientLeft } from "../turn/error.ts";
import type { TurnStream } from "../turn/events.ts";
import type { RescuePolicy } from "../turn/repairs.ts";
import type { Turn } from "../turn/turn.ts";
import { generate } from "./index.ts";

/** Nothing is waited for, so these only have to be there. */
const TIMEOUTS = { firstEventMs: 10_000, stallMs: 10_000 };

/**
 * Runs a recorded reply through the real pipeline, up to where that would ask again. The follow-up is then announced,
 * with its prompt, and the turn ends with neither a `finish` nor an error.
 */
export function replay(turn: Turn, recording: Recording, profile: Profile, rescues: RescuePolicy): TurnStream {
  return async (sink) => {
    const stopper = new AbortController();
    const options = {
      pool: memoryPool(recording),
      profiles: fixedProfile(profile),
      rescues,
      timeouts: TIMEOUTS,
      signal: stopper.signal,
      waitUntil: () => {},
    };
    let generations = 0;
    try {
      await generate(
        { ...turn, model: recording.model },
        options,
      )((batch) => {
        generations += batch.filter(({ type }) => type === "generation").length;
        if (generations > 1) stopper.abort(clientLeft());
        return sink(batch);
      });
    } catch (thrown) {
      if (!stopper.signal.aborted) throw thrown;
    }
  };
}
