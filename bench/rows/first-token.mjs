import { against, printTable } from "../report.mjs";
import { interleave, median } from "../rounds.mjs";
import { checked, repeat } from "../stage.mjs";
import { answerOf } from "../workload.mjs";

const MAX_OF_PASSTHROUGH = 2;
const REQUESTS_PER_ROUND = 20;
/** Paced, because gpt-oss's first visible token is its fourth, and gathering must not be what holds it up. */
const SCENE = { reply: answerOf(6), rate: 200 };

/** The time that a proxy adds before the first token of a small request. */
export async function firstToken({ direct, passthrough, portkey, gatherOnly, ours }, rounds) {
  const arms = [direct, passthrough, portkey, gatherOnly, ...ours];
  const figures = await interleave(arms, rounds, measure);

  const added = (arm) => figures.get(arm).ms - figures.get(direct).ms;
  const isPeer = (arm) => arm === passthrough || arm === portkey;
  const verdict = (arm) => (isPeer(arm) ? "" : against(MAX_OF_PASSTHROUGH, added(arm) / added(passthrough)));
  printTable(
    `Time to the first token, beyond the ${figures.get(direct).ms.toFixed(2)} ms that it takes with no proxy`,
    ["", "added, ms", `of passthrough (≤ ${MAX_OF_PASSTHROUGH}×)`],
    arms.slice(1).map((arm) => [arm.name, added(arm).toFixed(2), verdict(arm)]),
  );
}

/** Each arm's requests come in a row. Taken in turn, the arms that share the proxy's process would keep it warm for each other. */
async function measure(arm) {
  const takes = await repeat(REQUESTS_PER_ROUND, arm, SCENE);
  return { ms: median(takes.map(msToFirstToken)) };
}

/** The way there and the way back. The origin's own time, from the request to its first token, is left out. */
function msToFirstToken(take) {
  const first = checked(take).progress.find(({ shown }) => shown > 0);
  return take.asks[0].receivedAt - take.askedAt + (first.at - take.sent[0].at);
}
