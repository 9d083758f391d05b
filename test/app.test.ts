import { describe, expect, test, vi } from "vitest";
import { chat, HELLO } from "./support/chat.ts";
import { forThisTest, GPT_OSS, KEY, startEdge, useEdge } from "./support/edge.ts";
import { answer, think } from "./support/harmony.ts";

const edge = useEdge({ settings: { API_KEYS: JSON.stringify({ ci: KEY, laptop: "second-key" }) } });
const BODY = JSON.stringify({ model: GPT_OSS, messages: HELLO }, null, 2);
const statusOf = async (server, path, headers) => (await fetch(server.url + path, { headers })).status;

describe("client keys", () => {
  test.each([
    [{ authorization: `Bearer ${KEY}` }, 200],
    [{ authorization: "bearer  second-key" }, 200],
    [{ "x-api-key": KEY }, 200],
    [{ "x-api-key": KEY, authorization: "Bearer placeholder" }, 200],
    [{ authorization: `Bearer ${KEY}x` }, 401],
    [{ authorization: "Bearer " }, 401],
    [{}, 401],
  ])("%j gets %i", async (headers, status) => {
    expect(await statusOf(edge, "/v1/models", headers)).toBe(status);
  });

  test.each(["/origins", "/ORIGINS/", "/models", "//v1//models/", "/tokenize", "/v1/detokenize", "/rerank"])(
    "%s needs one",
    async (path) => {
      expect(await statusOf(edge, path)).toBe(401);
    },
  );

  test("with none set the Worker is closed, says how to open it, and is still healthy", async () => {
    const closed = await forThisTest(startEdge({ settings: { API_KEYS: "" } }));
    const message = expect.stringMatching(/wrangler secret put API_KEYS.*wrangler dev.*\.dev\.vars/);
    expect(await chat(closed)).toMatchObject({ status: 500, error: { message } });
    expect(await (await fetch(`${closed.url}/healthz`)).json()).toEqual({ status: "ok" });
  });

  test("a name typed before a key does not become one", async () => {
    const named = await forThisTest(startEdge({ settings: { API_KEYS: `alice ${KEY}` } }));
    const refused = await chat(named, {}, { headers: { authorization: "Bearer alice" } });
    expect(refused).toMatchObject({ status: 500, error: { message: expect.stringMatching(/API_KEYS.*entry 1/) } });
  });

  test("ALLOW_ANONYMOUS opens it only while there are none", async () => {
    const open = await forThisTest(startEdge({ settings: { API_KEYS: "", ALLOW_ANONYMOUS: "True" } }));
    const keyed = await forThisTest(startEdge({ settings: { ALLOW_ANONYMOUS: "True" } }));
    expect([await statusOf(open, "/v1/models"), await statusOf(keyed, "/v1/models")]).toEqual([200, 401]);
  });

  test("each has its own rate limit", async () => {
    const ratelimits = { RATE_LIMITER: { simple: { limit: 2, period: 60 } } };
    const limited = await forThisTest(startEdge({ settings: { API_KEYS: "1 2" }, bindings: { ratelimits } }));
    const statuses = [];
    // Five requests pass a limit of two even if a new window begins among them.
    for (const key of "111112") statuses.push(await statusOf(limited, "/v1/models", { "x-api-key": key }));
    expect(statuses.slice(0, 2)).toEqual([200, 200]);
    expect(statuses).toContain(429);
    expect(statuses.at(-1)).toBe(200);
  });
});

describe("requests as people send them", () => {
  const send = async (path, body, headers) => {
    edge.origin.play({ text: answer("Hi.") });
    return (await edge.request(path, { method: "POST", body, headers })).json();
  };

  test.each(["/v1/chat/completions/", "/chat/completions", "/v1/v1/chat/completions", "/V1//Chat/Completions?x=1"])(
    "%s",
    async (path) => {
      expect((await send(path, BODY)).choices[0].message.content).toBe("Hi.");
    },
  );

  test.each([
    ["saved on Windows", Buffer.from(`\ufeff${BODY.replaceAll("\n", "\r\n")}`), {}],
    ["sent by curl -d", BODY, { "content-type": "application/x-www-form-urlencoded" }],
  ])("a file %s", async (_, body, headers) => {
    expect((await send("/v1/chat/completions", body, headers)).choices[0].message.content).toBe("Hi.");
  });

  test.each([
    ["{not json", "not valid JSON"],
    ["", "not valid JSON"],
    [Buffer.from(BODY.replace("Hello", "Tromsø"), "latin1"), "not UTF-8"],
    ["[]", "must be a JSON object"],
    [JSON.stringify({ model: "nope", messages: HELLO }), `nope. Served: ${GPT_OSS}`],
  ])("%j names its fault", async (body, cause) => {
    expect((await send("/v1/chat/completions", body)).error.message).toContain(cause);
  });

  test("an unknown route is an error in OpenAI's shape", async () => {
    expect((await send("/v1/audio/speech", "{}")).error).toMatchObject({
      code: "not_found",
      type: "invalid_request_error",
    });
  });
});

test("a wrong setting is named to the client, which is told not to retry", async () => {
  const wrong = await forThisTest(startEdge({ settings: { MODELS: "{" } }));
  const response = await wrong.request("/v1/models");
  expect(response.headers.get("x-should-retry")).toBe("false");
  expect((await response.json()).error.message).toContain("MODELS");
});

test("a broken turn is not to be retried, and Anthropic's clients find the request's id", async () => {
  const body = { model: GPT_OSS, max_tokens: 1000, messages: HELLO };
  edge.origin.play({ text: think("Hm.") }, { text: "<|return|>" });
  const { status, headers } = await edge.post("/v1/messages", body);
  expect([status, headers.get("x-should-retry")]).toEqual([502, "false"]);
  expect(headers.get("request-id")).toMatch(/^req_/);
});

const TRACE = `00-${"ab".repeat(16)}-${"cd".repeat(8)}-01`;

test.each([
  [TRACE, TRACE],
  [`${TRACE}-more`, undefined],
  [TRACE.replaceAll("ab", "00"), undefined],
])("of a client's headers, only a well-formed traceparent reaches the origin: %s", async (traceparent, passed) => {
  edge.origin.play({ text: answer("Hi.") });
  await chat(edge, {}, { headers: { traceparent, tracestate: "a=CLIENT", "x-request-id": "CLIENT" } });
  const { headers } = edge.origin.asks[0];
  expect(headers.traceparent).toBe(passed);
  expect(JSON.stringify(headers)).not.toMatch(/CLIENT|test-key/);
});

test("/readyz needs no key, and follows the origins", async () => {
  const own = await forThisTest(startEdge());
  expect(await statusOf(own, "/readyz")).toBe(200);
  await own.origin.close();
  await expect.poll(() => statusOf(own, "/readyz"), { timeout: 30_000, interval: 250 }).toBe(503);
  expect(await statusOf(own, "/healthz")).toBe(200);
});

describe("CORS", () => {
  const APP = "https://app.example.com";
  const allowed = (response) => response.headers.get("access-control-allow-origin");
  const preflight = (server, origin) =>
    fetch(`${server.url}/v1/chat/completions`, {
      method: "OPTIONS",
      headers: { origin, "access-control-request-method": "POST", "access-control-request-headers": "authorization" },
    });

  test("is off unless set", async () => {
    expect(allowed(await preflight(edge, APP))).toBeNull();
  });

  test("lets in the listed sites alone, for streams and errors too", async () => {
    const open = await forThisTest(startEdge({ settings: { CORS_ORIGINS: `${APP}/` } }));
    const asked = await preflight(open, APP);
    expect([asked.status, allowed(asked), asked.headers.get("access-control-allow-headers")]).toEqual([
      204,
      APP,
      "authorization",
    ]);
    expect(allowed(await preflight(open, "https://other.example.com"))).toBeNull();
    expect(allowed(await fetch(`${open.url}/v1/models`, { headers: { origin: APP } }))).toBe(APP);
    open.origin.play({ text: answer("Hi.") });
    const streamed = await open.post(
      "/v1/chat/completions",
      { ...JSON.parse(BODY), stream: true },
      { headers: { origin: APP } },
    );
    expect(allowed(streamed)).toBe(APP);
    expect(await streamed.text()).toContain("[DONE]");
  });
});

describe("the log", () => {
  async function lineFor(request, path = "/v1/chat/completions") {
    const response = await edge.post(path, {
      model: GPT_OSS,
      messages: [{ role: "user", content: "PRIVATE" }],
      ...request,
    });
    await response.text();
    const lines = () => edge.logs.filter((line) => line.includes(response.headers.get("x-request-id")));
    await vi.waitFor(() => expect(lines()).toHaveLength(1), 10_000);
    expect(edge.logs.join()).not.toMatch(/PRIVATE|test-key/);
    return JSON.parse(lines()[0]);
  }

  test.each([true, false])("has one line for a turn, and none of its text (stream: %s)", async (stream) => {
    edge.origin.play({ text: think("PRIVATE") }, { text: "PRIVATE" });
    expect(await lineFor({ stream })).toMatchObject({
      event: "turn",
      key: "ci",
      model: GPT_OSS,
      origin: "origin-1",
      outcome: "stop",
      first_token_ms: expect.any(Number),
      tokens: { input: edge.origin.asks[0].tokens.length, output: 9 },
      repairs: ["empty_turn"],
      follow_ups: 1,
    });
  });

  test("names the model that served, and the id that each generation was sent", async () => {
    edge.origin.play({ text: think("Hm.") }, { text: "Hi." });
    const line = await lineFor({ model: "GPT-OSS-20B" });
    const sent = edge.origin.asks.map(({ headers }) => headers["x-request-id"]);
    expect(new Set(sent).size).toBe(2);
    expect(line).toMatchObject({ model: GPT_OSS, requested_model: "GPT-OSS-20B", generation_ids: sent });
  });

  test("counts the tokens of a turn that failed", async () => {
    edge.origin.play({ text: think("Hm.") }, { text: "<|return|>" });
    const { outcome, tokens } = await lineFor({});
    expect([outcome, tokens.input]).toEqual(["broken_turn", edge.origin.asks[0].tokens.length]);
    expect(tokens.output).toBeGreaterThan(0);
  });

  test("has a line for a request that passes through", async () => {
    edge.origin.play({ text: "PRIVATE" });
    expect(await lineFor({ prompt: "PRIVATE", messages: undefined }, "/v1/completions")).toMatchObject({
      event: "request",
      status: 200,
      model: GPT_OSS,
      origin: "origin-1",
      generation_ids: [edge.origin.asks[0].headers["x-request-id"]],
    });
  });

  test.each([
    ["/v1/models", { authorization: "Bearer PRIVATE" }, { status: 401, outcome: "invalid_api_key" }],
    ["/v1/models", {}, { status: 200, outcome: "ok", key: "ci", route: "/v1/models" }],
    ["/v1/nowhere", {}, { status: 404, outcome: "not_found" }],
    ["/metrics", {}, { status: 404, outcome: "not_found" }],
  ])("has one line for %s with %j, beside the client's id", async (path, headers, expected) => {
    const id = crypto.randomUUID().padEnd(5000, "x");
    await edge.request(path, { headers: { ...headers, "x-request-id": id } });
    const lines = () => edge.logs.filter((line) => line.includes(id.slice(0, 36))).map((line) => JSON.parse(line));
    const line = { event: "request", time: expect.stringMatching(/^\d{4}-.*Z$/), client_request_id: id.slice(0, 200) };
    await expect.poll(lines, { timeout: 10_000 }).toMatchObject([{ ...line, ...expected }]);
    expect(edge.logs.join()).not.toContain("PRIVATE");
  });

  test("names a failure by its code, since an origin's message may quote the prompt", async () => {
    edge.origin.play({ status: 400, body: { error: { message: "input: PRIVATE" } } });
    expect((await lineFor({})).outcome).toBe("invalid_request");
    expect((await lineFor({ model: "PRIVATE" })).outcome).toBe("model_not_found");
  });
});
