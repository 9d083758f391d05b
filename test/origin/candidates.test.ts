import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { OriginClient } from "../../src/origin/client.ts";
import { Pool } from "../../src/origin/pool.ts";

const { signal } = new AbortController();
const waits = [];
beforeAll(() => vi.stubGlobal("scheduler", { wait: async (ms) => void waits.push(ms) }));
afterAll(() => vi.unstubAllGlobals());

/** Origins of these weights. A test changes what each lists, and sets `reply` to what its POSTs get. */
async function poolOf(...weights) {
  const servers = weights.map(() => ({ models: ["m"], isDown: false, reply: undefined }));
  const clients = servers.map((server, index) => {
    const fetch = async (url) => {
      if (server.isDown) throw new Error("Network connection lost.");
      return url.endsWith("/v1/models") ? Response.json({ data: server.models.map((id) => ({ id })) }) : server.reply();
    };
    return new OriginClient({ name: String(index), url: `o${index}`, headers: {}, weight: weights[index] }, fetch);
  });
  const pool = new Pool(clients, new Map());
  await Promise.all(pool.members.map((member) => member.refresh()));
  const candidatesFor = (key, isNamed) => pool.candidatesFor({ id: "m" }, { key, isNamed });
  const homeOf = (key) => Number(candidatesFor(key).best().client.name);

  /** Asks as a turn does. Gives the origins that were asked, and the last failure if none served. */
  async function ask(key = "k") {
    const candidates = candidatesFor(key);
    const asked = [];
    for (;;) {
      const member = candidates.best();
      asked.push(Number(member.client.name));
      const failure = await member.client.post("/p", {}, signal).then(
        () => undefined,
        (error) => error,
      );
      if (!failure || (await candidates.failed(member, failure, false, signal)) === "none") return { asked, failure };
    }
  }
  const skipped = () => pool.members.map(({ isSkipped }) => isSkipped);
  return { pool, servers, candidatesFor, homeOf, ask, skipped };
}

const status = (code, headers) => () => Response.json({}, { status: code, headers });
const inTurn =
  (...replies) =>
  () =>
    (replies.length > 1 ? replies.shift() : replies[0])();
const dropped = () => Promise.reject(new Error("Network connection lost."));
const keys = (count) => Array.from({ length: count }, (_, n) => `key ${n}`);
const countsOf = (homes) => [0, 1].map((origin) => homes.filter((home) => home === origin).length);

test("an origin that fails where another serves is skipped", async () => {
  const { servers, homeOf, ask, skipped } = await poolOf(1, 1);
  const home = homeOf("k");
  servers[home].reply = status(500);
  servers[1 - home].reply = status(200);
  expect((await ask()).asked).toEqual([home, 1 - home]);
  expect(skipped()).toEqual([home === 0, home === 1]);
});

test("a request that every origin fails on moves nobody, but an origin that is down stays skipped", async () => {
  const { servers, homeOf, ask, skipped } = await poolOf(1, 1, 1);
  const homes = keys(30).map(homeOf);
  for (const server of servers) server.reply = status(500);
  expect((await ask()).asked).toHaveLength(3);
  expect(keys(30).map(homeOf)).toEqual(homes);
  servers[2].isDown = true;
  await ask();
  expect(skipped()).toEqual([false, false, true]);
});

test.each([502, 503])("the only origin is asked once more after a %i, after a wait", async (code) => {
  const { servers, ask } = await poolOf(1);
  waits.length = 0;
  servers[0].reply = inTurn(status(code), status(200));
  expect(await ask()).toEqual({ asked: [0, 0] });
  expect(waits).toEqual([250]);
  servers[0].reply = status(code);
  expect(await ask()).toMatchObject({ asked: [0, 0], failure: { originStatus: code } });
});

test("a passing 502 does not cost an origin its list either", async () => {
  const reply = inTurn(status(502), () => Response.json({ data: [{ id: "m" }] }));
  const pool = new Pool([new OriginClient({ name: "o", url: "", headers: {} }, async () => reply())], new Map());
  expect((await pool.resolve("m", () => {})).id).toBe("m");
});

test.each([429, 503])("a %i that asks for a long wait is passed on at once, with that wait", async (code) => {
  const { servers, ask } = await poolOf(1);
  servers[0].reply = status(code, { "retry-after": "7" });
  expect(await ask()).toMatchObject({ asked: [0], failure: { retryAfter: "7" } });
});

test("a connection that was closed as it was used costs an origin neither the turn nor a mark", async () => {
  const { servers, homeOf, ask, skipped } = await poolOf(1, 1);
  const home = homeOf("k");
  servers[home].reply = inTurn(dropped, status(200));
  expect(await ask()).toEqual({ asked: [home, home] });
  expect(skipped()).toEqual([false, false]);
});

test("a 404 refreshes the list, and a model that nobody lists then is not found", async () => {
  const { pool, servers, homeOf, ask, skipped } = await poolOf(1, 1);
  const home = homeOf("k");
  Object.assign(servers[home], { models: ["new"], reply: status(404) });
  servers[1 - home].reply = status(200);
  expect(await ask()).toEqual({ asked: [home, 1 - home] });
  expect(skipped()).toEqual([false, false]);
  expect(pool.members[home].models).toMatchObject([{ id: "new" }]);
  Object.assign(servers[1 - home], servers[home]);
  await expect(ask()).rejects.toMatchObject({ code: "model_not_found" });
});

test("conversations are shared out by weight", async () => {
  const [heavy] = countsOf(keys(2000).map((await poolOf(3, 1)).homeOf));
  expect(heavy / 2000).toBeCloseTo(0.75, 1);
});

test.each([
  ["requests that open alike", 20, false, 12],
  ["requests under a client's own key", 20, true, 20],
  ["many requests under a client's own key", 200, true, 116],
])("of %s at once (%i), one origin takes a bounded share", async (_, count, isNamed, most) => {
  const { pool, candidatesFor, homeOf } = await poolOf(1, 1);
  const home = homeOf("k");
  const open = keys(count).map(() => candidatesFor("k", isNamed));
  const releases = open.map((candidates) => candidates.occupy());
  const homes = open.map((candidates) => Number(candidates.best().client.name));
  expect(countsOf(homes)[home]).toBe(most);
  // A follow-up stays with the cache of its turn.
  expect(open.map((candidates) => Number(candidates.best().client.name))).toEqual(homes);
  for (const release of releases) release();
  expect(pool.members.map(({ openRequests }) => openRequests.size)).toEqual([0, 0]);
});

test("a pool is ready while any origin lists a model", async () => {
  const { pool, servers } = await poolOf(1, 1);
  const isReadyLater = () => {
    for (const member of pool.members) member.askedAt -= 6000;
    return pool.isReady(() => {});
  };
  servers[0].isDown = true;
  expect(await isReadyLater()).toBe(true);
  servers[1].isDown = true;
  expect(await isReadyLater()).toBe(false);
  servers[0].isDown = false;
  expect(await isReadyLater()).toBe(true);
});
