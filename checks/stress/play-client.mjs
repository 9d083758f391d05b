import { setTimeout as sleep } from "node:timers/promises";
import { APIS } from "../../bench/apis.mjs";
import { flawIn, post, readTurn } from "../../bench/client.mjs";

const TIME_LIMIT_MS = 90_000;

/**
 * Plays one turn's client, which goes at the `leaving` signal if it is one that leaves.
 * Gives `{ ending }`, which is `exact`, `error` or `left`, or else `{ breach }`.
 */
export async function playClient(url, turn, leaving) {
  const api = APIS[turn.api];
  const signal = turn.leaves ? leaving : AbortSignal.timeout(TIME_LIMIT_MS);
  const chunks = [];
  try {
    const response = await post(url + api.path, JSON.stringify(api.body({ ...turn, history: [] })), { signal });
    if (turn.stopMs) await sleep(turn.stopMs);
    for await (const text of response) {
      chunks.push({ text });
      if (turn.pauseMs) await sleep(turn.pauseMs);
    }
    if (response.statusCode === 200) return judge(turn, readTurn(api, chunks));
    const { error } = JSON.parse(chunks.map(({ text }) => text).join(""));
    return judge(turn, { ...readTurn(api, []), error });
  } catch (error) {
    if (!signal.aborted) return { breach: `its reply could not be read: ${error.message}` };
    if (!turn.leaves) return { breach: `it had not ended after ${TIME_LIMIT_MS / 1000} s` };
    return judgePart(turn, readTurn(api, chunks), "left");
  }
}

function judge(turn, seen) {
  const isClearError = /origin/i.test(seen.error?.message ?? "") && !seen.isFinished;
  if (isClearError && turn.mayFail) return judgePart(turn, seen, "error");
  const breach = flawIn(seen, turn.reply);
  return breach ? { breach } : { ending: "exact" };
}

/** What came of a turn that was cut short must still be the model's own text, with no half of a call. */
function judgePart({ reply }, seen, ending) {
  const part = ["reasoning", "text"].find((name) => !reply[name].join("").startsWith(seen[name]));
  if (part) return { breach: `the ${part} that came is not the start of the model's` };
  return seen.tool ? { breach: "a call came from a turn that did not finish" } : { ending };
}
