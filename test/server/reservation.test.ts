import { once } from "node:events";
import { request } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { COST, Reservation } from "../../src/server/reservation.ts";
import { chat, HELLO } from "../support/chat.ts";
import { KEY, QWEN, useEdge } from "../support/edge.ts";

const BUDGET = 2 ** 20;
const SLOWLY = { timeout: 30_000 };

test("a reservation lasts while its request lives, and lapses once its timers have stopped", () => {
  vi.useFakeTimers();
  const [first, second] = [new Reservation(), new Reservation()];
  onTestFinished(() => {
    second.release();
    vi.useRealTimers();
  });
  first.add(BUDGET / 2, BUDGET);
  vi.advanceTimersByTime(600_000);
  expect(() => second.add(BUDGET / 2, BUDGET)).toThrow("Try again");
  const now = Date.now();
  vi.clearAllTimers();
  vi.setSystemTime(now + 31_000);
  expect(() => second.add(BUDGET / 2, BUDGET)).not.toThrow();
});

describe("with a budget that holds one large request", () => {
  const edge = useEdge({ settings: { MEMORY_BUDGET_MIB: "1" }, origin: { models: [{ id: QWEN }] } });
  const TEXT = "x".repeat((0.6 * BUDGET) / COST.textByte);
  const LARGE = { model: QWEN, messages: [{ role: "user", content: TEXT }] };
  const statusOfLarge = async () => (await chat(edge, LARGE)).status ?? 200;

  /** Streams a large request that the origin holds, and answers later requests at once. */
  async function hold(play = {}, init = {}, body = LARGE) {
    let release;
    const until = new Promise((resolve) => (release = resolve));
    edge.origin.play({ content: "One two.", hold: { after: "One", until }, ...play }, { content: "Hi." });
    const response = await edge.post("/v1/chat/completions", { ...body, stream: true }, init);
    expect(response.status).toBe(200);
    return { response, release };
  }

  test("a second is told when to come back, in its API's shape, and a small one is served", async () => {
    const { response, release } = await hold();
    const refused = await edge.post("/v1/messages", { ...LARGE, max_tokens: 10 });
    expect([refused.status, refused.headers.get("retry-after")]).toEqual([503, "2"]);
    expect((await refused.json()).error.type).toBe("overloaded_error");
    const unmeasured = { method: "POST", body: new Blob([JSON.stringify(LARGE)]).stream(), duplex: "half" };
    expect((await edge.request("/v1/chat/completions", unmeasured)).status).toBe(503);
    expect((await chat(edge, { model: QWEN })).content).toBe("Hi.");
    release();
    await response.text();
    await expect.poll(statusOfLarge, SLOWLY).toBe(200);
  });

  test("a client that leaves its stream gives its share back", async () => {
    const leaving = new AbortController();
    const { release } = await hold({ content: `One${" two".repeat(2000)}`, delay: 20 }, { signal: leaving.signal });
    leaving.abort();
    release();
    await expect.poll(statusOfLarge, { timeout: 20_000 }).toBe(200);
  });

  test("so does one that leaves in its upload, which is logged as no bug", async () => {
    edge.origin.play({ content: "Hi." });
    // An upload is itself refused if the probe gets there first, so each try has one of its own.
    let [upload, id] = [undefined, ""];
    const statusBesideUpload = async () => {
      upload?.destroy();
      id = crypto.randomUUID();
      const headers = { "x-api-key": KEY, "content-length": TEXT.length, "x-request-id": id };
      upload = request(`${edge.url}/v1/chat/completions`, { method: "POST", headers }).on("error", () => {});
      await new Promise((sent) => upload.write("{", sent));
      await sleep(100);
      return statusOfLarge();
    };
    await expect.poll(statusBesideUpload, SLOWLY).toBe(503);
    await once(upload.destroy(), "error");
    await expect.poll(statusOfLarge, SLOWLY).toBe(200);
    const lines = () => edge.logs.filter((line) => line.includes(id)).map((line) => JSON.parse(line));
    await expect.poll(lines, SLOWLY).toMatchObject([{ event: "request", outcome: "client_left" }]);
  });

  test("so does a request that is refused after its body is read", async () => {
    edge.origin.play({ content: "Hi." });
    expect((await chat(edge, { ...LARGE, temperature: "hot" })).status).toBe(400);
    expect(await statusOfLarge()).toBe(200);
  });

  test("a follow-up is sent the text that was compacted while the turn ran", async () => {
    const messages = [{ role: "user", content: `It’s 🙂 ${TEXT}` }];
    edge.origin.play(() => sleep(500).then(() => ({ reasoning: "Hm." })), { content: "Hi." });
    expect((await chat(edge, { model: QWEN, messages })).content).toBe("Hi.");
    expect(edge.origin.asks.at(-1).raw.includes(messages[0].content)).toBe(true);
    expect(edge.origin.asks.length).toBeGreaterThan(1);
  });

  test("a small body that takes much memory is charged for it", async () => {
    const parameters = { type: "object", examples: Array.from({ length: 10_000 }, () => ({})) };
    const tools = [{ type: "function", function: { name: "f", parameters } }];
    const { response, release } = await hold({}, {}, { model: QWEN, messages: HELLO, tools });
    await expect.poll(statusOfLarge, SLOWLY).toBe(503);
    release();
    await response.text();
  });

  test.each(["/v1/embeddings", "/v1/messages/count_tokens", "/v1/responses/input_tokens", "/v1/chat/completions"])(
    "%s charges for a body's structure, but not for brackets in its text",
    async (path) => {
      edge.origin.play({ content: "Hi." });
      const send = async (extra) =>
        (await edge.post(path, { model: QWEN, messages: HELLO, input: "Hi", extra })).text();
      const objects = Array(30_000).fill({});
      expect(await send(objects)).toContain("memory budget");
      expect(await send(Array(60_000).fill(0))).toContain("memory budget");
      expect(await send(JSON.stringify(objects))).not.toContain("memory budget");
    },
  );

  test("a refusal waits for an upload that is slow but moving", async () => {
    const part = Buffer.alloc(BUDGET / 8, " ");
    const headers = { "x-api-key": KEY, "content-length": 10 * part.length };
    const upload = request(`${edge.url}/v1/chat/completions`, { method: "POST", headers });
    let sent = 0;
    const answered = once(upload, "response").then(([response]) => [response.resume().statusCode, sent]);
    for (; sent < 9; sent++) await sleep(300).then(() => upload.write(part));
    upload.end(part);
    expect(await answered).toEqual([400, 9]);
  });

  test("stored history counts", async () => {
    edge.origin.play({ content: "Hi." });
    const { id } = await (await edge.post("/v1/responses", { model: QWEN, input: TEXT })).json();
    const goOn = () => edge.post("/v1/responses", { model: QWEN, input: "Go on.", previous_response_id: id });
    const { response, release } = await hold();
    expect((await goOn()).status).toBe(503);
    release();
    await response.text();
    await expect.poll(async () => (await goOn()).status, SLOWLY).toBe(200);
  });

  test("a request that could never fit is not told to come back", async () => {
    const messages = [{ role: "user", content: TEXT + TEXT }];
    expect(await chat(edge, { ...LARGE, messages })).toMatchObject({ status: 400, error: { code: "limit_exceeded" } });
    expect(await chat(edge, { ...LARGE, n: 8 })).toMatchObject({ status: 400, error: { code: "limit_exceeded" } });
  });
});
