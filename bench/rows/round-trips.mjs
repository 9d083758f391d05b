import { once } from "node:events";
import { createServer, request } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { APIS } from "../apis.mjs";
import { against, printTable } from "../report.mjs";
import { firstShownAt, generate, perform } from "../stage.mjs";
import { PATHS, VLLM } from "../start-arms.mjs";
import { GPT_OSS, QWEN, startOrigin } from "../start-origin.mjs";
import { startServe } from "../start-serve.mjs";
import { answerOf, historyOf, toolsOf } from "../workload.mjs";

const ROUND_TRIP_MS = 50;
/** Past calls are what a proxy is most likely to need a model's template for. */
const SCENE = { history: historyOf(1), tools: toolsOf(2), reply: answerOf(6) };
const UNKNOWN = "house-model";
const OTHER_PATHS = [
  { name: "Chat, Qwen3 set to the raw route", model: QWEN, entry: { route: "raw" }, renderings: 1 },
  { name: "Chat, a model whose name shows no family", model: UNKNOWN },
].map((path) => ({ ...path, api: APIS.chat }));

/** The round trips that a proxy adds before the first token: for a new isolate's first request, and for its next. */
export async function roundTrips({ dist }) {
  // With no routes of the benchmark's, `/tokenize` gives ids that the origin can read back.
  const origin = await startOrigin(generate, 0, { ...VLLM, models: [GPT_OSS, QWEN, UNKNOWN], routes: {} });
  const link = await startSlowLink(origin.url);
  const rows = [];
  for (const { entry = {}, renderings = 0, ...path } of [...PATHS, ...OTHER_PATHS]) {
    const settings = { ORIGINS: link.url, MODELS: JSON.stringify({ [path.model]: entry }) };
    const arm = { ...path, ...(await startServe(dist, settings)) };
    const cold = await measure(arm, link);
    const warm = await measure(arm, link);
    await arm.close();
    const added = (limit, figures) => [against(limit + renderings, figures.added, "", 0), figures.ms];
    rows.push([arm.name, ...added(1, cold), cold.paths, ...added(0, warm)]);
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
  return { added: chainBy(shownAt) - 1, ms: Math.round(shownAt - take.askedAt), paths: otherRequests(trips) };
}

/** Counts the requests to each path, but for the turn's own generation, which comes after the proxy's samples. */
function otherRequests(trips) {
  const own = trips.findLast(({ path }) => path.endsWith("/completions"));
  const paths = trips.filter((trip) => trip !== own).map(({ path }) => path);
  return [...new Set(paths)].map((path) => `${paths.filter((each) => each === path).length} ${path}`).join(", ");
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
