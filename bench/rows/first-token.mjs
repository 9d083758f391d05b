import { printTable } from "../report.mjs";
import { interleave, median } from "../rounds.mjs";
import { firstShownAt, repeat } from "../stage.mjs";
import { answerOf } from "../workload.mjs";

const REQUESTS_PER_ROUND = 20;
/** The origin writes it all at once, so no token waits for another. */
const SCENE = { reply: answerOf(6) };

/** The time that a proxy's own work adds before the first token of a small request. */
export async function firstToken({ direct, passthrough, router, ours }, rounds) {
  const arms = [passthrough, router, ...ours];
  const measure = async (arm) => ({ ms: median((await repeat(REQUESTS_PER_ROUND, arm, SCENE)).map(msToFirstToken)) });
  const figures = await interleave([direct, ...arms], rounds, measure);
  const floor = figures.get(direct).ms;
  printTable(
    `Time to the first token, beyond the ${floor.toFixed(2)} ms that it takes with no proxy`,
    ["", "added, ms"],
    arms.map((arm) => [arm.name, (figures.get(arm).ms - floor).toFixed(2)]),
  );
}

/** The way there and the way back. The origin's own time, from the request to its write, is left out. */
function msToFirstToken(take) {
  return take.asks[0].receivedAt - take.askedAt + (firstShownAt(take) - take.lastWriteAt);
}
