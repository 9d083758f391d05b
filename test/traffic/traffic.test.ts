import { describe, expect, test } from "vitest";
import { temporaryFolder } from "../memory/probe.ts";
import { HELLO } from "../support/chat.ts";
import { forThisTest, GPT_OSS, QWEN, startEdge, startOrigin, startProxy, useEdge } from "../support/edge.ts";
import { answer, call, think, WEATHER } from "../support/harmony.ts";
import { AS_OPERATOR, lineOf, OPERATOR_KEYS, SLOWLY, totalsOf } from "../support/traffic.ts";

const dataDirectory = temporaryFolder();
const models = [GPT_OSS, QWEN].map((id) => ({ id, max_model_len: 131072 }));
const CLEAN = [{ text: answer("Sunny."), cached: 16 }];
const MENDED = [{ text: call("get_weather", "{'city': 'Oslo'}") }];
const RESCUED = [{ text: `${think("A secret thought.")}<|return|>` }, { text: "Sunny.<|return|>" }];
const FAILED = [{ text: call("get_weather", '{"town": 1}') }, { text: '{"town": 1}<|call|>' }];

/** Runs one turn, and gives its line in the log. */
async function turn(edge, plays, fields = {}, path = "/v1/chat/completions") {
  edge.origin.play(...plays);
  const tools = [{ ...WEATHER, function: { ...WEATHER.function, strict: true } }];
  const response = await edge.post(path, { model: GPT_OSS, messages: HELLO, tools, ...fields });
  await response.text();
  return lineOf(edge, response);
}

test("turns are counted by how they went, on each side, and the totals survive a restart", async () => {
  const settings = { OPERATOR_KEYS, MODELS: JSON.stringify({ [QWEN]: { observe: true } }) };
  const before = await startEdge({ settings, dataDirectory, origin: { models } });
  const lines = [];
  for (const plays of [CLEAN, CLEAN, MENDED, RESCUED, FAILED]) lines.push(await turn(before, plays));
  await turn(before, [{ reasoning: "Hm." }], { model: QWEN });
  await expect.poll(async () => (await totalsOf(before)).models.length, SLOWLY).toBe(2);
  await before.close();

  const report = await totalsOf(await forThisTest(startEdge({ settings, dataDirectory, origin: { models } })));
  const [{ mended }, { observed }] = report.models;
  const dayOf = ({ hours }) =>
    ["clean", "mended", "rescued", "failed"].map((name) => hours.reduce((sum, hour) => sum + hour[name], 0));
  expect([dayOf(mended), dayOf(observed)]).toEqual([
    [2, 1, 1, 1],
    [0, 0, 1, 0],
  ]);
  expect([mended.shares.spoiled.value, observed.shares.spoiled.value]).toEqual([0.2, 1]);
  expect(mended.wastedTokens).toBe(lines.reduce((sum, line) => sum + line.wasted_tokens, 0));
  expect(mended.cached.value).toBe(32 / lines.reduce((sum, line) => sum + line.tokens.input, 0));
  expect(observed.names).toEqual([["empty_turn", 1]]);
  expect(report.failures).toMatchObject([{ request_id: lines[4].request_id, cause: { fault: "invalid_arguments" } }]);
  const generations = lines.reduce((sum, line) => sum + line.origins.length, 1);
  expect(report).toMatchObject({ isDemo: false, origins: [{ name: "origin-1", state: "up", generations }] });
});

describe("with the default settings", () => {
  const edge = useEdge({ settings: { OPERATOR_KEYS }, origin: { models } });

  test("a turn that fails after its rescues has wasted all that it wrote, and is not kept", async () => {
    const line = await turn(edge, FAILED);
    expect(line).toMatchObject({ outcome: "broken_turn", wasted_tokens: line.tokens.output });
    expect(line.wasted_tokens).toBeGreaterThan(0);
    expect((await edge.request(`/traffic/captures/${line.request_id}`, AS_OPERATOR)).status).toBe(404);
  });

  test.each([
    [{ temperature: "SECRET" }, CLEAN, { field: "temperature" }],
    [{ messages: [{ role: "SECRET", content: "Hi" }] }, CLEAN, { field: "messages[0].role" }],
    [{ logit_bias: { SECRET: "x" } }, CLEAN, { field: "logit_bias" }],
    [{ messages: [{ role: "user", content: "SECRET ".repeat(1_300_000) }] }, CLEAN, { limit: expect.any(String) }],
    [{}, [{ status: 400, body: { error: { message: "SECRET" } } }], { origin_status: 400 }],
  ])("a failure's line has its cause, and no client's text: %#", async (fields, plays, cause) => {
    const line = await turn(edge, plays, fields);
    expect(line.cause).toMatchObject(cause);
    expect(JSON.stringify([line, await totalsOf(edge)])).not.toContain("SECRET");
  });

  test.each(["/traffic/totals", `/traffic/captures/req_${"0".repeat(32)}`])(
    "%s is for an operator alone",
    async (path) => {
      const statuses = [(await fetch(edge.url + path)).status, (await edge.request(path)).status];
      expect(statuses).toEqual([401, 403]);
    },
  );

  test("/traffic leads to the page's view", async () => {
    const { headers } = await fetch(`${edge.url}/Traffic/`, { redirect: "manual" });
    expect(headers.get("location")).toBe("/#traffic");
  });
});

test("a proxy that is open to all does not show its traffic to all", async () => {
  const edge = await forThisTest(startEdge({ settings: { API_KEYS: "", ALLOW_ANONYMOUS: "true" } }));
  expect((await edge.request("/traffic/totals")).status).toBe(403);
});

test("with storage off the page says so, and still shows the origins", async () => {
  const edge = await forThisTest(startEdge({ settings: { OPERATOR_KEYS, STORAGE: "off" } }));
  expect(await totalsOf(edge)).toMatchObject({ problem: expect.stringContaining("off"), origins: [{ state: "up" }] });
});

test("an origin that is failed over from is the one that the log and the totals name", async () => {
  const origins = await Promise.all([startOrigin({ models }), startOrigin({ models })].map(forThisTest));
  const proxy = await forThisTest(startProxy({ ORIGINS: origins.map(({ url }) => url).join(), OPERATOR_KEYS }));
  let asks = 0;
  for (const origin of origins) origin.play(() => (asks++ ? CLEAN[0] : { status: 500, body: {} }));
  const line = await lineOf(proxy, await proxy.post("/v1/chat/completions", { model: GPT_OSS, messages: HELLO }));
  const [failed, healthy] = line.origins;
  expect(line).toMatchObject({ origin: healthy, origin_failures: [{ origin: failed, origin_status: 500 }] });
  const failures = Object.fromEntries((await totalsOf(proxy)).origins.map(({ name, failures }) => [name, failures]));
  expect(failures).toEqual({ [failed]: 1, [healthy]: 0 });
});

describe("with capture on", () => {
  const settings = { OPERATOR_KEYS, CAPTURE_SECONDS: "600", MODELS: JSON.stringify({ [QWEN]: { observe: true } }) };
  const edge = useEdge({ settings, origin: { models } });
  const open = (line, at = edge) => at.request(`/traffic/captures/${line.request_id}`, AS_OPERATOR);

  test.each([
    ["rescued", RESCUED, {}, "A secret thought."],
    ["failed", FAILED, { stream: true }, "town"],
    ["observed", [{ reasoning: "A secret thought." }], { model: QWEN }, "A secret thought."],
  ])("a %s turn's trace opens by its request id", async (_, plays, fields, written) => {
    const line = await turn(edge, plays, fields);
    await expect.poll(async () => (await open(line)).status, SLOWLY).toBe(200);
    const { prompt, turns } = await (await open(line)).json();
    expect(prompt).toContain("Hello");
    expect(JSON.stringify(turns[0].generations[0].spans)).toContain(written);
    expect(edge.logs.join()).not.toContain(written);
  });

  test.each([
    ["a clean turn", CLEAN, {}],
    ["a mended turn", MENDED, {}],
    ["a rescued turn with store: false", RESCUED, { store: false }],
    ["the same on Responses", RESCUED, { store: false, input: "Hello", tools: [] }, "/v1/responses"],
    ["the same when observed", [{ reasoning: "Hm." }], { store: false, model: QWEN }],
  ])("%s is not kept", async (_, plays, fields, path = undefined) => {
    const line = await turn(edge, plays, fields, path);
    expect([line.event, line.captured, (await open(line)).status]).toEqual(["turn", undefined, 404]);
  });

  test("capture changes nothing in the reply", async () => {
    const plain = await forThisTest(startEdge({ origin: { models } }));
    const replies = [];
    for (const one of [edge, plain]) {
      one.origin.play(...RESCUED);
      const { choices, usage, harmony_edge } = await (
        await one.post("/v1/chat/completions", { model: GPT_OSS, messages: HELLO })
      ).json();
      replies.push({ choices, usage, harmony_edge });
    }
    expect(replies[0]).toEqual(replies[1]);
  });

  test("a trace is gone after CAPTURE_SECONDS", async () => {
    const brief = await forThisTest(startEdge({ settings: { ...settings, CAPTURE_SECONDS: "3" } }));
    const line = await turn(brief, RESCUED);
    for (const status of [200, 404])
      await expect.poll(async () => (await open(line, brief)).status, SLOWLY).toBe(status);
  });
});

test.each(["on", "off"])(
  "with OBSERVE %s, a refused request and a good reply after a loop do not count as broken",
  async (OBSERVE) => {
    const edge = await forThisTest(startEdge({ settings: { OPERATOR_KEYS, OBSERVE }, origin: { models } }));
    const step = (id) => [
      { role: "assistant", tool_calls: [{ id, function: { name: "get_weather", arguments: '{"city":"Oslo"}' } }] },
      { role: "tool", tool_call_id: id, content: "Rain." },
    ];
    await turn(edge, [{ ...CLEAN[0], content: "Done." }], { messages: [...HELLO, ...[..."abcde"].flatMap(step)] });
    await turn(edge, [{ status: 400, body: { error: { message: "No." } } }]);
    const {
      models: [{ observed, mended = observed }],
      failures,
    } = await totalsOf(edge);
    expect([mended.turns, mended.shares.spoiled.value, failures.length]).toEqual([1, 0, 1]);
  },
);

test("a turn is served, and not captured, where only its trace would not fit", async () => {
  const edge = await forThisTest(
    startEdge({ settings: { CAPTURE_SECONDS: "60", MEMORY_BUDGET_MIB: "2" }, origin: { models: [{ id: QWEN }] } }),
  );
  const messages = [{ role: "user", content: "word ".repeat(180_000) }];
  const line = await turn(edge, [{ reasoning: "Hm." }, { content: "Yes.", text: "Yes." }], { model: QWEN, messages });
  expect([line.outcome, line.repairs, line.captured]).toEqual(["stop", ["empty_turn"], undefined]);
});
