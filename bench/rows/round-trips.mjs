import { once } from "node:events";
import { createServer, request } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { against, printTable } from "../report.mjs";
import { firstShownAt, generate, perform } from "../stage.mjs";
import { PATHS, VLLM } from "../start-arms.mjs";
import { startOrigin } from "../start-origin.mjs";
import { startServe } from "../start-serve.mjs";
import { answerOf, historyOf, toolsOf } from "../workload.mjs";

const ROUND_TRIP_MS = 50;
/** Past calls are what a proxy is most likely to need a model's template for. */
const SCENE = { history: historyOf(1), tools: toolsOf(2), reply: answerOf(6) };
/** What no name points to, and so is taken for a generic model until its template has been seen. */
const UNKNOWN = "house-model";

/** The round trips that a proxy adds before the first token: for a new isolate's first request, and for its next. */
export async function roundTrips({ dist }) {
  const [chat] = PATHS;
  const models = [...new Set(PATHS.map(({ model }) => model)), UNKNOWN];
  const origin = await startOrigin(generate, 0, { ...VLLM, models });
  const link = await startSlowLink(origin.url);
  const rows = [];
  for (const path of [...PATHS, { ...chat, name: "Chat, a model of no known name", model: UNKNOWN }]) {
    const arm = { ...path, ...(await startServe(dist, { ORIGINS: link.url })) };
    const cold = await measure(arm, link);
    const warm = await measure(arm, link);
    await arm.close();
    rows.push([arm.name, against(1, cold.added, "", 0), cold.ms, cold.paths, against(0, warm.added, "", 0), warm.ms]);
  }
  await Promise.all([link.close(), origin.close()]);
  const head = ["", "new isolate", "ms", "its other requests", "warm", "ms"];
  printTable(`Round trips added before the first token, and the time to it, ${ROUND_TRIP_MS} ms away`, head, rows);
}

/** Requests that overlap share a round trip. So this counts the longest chain in which each began after the last's answer. */
async function measure(arm, link) {
  const take = await perform(arm, SCENE);
  const shownAt = firstShownAt(take);
  // What runs beside the request must not be counted towards the next one.
  await sleep(3 * ROUND_TRIP_MS);
  const trips = link.trips.splice(0);
  const chainBy = (time) =>
    Math.max(0, ...trips.filter(({ answeredAt }) => answeredAt < time).map(({ sentAt }) => 1 + chainBy(sentAt)));
  const paths = trips.map(({ path }) => path).filter((path) => !path.endsWith("/completions"));
  return { added: chainBy(shownAt) - 1, ms: Math.round(shownAt - take.askedAt), paths: paths.join(" ") };
}

/** Passes each request on to an origin after a round trip's time, and notes it in `trips`. */
async function startSlowLink(originUrl) {
  const trips = [];
  const server = createServer(async (incoming, outgoing) => {
    const { url: path, method, headers } = incoming;
    const trip = { path, sentAt: performance.now(), answeredAt: Number.POSITIVE_INFINITY };
    trips.push(trip);
    await sleep(ROUND_TRIP_MS);
    const [answer] = await once(incoming.pipe(request(originUrl + path, { method, headers })), "response");
    trip.answeredAt = performance.now();
    answer.pipe(outgoing.writeHead(answer.statusCode, answer.headers));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { url: `http://127.0.0.1:${server.address().port}`, trips, close: () => server.close().closeAllConnections() };
}
