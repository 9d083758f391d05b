import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { emptyFolder, startServe } from "../cli/command.ts";
import { chat } from "../support/chat.ts";
import { forThisTest, GPT_OSS, KEY, QWEN, startEdge, startOrigin } from "../support/edge.ts";
import { answer, think } from "../support/harmony.ts";

const SLOWLY = { timeout: 60_000 };
const WITH_KEY = { headers: { "x-api-key": KEY } };
const OPERATOR_KEYS = "operator-key";
const AS_OPERATOR = { headers: { "x-api-key": OPERATOR_KEYS } };

async function startServed(args = [], env = {}) {
  const origin = await forThisTest(startOrigin({ models: [{ id: GPT_OSS }, { id: QWEN }] }));
  const API_KEYS = JSON.stringify({ ci: KEY });
  return { origin, server: await startServe(["--origin", origin.url, ...args], { env: { API_KEYS, ...env } }) };
}

test.runIf(process.platform === "linux")(
  "a client that leaves a whole reply stops its origin, and no other's",
  async () => {
    const { origin, server } = await startServed();
    let release;
    origin.play({
      text: answer("One two."),
      hold: { after: "One", until: new Promise((resolve) => (release = resolve)) },
    });
    const leaving = new AbortController();
    const left = chat(server, {}, { ...WITH_KEY, signal: leaving.signal }).catch(() => {});
    await expect.poll(() => origin.asks.length, SLOWLY).toBe(1);
    const staying = chat(server, {}, WITH_KEY);
    await expect.poll(() => origin.asks.length, SLOWLY).toBe(2);
    leaving.abort();
    await left;

    await expect.poll(() => origin.asks.map(({ state }) => state), SLOWLY).toEqual(["dropped", "open"]);
    release();
    expect((await staying).content).toBe("One two.");
    await expect.poll(() => server.lines().map(({ outcome }) => outcome), SLOWLY).toEqual(["client_left", "stop"]);
  },
);

test.each([
  ["both kinds of key", { OPERATOR_KEYS }, { "/metrics": [401, 403, 200], "/origins": [401, 200, 200] }],
  ["only clients' keys", {}, { "/metrics": [401, 403, 401], "/origins": [401, 200, 401] }],
  ["only an operator's", { API_KEYS: "", OPERATOR_KEYS }, { "/metrics": [403, 403, 200], "/origins": [200, 200, 200] }],
  ["no keys at all", { API_KEYS: "" }, { "/metrics": [200, 200, 200], "/origins": [200, 200, 200] }],
])("with %s, what a stranger, a client and an operator may read", async (_, env, expected) => {
  const { server } = await startServed([], env);
  for (const [path, statuses] of Object.entries(expected)) {
    const responses = await Promise.all([{}, WITH_KEY, AS_OPERATOR].map((init) => fetch(server.url + path, init)));
    expect({ [path]: responses.map(({ status }) => status) }).toEqual({ [path]: statuses });
  }
});

test("/metrics counts what the log says, and has no label that a client chose", async () => {
  const { origin, server } = await startServed([], { OPERATOR_KEYS, MODELS: JSON.stringify({ "*": GPT_OSS }) });
  origin.play({ text: think("Hm.") }, { text: "Hi." });
  const { usage } = await chat(server, { model: "CHOSEN" }, WITH_KEY);
  await fetch(`${server.url}/v1/CHOSEN`, WITH_KEY);

  const scrape = async () => (await fetch(`${server.url}/metrics`, AS_OPERATOR)).text();
  await expect
    .poll(scrape, SLOWLY)
    .toContain('other_requests_total{key="ci",model="",origin="",outcome="not_found"} 1');
  const who = `key="ci",model="${GPT_OSS}",origin="origin-1"`;
  const text = await scrape();
  expect(text.split("\n")).toEqual(
    expect.arrayContaining([
      `harmony_edge_turns_total{${who},mode="mended",outcome="stop"} 1`,
      `harmony_edge_tokens_total{${who},kind="output"} ${usage.completion_tokens}`,
      `harmony_edge_rescues_total{${who},rescue="empty_turn"} 1`,
      `harmony_edge_generations_total{${who}} 2`,
      `harmony_edge_time_to_first_token_seconds_count{model="${GPT_OSS}",origin="origin-1",mode="mended"} 1`,
      `harmony_edge_turn_duration_seconds_count{model="${GPT_OSS}",origin="origin-1",mode="mended"} 1`,
      'harmony_edge_origin_up{origin="origin-1"} 1',
      "harmony_edge_open_requests 0",
    ]),
  );
  expect(text).not.toMatch(/chosen/i);
});

test("records that Miniflare kept open, and deleted text leaves every file", async () => {
  const dataDirectory = emptyFolder();
  const before = await startEdge({ dataDirectory });
  before.origin.play({ content: "Yes." });
  const { id: oldId } = await (await before.post("/v1/responses", { model: QWEN, input: "Old." })).json();
  await before.close();

  const { origin, server } = await startServed(["--data-dir", dataDirectory]);
  const at = (id, method) => fetch(`${server.url}/v1/responses/${id}`, { method, ...WITH_KEY });
  expect((await at(oldId)).status).toBe(200);

  // Rows of mixed sizes, deleted from among others, make SQLite move rows between pages. The last fills two rows.
  origin.play({ content: "Yes." });
  const ids = [];
  for (let n = 0; n < 24; n++) {
    const input = `${n % 4 ? "ERASED" : "REMAINS"}-${n} `.repeat(n === 23 ? 110_000 : 1 + ((n * 37) % 11) ** 2);
    ids.push((await (await server.post("/v1/responses", { model: QWEN, input }, WITH_KEY)).json()).id);
  }
  for (const [n, id] of ids.entries()) if (n % 4) expect((await at(id, "DELETE")).status).toBe(200);

  const wordsOnDisk = () => {
    const folder = join(dataDirectory, "-Memory");
    const bytes = readdirSync(folder).map((name) => readFileSync(join(folder, name), "latin1"));
    return [...new Set(bytes.join().match(/ERASED|REMAINS/g))];
  };
  // Reads keep the object from being evicted, which would close its database anyway.
  await expect.poll(() => at(ids[0]).then(({ status }) => [status, wordsOnDisk()]), SLOWLY).toEqual([200, ["REMAINS"]]);
  expect((await server.stop()).stdout).not.toMatch(/storage_failure|abort/);
});
