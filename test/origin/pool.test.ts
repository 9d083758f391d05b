import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test, vi } from "vitest";
import { chat } from "../support/chat.ts";
import { forThisTest, GPT_OSS, KEY, QWEN, startEdge, startOrigin, startProxy } from "../support/edge.ts";
import { answer, call, WEATHER } from "../support/harmony.ts";
import { startRawServer } from "../support/raw-server.ts";

const model = (id, root) => ({ id, root, max_model_len: 9000 });
const say = (content) => ({ messages: [{ role: "user", content }] });

async function modelsAt(proxy) {
  return (await (await proxy.request("/v1/models")).json()).data.map(({ id }) => id);
}

/** Origins that each answer with their own number, behind one proxy that has heard from them all. */
async function startPool(count, settings) {
  const origins = await Promise.all(Array.from({ length: count }, () => forThisTest(startOrigin())));
  for (const [index, origin] of origins.entries()) origin.play({ text: answer(String(index)) });
  const proxy = await forThisTest(startProxy({ ORIGINS: origins.map(({ url }) => url).join(), ...settings }));
  await proxy.request("/origins");
  const homeOf = async (request) => Number((await chat(proxy, request)).content);
  return { origins, proxy, homeOf };
}

test("a conversation stays on one origin, and when an origin goes only its conversations move", async () => {
  const { origins, homeOf } = await startPool(3);
  const topics = Array.from({ length: 45 }, (_, n) => say(`Topic ${n}`));
  const homes = await Promise.all(topics.map(homeOf));
  expect(new Set(homes).size).toBe(3);
  const later = [
    { role: "assistant", content: "Yes." },
    { role: "user", content: "More." },
  ];
  expect(await Promise.all(topics.map(({ messages }) => homeOf({ messages: [...messages, ...later] })))).toEqual(homes);

  await origins[0].close();
  const after = await Promise.all(topics.map(homeOf));
  expect(after.filter((_, index) => homes[index] !== 0)).toEqual(homes.filter((home) => home !== 0));
  expect(new Set(after)).toEqual(new Set([1, 2]));
});

test("prompt_cache_key decides the origin, whatever the messages", async () => {
  const { homeOf } = await startPool(3);
  const homes = await Promise.all(
    Array.from({ length: 20 }, (_, n) => homeOf({ ...say(`Topic ${n}`), prompt_cache_key: "k" })),
  );
  expect(new Set(homes).size).toBe(1);
});

test("twenty few-shot requests that run at once are shared between two origins", async () => {
  const { origins, homeOf } = await startPool(2);
  let allCame;
  const until = new Promise((resolve) => {
    allCame = resolve;
  });
  for (const [index, origin] of origins.entries()) {
    origin.play(async () => {
      if (origins[0].asks.length + origins[1].asks.length === 20) allCame();
      await until;
      return { text: answer(String(index)) };
    });
  }
  const shots = [...say("Happy?").messages, { role: "assistant", content: "Yes." }];
  await Promise.all(Array.from({ length: 20 }, (_, n) => homeOf({ messages: [...shots, ...say(`${n}?`).messages] })));
  expect(origins.map(({ asks }) => asks.length).sort((a, b) => a - b)).toEqual([8, 12]);
});

describe("an origin that fails", () => {
  test.each([
    ["429", { status: 429 }],
    ["500", { status: 500 }],
    ["503", { status: 503 }],
    ["401", { status: 401 }],
    ["silence", { text: "x", fault: { after: 0, kind: "stall" } }],
    ["an error event", { text: "x", fault: { after: 0, kind: "error" } }],
  ])("with %s is replaced, then skipped", async (_, play) => {
    const { origins, proxy, homeOf } = await startPool(2, { FIRST_EVENT_TIMEOUT_SECONDS: "2" });
    const home = await homeOf();
    origins[home].play(play);
    expect(await chat(proxy, { stream: true })).toMatchObject({ content: String(1 - home), repairs: ["failover"] });
    if (play.status === 429) return;
    expect(await chat(proxy)).toMatchObject({ content: String(1 - home), repairs: [] });
    const { origins: states } = await (await proxy.request("/origins")).json();
    expect(states[home]).toMatchObject({
      name: `origin-${home + 1}`,
      state: "skipped",
      failures: 1,
      models: [GPT_OSS, QWEN],
    });
    expect(states[1 - home]).toMatchObject({ state: "up", failures: 0, generations: 2 });
  });

  test("with a real 400 is neither replaced nor marked", async () => {
    const { origins, proxy, homeOf } = await startPool(2);
    const home = await homeOf();
    origins[home].play({ status: 400, body: { error: { message: "min_p is wrong" } } }, { text: answer(String(home)) });
    expect(await chat(proxy)).toMatchObject({ status: 400, error: { message: expect.stringContaining("min_p") } });
    expect(origins[1 - home].asks).toEqual([]);
    expect(await homeOf()).toBe(home);
  });

  test("on a grammar does not pass that grammar on to the next", async () => {
    const { origins, proxy, homeOf } = await startPool(2);
    const home = await homeOf();
    origins[home].play({ text: call("get_weather", "{}") }, { text: "x", fault: { after: 0, kind: "error" } });
    origins[1 - home].play({ text: '{"city":"Oslo"}' });
    expect((await chat(proxy, { tools: [WEATHER] })).calls[0].arguments).toBe('{"city":"Oslo"}');
    expect(origins[home].asks[1].body.guided_json).toBeDefined();
    expect(origins[1 - home].asks[0].body.guided_json).toBeUndefined();
  });

  test("is still tried when all have failed", async () => {
    const { origins, proxy } = await startPool(2);
    for (const origin of origins) origin.play({ status: 429 }, { text: answer("Back.") });
    expect(await chat(proxy)).toMatchObject({ status: 429, error: { type: "rate_limit_error" } });
    expect((await chat(proxy)).content).toBe("Back.");
  });
});

test.each([
  ["a cold start", undefined, async (proxy) => (await chat(proxy)).content, "Up."],
  ["/v1/models, if ORIGINS names its models", ["big"], modelsAt, ["big", GPT_OSS, QWEN]],
])("an origin that never answers does not hold up %s", async (_, models, ask, expected) => {
  const silent = await forThisTest(startRawServer({ listsModels: false }));
  const waiting = [];
  silent.handle = (request) => waiting.push(request.socket);
  const origin = await forThisTest(startOrigin());
  origin.play({ text: answer("Up.") });
  const ORIGINS = JSON.stringify([{ url: silent.url, models }, { url: origin.url }]);
  expect(await ask(await forThisTest(startProxy({ ORIGINS })))).toEqual(expected);
  // The reply came while the proxy was still waiting for the silent origin's list.
  expect(waiting.at(-1).destroyed).toBe(false);
});

test("each origin has its own models, key and headers, and sees nothing of the client's", async () => {
  const first = await forThisTest(startOrigin({ models: [model("house", "/models/gpt-oss-120b")], apiKey: "one" }));
  const second = await forThisTest(startOrigin({ models: [model(QWEN)], apiKey: "two" }));
  const ORIGINS = JSON.stringify([{ url: first.url }, { url: second.url, apiKey: "two", headers: { "x-team": "a" } }]);
  const proxy = await forThisTest(startProxy({ ORIGINS, ORIGIN_API_KEY: "one" }));
  await proxy.request("/origins");
  first.play({ text: answer("First.") });
  second.play({ content: "Second." });
  const init = { headers: { "x-api-key": KEY, cookie: "session" } };
  expect((await chat(proxy, { model: "house" }, init)).content).toBe("First.");
  expect((await chat(proxy, { model: QWEN }, init)).content).toBe("Second.");
  expect(second.asks[0].headers["x-team"]).toBe("a");
  expect(JSON.stringify([first.asks[0].headers, second.asks[0].headers])).not.toMatch(/test-key|session/);
});

test("an origin can be reached through a service binding", async () => {
  const origin = await forThisTest(startOrigin());
  origin.play({ text: answer("Bound.") });
  const serviceBindings = { GPU: { external: { address: new URL(origin.url).host, http: {} } } };
  const proxy = await forThisTest(startProxy({ ORIGINS: '[{"binding": "GPU"}]' }, { bindings: { serviceBindings } }));
  expect((await chat(proxy, { stream: true })).content).toBe("Bound.");
});

test("a binding that is not there is named", async () => {
  const proxy = await forThisTest(startProxy({ ORIGINS: '[{"binding": "GPU"}]' }));
  expect(await chat(proxy)).toMatchObject({ status: 500, error: { message: expect.stringMatching(/ORIGINS.*GPU/) } });
});

test("MODELS maps names, sets formats, and catches the rest with *", async () => {
  const MODELS = JSON.stringify({ "claude-x": QWEN, neutral: { format: "Harmony" }, "*": { model: "neutral" } });
  const edge = await forThisTest(
    startEdge({ settings: { MODELS }, origin: { models: [model("neutral"), model(QWEN)] } }),
  );
  edge.origin.play({ text: answer("Harmony."), content: "Chat." });
  const replies = [];
  for (const name of ["Claude-X", QWEN, "neutral", "anything"])
    replies.push((await chat(edge, { model: name })).content);
  expect(replies).toEqual(["Chat.", "Chat.", "Harmony.", "Harmony."]);
  expect(await modelsAt(edge)).toEqual(["neutral", QWEN, "claude-x"]);
});

describe("a new isolate, of whose two origins only one lists its models at once", () => {
  const STAR = { MODELS: '{"*": "small"}' };
  const UNAVAILABLE = { status: 503, error: { code: "origin_unavailable" } };
  /** Longer than any grace that the pool gives once one origin has answered. */
  const SLOW_MS = 1500;

  /** The second origin serves `big`. Its `state` is `slow`, `restarting` or `up`, and may be changed. */
  async function startPair(state, settings, models) {
    const pair = { state };
    function intercept({ url }, response) {
      if (pair.state === "restarting") return response.writeHead(502).end();
      if (pair.state !== "slow" || url !== "/v1/models") return false;
      return sleep(SLOW_MS).then(() => response.end(JSON.stringify({ data: [model("big")] })));
    }
    const quick = await forThisTest(startOrigin({ models: [model("small")] }));
    const other = await forThisTest(startOrigin({ models: [model("big")], intercept }));
    quick.play({ content: "Small." });
    other.play({ content: "Big." });
    const ORIGINS = JSON.stringify([{ url: quick.url }, { url: other.url, models }]);
    return Object.assign(pair, await forThisTest(startProxy({ ORIGINS, ...settings })));
  }

  test.each([STAR, {}])("waits for a slow origin's model, with %j", async (settings) => {
    const pair = await startPair("slow", settings);
    expect((await chat(pair, { model: "big" })).content).toBe("Big.");
  });

  test("has a slow origin's models in its first /v1/models", async () => {
    expect(await modelsAt(await startPair("slow"))).toEqual(["small", "big"]);
  });

  test.each([STAR, {}])("says 503 for a restarting origin's model until it is back, with %j", async (settings) => {
    const pair = await startPair("restarting", settings);
    expect(await chat(pair, { model: "big" })).toMatchObject(UNAVAILABLE);
    expect((await chat(pair, { model: "small" })).content).toBe("Small.");
    expect(await chat(pair, { model: "big" })).toMatchObject(UNAVAILABLE);
    pair.state = "up";
    const content = async () => (await chat(pair, { model: "big" })).content;
    expect(await vi.waitUntil(content, { timeout: 30_000, interval: 250 })).toBe("Big.");
  });

  test("lets * take other names while an origin is down, if ORIGINS names that origin's models", async () => {
    const pair = await startPair("restarting", STAR, ["big"]);
    expect((await chat(pair, { model: "anything" })).content).toBe("Small.");
    expect(await chat(pair, { model: "BIG" })).toMatchObject(UNAVAILABLE);
    expect(await modelsAt(pair)).toEqual(["small", "big"]);
  });

  test("knows then too that a name is nobody's", async () => {
    const pair = await startPair("restarting", {}, ["big"]);
    expect(await chat(pair, { model: "anything" })).toMatchObject({ status: 404, error: { code: "model_not_found" } });
    expect(await chat(pair, { model: "big" })).toMatchObject(UNAVAILABLE);
  });
});

test("an origin whose models ORIGINS names serves only those, whatever their case or publisher", async () => {
  const origin = await forThisTest(startOrigin());
  origin.play({ text: answer("Yes.") });
  const proxy = await forThisTest(
    startProxy({ ORIGINS: JSON.stringify([{ url: origin.url, models: ["GPT-OSS-20B"] }]) }),
  );
  expect(await modelsAt(proxy)).toEqual([GPT_OSS]);
  expect((await chat(proxy)).content).toBe("Yes.");
  expect((await chat(proxy, { model: QWEN })).status).toBe(404);
});
