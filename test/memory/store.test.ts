import { beforeEach, describe, expect, onTestFinished, test } from "vitest";
import { ANSWER, ANSWERING, CALLING, SECOND_STEP, THOUGHT } from "../clients/loop.ts";
import { openAi } from "../clients/sdks.ts";
import { forThisTest, GPT_OSS, KEY, QWEN, startEdge, useEdge } from "../support/edge.ts";
import { chatStep, probe, probeBundle, temporaryFolder } from "./probe.ts";

const bundle = probeBundle();
const dataDirectory = temporaryFolder();
const models = [
  { id: GPT_OSS, max_model_len: 131072 },
  { id: QWEN, max_model_len: 100_000_000 },
];
const edge = useEdge({ bundle, settings: { API_KEYS: `${KEY},other-key` }, origin: { models } });
const storage = probe(edge);
const respond = (input, fields) => openAi(edge).responses.create({ model: GPT_OSS, input, ...fields });

beforeEach(() => {
  edge.origin.play(ANSWERING);
});

test("one key cannot read, continue or delete another's records", async () => {
  edge.origin.play(CALLING, ANSWERING);
  const { id: callId } = await chatStep(edge, []);
  const { id, output } = await respond("A secret.");

  const { responses } = openAi(edge, { apiKey: "other-key" });
  const ask = (fields) => responses.create({ model: GPT_OSS, input: "Go on.", ...fields });
  expect((await chatStep(edge, [callId], { key: "other-key" })).prompt).not.toContain(THOUGHT);
  await expect(responses.retrieve(id)).rejects.toMatchObject({ status: 404 });
  await expect(responses.delete(id)).rejects.toMatchObject({ status: 404 });
  await expect(ask({ previous_response_id: id })).rejects.toMatchObject({ status: 400 });
  await expect(ask({ input: [{ type: "item_reference", id: output[1].id }] })).rejects.toMatchObject({ status: 404 });

  expect((await chatStep(edge, [callId])).prompt).toContain(SECOND_STEP);
  expect((await openAi(edge).responses.retrieve(id)).output_text).toBe(ANSWER);
});

test("records survive a restart", async () => {
  const before = await startEdge({ dataDirectory });
  before.origin.play(CALLING, ANSWERING);
  const { id: callId } = await chatStep(before, []);
  const response = await openAi(before).responses.create({ model: GPT_OSS, input: "Hello." });
  await before.close();

  const after = await forThisTest(startEdge({ dataDirectory }));
  after.origin.play(ANSWERING);
  expect((await chatStep(after, [callId])).prompt).toContain(SECOND_STEP);
  expect(await openAi(after).responses.retrieve(response.id)).toEqual(response);
});

test.each([
  ["overloaded", { cause: "overloaded" }, "more requests than it can serve"],
  ["hang", { cause: "timeout" }, "did not answer in 3 s"],
  ["fail", { cause: "error", detail: "Storage is down." }, "log says why"],
])("the cause of a failure is named: %s", async (fault, logged, said) => {
  onTestFinished(() => storage.setFault(null));
  await storage.setFault(fault);
  await expect(openAi(edge, { maxRetries: 0 }).responses.retrieve(`resp_${"0".repeat(32)}`)).rejects.toThrow(said);
  const last = () => JSON.parse(edge.logs.findLast((line) => line.includes("storage_failure")));
  await expect.poll(last, { timeout: 10_000 }).toMatchObject({ operation: "read", ...logged });
});

test("the choices of one request share one read of their reasoning", async () => {
  edge.origin.play(CALLING, ANSWERING);
  const { id } = await chatStep(edge, []);
  await storage.calls();
  await chatStep(edge, [id], { n: 3 });
  expect(await storage.calls()).toEqual(["read"]);
  expect(edge.origin.asks.filter(({ prompt }) => prompt.includes(SECOND_STEP))).toHaveLength(3);
});

test("a record larger than a row comes back whole, with characters split between rows", async () => {
  edge.origin.play({ content: ANSWER });
  const long = "雪ふりつもるまちだ".repeat(100_000);
  const { id, store } = await respond(long, { model: QWEN });
  expect(store).toBe(true);
  await respond("Go on.", { model: QWEN, previous_response_id: id });
  expect(edge.origin.asks[1].body.messages[0].content === long).toBe(true);
});

test("an expired record is not read, though it is still there", async () => {
  onTestFinished(() => storage.setTtl(null));
  await storage.setTtl(0);
  edge.origin.play(CALLING, ANSWERING);
  const { id: callId } = await chatStep(edge, []);
  const { id, store } = await respond("Hello.");
  expect(store).toBe(true);
  expect((await chatStep(edge, [callId])).prompt).not.toContain(THOUGHT);
  await expect(openAi(edge).responses.retrieve(id)).rejects.toMatchObject({ status: 404 });
  await expect(respond("Go on.", { previous_response_id: id })).rejects.toMatchObject({ status: 400 });
});

test("a chain's start that has expired is still read for its end", async () => {
  await storage.setTtl(5);
  const first = await respond("The opening.");
  await storage.setTtl(null);
  const second = await respond("The middle.", { previous_response_id: first.id });
  const statusOf = async ({ id }) => (await edge.request(`/v1/responses/${id}`)).status;
  await expect.poll(() => statusOf(first), { timeout: 30_000, interval: 250 }).toBe(404);
  await respond("The end.", { previous_response_id: second.id });
  expect(edge.origin.asks.at(-1).prompt).toMatch(/The opening\..*The middle\..*The end\./s);
});

test("a response whose history is deleted in mid-turn says that it was not stored", async () => {
  const first = await respond("The opening.");
  const second = await respond("The middle.", { previous_response_id: first.id });
  edge.origin.play(() =>
    openAi(edge)
      .responses.delete(first.id)
      .then(() => ANSWERING),
  );
  const { id, store, output_text } = await respond("The end.", { previous_response_id: second.id });
  expect([store, output_text]).toEqual([false, ANSWER]);
  await expect(openAi(edge).responses.retrieve(id)).rejects.toMatchObject({ status: 404 });
});

test("a call whose answer was lost is made again, and stores nothing twice", async () => {
  onTestFinished(() => storage.setFault(null));
  await storage.setFault("lost-answer");
  const { id, store } = await respond("Hello.");
  expect([store, await storage.calls()]).toEqual([true, ["write", "write"]]);
  expect((await openAi(edge, { maxRetries: 0 }).responses.retrieve(id)).output_text).toBe(ANSWER);
  await respond("Go on.", { previous_response_id: id });
  expect(edge.origin.asks.at(-1).prompt.match(/Hello\./g)).toHaveLength(1);
});

describe("a history that is sent whole at every step", () => {
  const item = (name, at) => ({ role: "user", content: `${name} ${at}. ${"word ".repeat(2000)}` });
  const historyOf = (name, length) => Array.from({ length }, (_, at) => item(name, at));
  const step = (input, fields) => respond(input, { model: QWEN, ...fields });
  const listed = async ({ id }) =>
    (await openAi(edge).responses.inputItems.list(id, { order: "asc", limit: 100 })).data;
  const textsOf = (items) => items.map(({ content }) => content[0].text);
  beforeEach(() => edge.origin.play({ content: ANSWER }));

  test("is not sent to the store whole again, and still reads back whole in every way", async () => {
    await step(historyOf("Kept", 20));
    const before = (await storage.written()).length;
    const input = historyOf("Kept", 23);
    const response = await step(input);
    expect((await storage.written()).length - before).toBe(5);

    const items = await listed(response);
    expect(textsOf(items)).toEqual(input.map(({ content }) => content));
    await step("Go on.", { previous_response_id: response.id });
    expect(edge.origin.asks.at(-1).raw.match(/Kept \d+/g)).toEqual(input.map((_, at) => `Kept ${at}`));
    await step([1, 22].map((at) => ({ type: "item_reference", id: items[at].id })));
    expect(edge.origin.asks.at(-1).raw.match(/Kept \d+/g)).toEqual(["Kept 1", "Kept 22"]);
  });

  test("with an early item changed, is another history", async () => {
    await step(historyOf("Edited", 20));
    const input = historyOf("Edited", 20).with(0, item("Other", 0));
    expect(textsOf(await listed(await step(input)))).toEqual(input.map(({ content }) => content));
  });

  test("is whole though the step before is deleted as it is stored", async () => {
    for (let wait = 0; wait < 16; wait++) {
      const first = await step(historyOf(`Raced-${wait}`, 12));
      edge.origin.play(() => {
        setTimeout(() => edge.request(`/v1/responses/${first.id}`, { method: "DELETE" }), wait / 2);
        return { content: ANSWER };
      });
      const second = await step(historyOf(`Raced-${wait}`, 13));
      edge.origin.play({ content: ANSWER });
      await expect
        .poll(async () => (await edge.request(`/v1/responses/${first.id}`)).status, { timeout: 30_000 })
        .toBe(404);
      expect(await listed(second)).toHaveLength(13);
    }
  });

  test("stays while one response needs it, and is erased with the last", async () => {
    const [first, second] = [await step(historyOf("Erased", 20)), await step(historyOf("Erased", 22))];
    await openAi(edge).responses.delete(second.id);
    expect(await listed(first)).toHaveLength(20);
    const parts = (await storage.written()).filter((id) => id.startsWith("part_")).slice(-12);
    expect(await storage.held(parts)).toHaveLength(10);
    await openAi(edge).responses.delete(first.id);
    expect(await storage.held(parts)).toEqual([]);
  });
});
