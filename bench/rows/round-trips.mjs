import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { createServer, request } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { importSource } from "../../scripts/import-source.mjs";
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
const NO_PARSERS = "Qwen/Qwen3-no-parsers";
const OTHER_PATHS = [
  { name: "Chat, Qwen3 set to the raw route", model: QWEN, entry: { route: "raw" }, renderings: 1 },
  { name: "Chat, Qwen3 with no parser flags", model: NO_PARSERS },
  { name: "Chat, a model whose name shows no family", model: UNKNOWN },
].map((path) => ({ ...path, api: APIS.chat }));

const { NO_PARSER, template } = await importSource("test/support/template-model.ts");

/** The first token of a model that thinks, behind both parsers or neither. */
function sample({ body: { model, tools, tool_choice } }) {
  if (model !== NO_PARSERS) return { reasoning: "The" };
  const refusal = { status: 400, body: { error: { message: NO_PARSER } } };
  return tools && tool_choice !== "none" ? refusal : { content: "<think>", split: (text) => [text] };
}

/** The round trips that a proxy adds before the first token: with nothing stored, warm, and after a restart. */
export async function roundTrips({ dist }) {
  // With no routes or counts of the benchmark's, `/tokenize` gives ids that the origin can read back.
  const models = [GPT_OSS, QWEN, { id: NO_PARSERS, template }, UNKNOWN];
  const origin = await startOrigin(generate, 0, { ...VLLM, models, routes: {}, countTokens: undefined, sample });
  const link = await startSlowLink(origin.url);
  const rows = [];
  for (const { entry = {}, renderings = 0, ...path } of [...PATHS, ...OTHER_PATHS]) {
    const folder = await mkdtemp(join(tmpdir(), "harmony-edge-bench-"));
    const settings = { ORIGINS: link.url, MODELS: JSON.stringify({ [path.model]: entry }) };
    const start = async () => ({ ...path, ...(await startServe(dist, settings, ["--data-dir", folder])) });
    const first = await start();
    const [cold, warm] = [await measure(first, link), await measure(first, link)];
    await first.close();
    const second = await start();
    const stored = await measure(second, link);
    await second.close();
    await rm(folder, { recursive: true });
    const added = (limit, figures) => [against(limit + renderings, figures.added, "", 0), figures.ms];
    rows.push([path.name, ...added(0, warm), ...added(1, stored), cold.added, cold.ms, cold.paths]);
  }
  await Promise.all([link.close(), origin.close()]);
  const head = ["", "warm", "ms", "new isolate", "ms", "with nothing stored", "ms", "its other requests"];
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
