import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { eventsOf, HELLO } from "../support/chat.ts";
import { forThisTest, GPT_OSS, KEY, QWEN, startEdge, startOrigin, startProxy, useEdge } from "../support/edge.ts";
import { answer, WEATHER } from "../support/harmony.ts";
import { AS_OPERATOR, lineOf, OPERATOR_KEYS, SLOWLY, totalsOf } from "../support/traffic.ts";

const models = [GPT_OSS, QWEN].map((id) => ({ id, max_model_len: 131072 }));
const LEAKED = '<tool_call>\n{"name": "get_weather", "arguments": {"city": "Oslo"}}\n</tool_call>';
const ASK = { model: QWEN, messages: HELLO, tools: [WEATHER] };
const CHAT = "/v1/chat/completions";

describe("with everything observed", () => {
  const edge = useEdge({ settings: { OBSERVE: "on" }, origin: { models } });
  const direct = (body) => fetch(edge.origin.url + CHAT, { method: "POST", body: JSON.stringify(body) });

  describe.each([false, true])("on Chat (stream: %s)", (stream) => {
    test.each([
      ["a good turn", { reasoning: "Hm.", content: "Sunny." }, []],
      ["a call left in the text", { content: LEAKED }, ["leaked_call"]],
      ["an empty turn", { reasoning: "Hm." }, ["empty_turn"]],
      [
        "arguments that break their schema",
        { calls: [{ name: "get_weather", arguments: "{}" }] },
        ["invalid_arguments"],
      ],
    ])("%s reaches the client in the server's bytes, asked for once", async (_, play, names) => {
      const body = { ...ASK, stream, vendor_field: 1 };
      edge.origin.play(play);
      const response = await edge.post(CHAT, body);
      const text = await response.text();
      const line = await lineOf(edge, response);
      expect(edge.origin.asks.map((ask) => ask.body)).toEqual([body]);
      expect(text).toBe(await (await direct(body)).text());
      expect(line).toMatchObject({ mode: "observed", repairs: [], would_repair: names, follow_ups: 0 });
      expect(JSON.stringify(line)).not.toMatch(/Oslo|Sunny|Hello/);
    });

    test("the server's refusal is passed on as it is", async () => {
      const body = { error: { message: "No such thing.", type: "BadRequestError", code: 400 } };
      edge.origin.play({ status: 400, body });
      const response = await edge.post(CHAT, { ...ASK, stream });
      expect([response.status, await response.text()]).toEqual([400, JSON.stringify(body)]);
      expect((await lineOf(edge, response)).cause).toMatchObject({ origin_status: 400 });
    });
  });

  test("gpt-oss is served by the chat route too", async () => {
    edge.origin.play({ content: "Sunny." });
    await (await edge.post(CHAT, { ...ASK, model: GPT_OSS })).text();
    expect(edge.origin.asks.map(({ path }) => path)).toEqual([CHAT]);
  });

  test("a request that the proxy would refuse is served, and counted", async () => {
    edge.origin.play({ content: "Sunny." });
    const response = await edge.post(CHAT, { ...ASK, tool_choice: { type: "function", function: { name: "other" } } });
    expect((await response.json()).choices[0].message.content).toBe("Sunny.");
    expect(await lineOf(edge, response)).toMatchObject({ outcome: "stop", would_fail: "invalid_request" });
  });

  test("a stream that ends too soon ends so for the client, and is not asked for again", async () => {
    edge.origin.play({ content: "One two three four.", fault: { after: "two", kind: "end" } });
    const response = await edge.post(CHAT, { ...ASK, stream: true });
    const events = eventsOf(await response.text());
    expect(events.map(({ choices }) => choices[0].delta.content ?? "").join("")).toBe("One two");
    expect(await lineOf(edge, response)).toMatchObject({ cause: { origin_failure: "broken" }, follow_ups: 0 });
    expect(edge.origin.asks).toHaveLength(1);
  });

  test.each([
    [
      "/v1/responses",
      { input: "Hello", tools: [{ type: "function", ...WEATHER.function }] },
      (reply) => reply.output[0].content,
    ],
    [
      "/v1/messages",
      { messages: HELLO, max_tokens: 99, tools: [{ name: "get_weather", input_schema: WEATHER.function.parameters }] },
      (reply) => reply.content,
    ],
  ])("on %s a turn is translated, and not mended", async (path, fields, partsOf) => {
    edge.origin.play({ content: LEAKED });
    const response = await edge.post(path, { model: QWEN, ...fields });
    expect(partsOf(await response.json())).toMatchObject([{ text: LEAKED }]);
    expect(await lineOf(edge, response)).toMatchObject({ mode: "observed", would_repair: ["leaked_call"] });
    expect(edge.origin.asks.map((ask) => ask.path)).toEqual([CHAT]);
  });
});

test("an origin that cannot be reached is passed over, and shows in the log", async () => {
  const origins = await Promise.all([startOrigin({ models }), startOrigin({ models })].map(forThisTest));
  const proxy = await forThisTest(startProxy({ ORIGINS: origins.map(({ url }) => url).join(), OBSERVE: "on" }));
  for (const origin of origins) origin.play({ content: "Sunny." });
  await (await proxy.post(CHAT, ASK)).text();
  const first = origins.findIndex(({ asks }) => asks.length);
  await origins[first].close();
  const response = await proxy.post(CHAT, ASK);
  expect(await response.text()).toContain("Sunny.");
  expect((await lineOf(proxy, response)).origin_failures).toMatchObject([{ origin: `origin-${first + 1}` }]);
});

async function modeOf(edge, body, key = KEY) {
  edge.origin.play({ content: "Sunny.", text: answer("Sunny.") });
  const response = await edge.post(CHAT, body, { headers: { authorization: `Bearer ${key}` } });
  await response.text();
  return (await lineOf(edge, response)).mode;
}

test("a model or a key is observed by itself", async () => {
  const settings = {
    API_KEYS: JSON.stringify({ live: KEY, trial: "trial-key" }),
    OBSERVE_KEYS: "Trial",
    MODELS: JSON.stringify({ [QWEN]: { observe: true } }),
  };
  const edge = await forThisTest(startEdge({ settings, origin: { models } }));
  const other = { ...ASK, model: GPT_OSS };
  const modes = [await modeOf(edge, ASK), await modeOf(edge, other), await modeOf(edge, other, "trial-key")];
  expect(modes).toEqual(["observed", "mended", "observed"]);
});

test("a share of conversations is observed, and each stays on its side as it grows", async () => {
  const edge = await forThisTest(startEdge({ settings: { OBSERVE: " 25 % " }, origin: { models } }));
  const modes = [];
  for (let n = 0; n < 60; n++) {
    const opening = { role: "user", content: `Question ${n}` };
    const later = [
      { role: "system", content: `It is ${n} o'clock.` },
      opening,
      { role: "assistant", content: "Yes." },
      ...HELLO,
    ];
    modes.push(await modeOf(edge, { model: QWEN, messages: [opening] }));
    expect(await modeOf(edge, { model: QWEN, messages: later })).toBe(modes.at(-1));
  }
  const observed = modes.filter((mode) => mode === "observed").length;
  expect(observed).toBeGreaterThan(6);
  expect(observed).toBeLessThan(24);
});

describe("on a server that is observed", () => {
  const settings = { OBSERVE: "on", OPERATOR_KEYS, CAPTURE_SECONDS: "60", FIRST_EVENT_TIMEOUT_SECONDS: "1" };
  const edge = useEdge({ settings, origin: { models } });
  const lineFor = async (path, body) => {
    const response = await edge.post(path, body);
    await response.text();
    return lineOf(edge, response);
  };

  test("one request's 500 does not have the origin skipped", async () => {
    edge.origin.play({ status: 500, body: {} });
    expect((await lineFor(CHAT, ASK)).outcome).toBe("origin_error");
    expect((await totalsOf(edge)).origins[0].state).toBe("up");
  });

  test("a whole reply may take longer than a first token", async () => {
    edge.origin.play(() => sleep(1500).then(() => ({ content: "Sunny." })));
    expect((await lineFor(CHAT, ASK)).outcome).toBe("stop");
  });

  test("a whole reply too long to judge is no failure", async () => {
    edge.origin.play({ content: "word ".repeat(1_000_000) });
    expect(await lineFor(CHAT, ASK)).toMatchObject({ outcome: "stop", would_repair: [] });
  });

  test("reasoning that Messages hides comes back in the next step", async () => {
    const tools = [{ name: "get_weather", input_schema: WEATHER.function.parameters }];
    const step = async (messages) =>
      (await edge.post("/v1/messages", { model: GPT_OSS, max_tokens: 2000, tools, messages })).json();
    edge.origin.play({ reasoning: "A thought.", calls: [{ name: "get_weather", arguments: '{"city":"Oslo"}' }] });
    const { content } = await step(HELLO);
    const result = { type: "tool_result", tool_use_id: content.at(-1).id, content: "Rain." };
    await step([...HELLO, { role: "assistant", content }, { role: "user", content: [result] }]);
    expect(edge.origin.asks[1].raw).toContain("A thought.");
  });

  test("the capture of a turn that failed has what the model wrote", async () => {
    edge.origin.play({ calls: [{ name: "get_weather", arguments: "{'city':'A'}" }] });
    const line = await lineFor("/v1/responses", {
      model: QWEN,
      input: "Hello",
      tools: [{ type: "function", ...WEATHER.function }],
    });
    const trace = async () => (await edge.request(`/traffic/captures/${line.request_id}`, AS_OPERATOR)).text();
    await expect.poll(trace, SLOWLY).toContain("get_weather{'city':'A'}");
  });
});
