// What is in the Durable Object's tables.
import { readFileSync } from "node:fs";
import { beforeEach, expect, test, vi } from "vitest";
import { ANSWER, ANSWERING, CALLING } from "../clients/loop.ts";
import { openAi } from "../clients/sdks.ts";
import { forThisTest, GPT_OSS, startEdge, useEdge } from "../support/edge.ts";
import { chatStep, probe, probeBundle } from "./probe.ts";

const bundle = probeBundle();
const edge = useEdge({ bundle });
const storage = probe(edge);
const respond = (input, fields) => openAi(edge).responses.create({ model: GPT_OSS, input, ...fields });
const expire = (id) => storage.sql(`UPDATE records SET expires_at = 1, sweep_at = 1 WHERE id LIKE '${id}%'`);

beforeEach(async () => {
  await storage.sql("DELETE FROM records");
  edge.origin.play(ANSWERING);
});

test("records last a day by default", async () => {
  const began = Date.now();
  await respond("Hello.");
  const [{ expires_at }] = await storage.sql("SELECT expires_at FROM records");
  expect(Math.round((expires_at - began) / 3_600_000)).toBe(24);
});

test("the alarm erases records after STORAGE_TTL_SECONDS", async () => {
  const brief = await forThisTest(startEdge({ bundle, settings: { STORAGE_TTL_SECONDS: "1" } }));
  brief.origin.play(CALLING);
  await chatStep(brief, []);
  expect(await probe(brief).calls()).toEqual(["write"]);
  const rows = () => probe(brief).sql("SELECT id FROM records UNION SELECT id FROM chunks");
  await vi.waitFor(async () => expect(await rows()).toEqual([]), { timeout: 30_000, interval: 200 });
});

test("a chain stores each item once, keeps its start while its end lives, and then goes whole", async () => {
  const first = await respond("The opening.");
  const second = await respond("The middle.", { previous_response_id: first.id });
  const third = await respond("The end.", { previous_response_id: second.id });
  expect(await storage.sql("SELECT id FROM chunks WHERE instr(CAST(bytes AS TEXT), 'The opening.')")).toHaveLength(1);

  await expire(first.id);
  await expire(second.id);
  await storage.sweep();
  await expect(openAi(edge).responses.retrieve(first.id)).rejects.toMatchObject({ status: 404 });
  await respond("More.", { previous_response_id: third.id });
  expect(edge.origin.asks.at(-1).prompt).toMatch(/The opening\..*The middle\..*The end\..*More\./s);

  await expire("");
  await storage.sweep();
  expect(await storage.ids()).toEqual([]);
});

test("a response whose history is swept in mid-turn says that it was not stored", async () => {
  const first = await respond("The opening.");
  const second = await respond("The middle.", { previous_response_id: first.id });
  edge.origin.play(() =>
    expire("")
      .then(storage.sweep)
      .then(() => ANSWERING),
  );
  const { id, store, output_text } = await respond("The end.", { previous_response_id: second.id });
  expect([store, output_text]).toEqual([false, ANSWER]);
  expect((await storage.ids()).join()).not.toContain(id);
});

test("a response's reasoning is stored only as its token, and a read gives all of it back", async () => {
  const response = await respond("Hello.");
  expect(await storage.sql("SELECT id FROM chunks WHERE instr(CAST(bytes AS TEXT), 'Now I know.')")).toEqual([]);
  expect((await openAi(edge).responses.retrieve(response.id)).output).toEqual(response.output);
});

test("no free-form JSON is stored, since a chain would add up its objects", async () => {
  const bulk = [{}, {}];
  await respond([
    { role: "user", content: [{ type: "input_audio", input_audio: { data: "AA==", format: "wav", bulk } }] },
    { type: "function_call", call_id: "c", name: "f", arguments: { bulk } },
  ]);
  const [{ json }] = await storage.sql("SELECT CAST(bytes AS TEXT) AS json FROM chunks WHERE id LIKE '%/input'");
  const [{ content }, called] = JSON.parse(json);
  expect(content[0].input_audio).toEqual({ data: "AA==", format: "wav" });
  expect(called.arguments).toBe('{"bulk":[{},{}]}');
});

test("a history too large to read is refused, not shortened", async () => {
  const { id } = await respond("Hello.");
  for (let position = 1; position <= 8; position++) {
    await storage.sql(`INSERT INTO chunks VALUES ('${id}/input', ${position}, zeroblob(1048576 + 4096))`);
  }
  await expect(respond("Go on.", { previous_response_id: id })).rejects.toMatchObject({ code: "limit_exceeded" });
});

test("version 1 records open, and those of an unknown version count as missing", async () => {
  const old = await forThisTest(startEdge({ bundle }));
  old.origin.play(ANSWERING);
  await probe(old).sql(readFileSync(new URL("version-1.sql", import.meta.url), "utf8").trim());
  const callId = `call_${"1".repeat(32)}`;
  const id = `resp_${"2".repeat(32)}`;
  const { responses } = openAi(old);

  expect((await chatStep(old, [callId])).prompt).toContain("<|channel|>analysis<|message|>Kept by version 1.<|end|>");
  const { output, output_text } = await responses.retrieve(id);
  expect(output_text).toBe("An old answer.");
  await responses.create({ model: GPT_OSS, previous_response_id: id, input: [{ id: output[0].id }] });
  expect(old.origin.asks[1].prompt).toMatch(/An old question\..*An old answer\.\nAn old answer\./s);

  await probe(old).sql("UPDATE records SET version = 99");
  expect((await chatStep(old, [callId])).prompt).not.toContain("Kept by");
  await expect(responses.retrieve(id)).rejects.toMatchObject({ status: 404 });
});
