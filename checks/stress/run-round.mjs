import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { playClient } from "./play-client.mjs";

const ARRIVAL_GAP_MS = 1;
/** Counted from when every steady turn has reached an origin. */
const CRASH_AFTER_MS = 1500;
const CRASH_FOR_MS = 1500;
/** Clients leave after the crash, which would otherwise close the very requests that the proxy must close. */
const LEAVE_AFTER_MS = 1000;
/** A client that leaves during a held call is noticed at a heartbeat, of which there is one every 5 s. */
const WAIT_MS = 12_000;

/** Plays a round's turns all at once, crashes an origin under them, and says how they ended and what was breached. */
export async function runRound(url, origins, turns) {
  let open = 0;
  let concurrent = 0;
  const crash = crashUnder(turns, origins);
  const leaving = new AbortController();
  setMaxListeners(0, leaving.signal);
  crash.then(() => sleep(LEAVE_AFTER_MS)).then(() => leaving.abort());
  const play = async (turn, at) => {
    await (turn.isLate ? crash : sleep(at * ARRIVAL_GAP_MS));
    concurrent = Math.max(concurrent, ++open);
    const result = await playClient(url, turn, leaving.signal);
    open--;
    return { turn, ...result };
  };
  const results = await Promise.all(turns.map(play));
  const cut = await crash;

  await waitFor(() => origins.running.size === 0);
  const forgotten = [...origins.running].map(({ turn }) => ({ turn, breach: "its origin request was left running" }));
  origins.running.clear();

  const ended = (ending) => results.filter((result) => result.ending === ending);
  return {
    counts: {
      concurrent,
      exact: ended("exact").length,
      resumed: ended("exact").filter(({ turn }) => turn.generations > 1).length,
      errors: ended("error").length,
      left: ended("left").length,
      cut,
    },
    breaches: [...results.filter(({ breach }) => breach), ...forgotten].map(
      ({ turn, breach }) => `${turn.question} (${turn.role}; ${turn.api}; ${turn.model}): ${breach}.`,
    ),
  };
}

async function crashUnder(turns, origins) {
  await waitFor(() => turns.every(({ role, generations }) => role !== "steady" || generations));
  await sleep(CRASH_AFTER_MS);
  return origins.crash(CRASH_FOR_MS);
}

async function waitFor(isSo) {
  const deadline = Date.now() + WAIT_MS;
  while (!isSo() && Date.now() < deadline) await sleep(100);
}
