import { beforeEach, expect, test } from "vitest";
import { ANSWER, ANSWERING, CALLING, THOUGHT } from "../../clients/loop.ts";
import { openAi } from "../../clients/sdks.ts";
import { chatStep } from "../../memory/probe.ts";
import { GPT_OSS, useEdge } from "../../support/edge.ts";
import { WEATHER } from "../../support/harmony.ts";

const edge = useEdge();
const responses = () => openAi(edge).responses;
const respond = (input, fields) => responses().create({ model: GPT_OSS, input, ...fields });
const reference = ({ id }) => ({ type: "item_reference", id });

beforeEach(() => edge.origin.play(ANSWERING));

test("GET gives back what a stream completed with", async () => {
  const events = [];
  for await (const event of await respond("Hello.", { stream: true })) events.push(event);
  const { response } = events.at(-1);
  expect(await (await edge.request(`/v1/responses/${response.id}`)).json()).toEqual(response);
});

test("previous_response_id carries the history but not the instructions, and can branch", async () => {
  const { id } = await respond("First.", { instructions: "Old rule." });
  await respond("Left.", { previous_response_id: id });
  await respond("Right.", { previous_response_id: id, instructions: "New rule." });
  const { prompt } = edge.origin.asks[2];
  expect(prompt).toMatch(/New rule\..*First\..*It is 4 C\..*Right\./s);
  expect(prompt).not.toMatch(/Old rule|Left/);
});

test("DELETE erases a response with its reasoning", async () => {
  edge.origin.play(CALLING);
  const { id, output } = await respond("Hello.", { tools: [{ type: "function", ...WEATHER.function }] });
  const deletion = await edge.request(`/v1/responses/${id}`, { method: "DELETE" });
  expect(await deletion.json()).toEqual({ id, object: "response", deleted: true });

  await expect(responses().retrieve(id)).rejects.toMatchObject({ status: 404 });
  await expect(responses().delete(id)).rejects.toMatchObject({ status: 404 });
  await expect(respond([reference(output[0])])).rejects.toMatchObject({ status: 404, param: "input[0].id" });
  expect((await chatStep(edge, [output[1].call_id])).prompt).not.toContain(THOUGHT);
});

test("a chain with a deleted link is an error that names the link, never a shorter history", async () => {
  const first = await respond("First.");
  const second = await respond("Second.", { previous_response_id: first.id });
  await responses().delete(first.id);
  await expect(respond("Third.", { previous_response_id: second.id })).rejects.toMatchObject({
    status: 400,
    param: "previous_response_id",
    message: expect.stringContaining(first.id),
  });
  expect((await responses().retrieve(second.id)).output_text).toBe(ANSWER);
});

test("nothing can refer to a response that was not stored, or never was", async () => {
  const { id, output } = await respond("Hello.", { store: false });
  for (const missing of [id, "resp_1", "__proto__"]) {
    await expect(responses().retrieve(missing)).rejects.toMatchObject({ status: 404 });
    await expect(respond("Go on.", { previous_response_id: missing })).rejects.toMatchObject({
      status: 400,
      code: "previous_response_not_found",
    });
  }
  await expect(respond([reference(output[1])])).rejects.toMatchObject({ status: 404 });
  expect(edge.origin.asks).toHaveLength(1);
});

test("a reference must be an item's exact id, and come once", async () => {
  const [reasoning, message] = (await respond("Hello.")).output;
  await expect(respond([{ id: reasoning.id.replace("rs_", "msg_") }])).rejects.toMatchObject({ status: 404 });
  await expect(respond([{ id: `${message.id}0` }])).rejects.toMatchObject({ status: 404 });
  await expect(respond([reference(message), reference(message)])).rejects.toThrow("twice");
});

test("a result needs the response that made its call, unless the client trimmed a history of its own", async () => {
  const stale = await respond("Hello.");
  const result = { type: "function_call_output", call_id: "call_gone", output: "4 C" };
  const refusal = { status: 400, param: "input[0].call_id", message: expect.stringContaining("previous_response_id") };
  await expect(respond([result])).rejects.toMatchObject(refusal);
  await expect(respond([result], { previous_response_id: stale.id })).rejects.toMatchObject(refusal);
  await respond([{ role: "user", content: "Weather?" }, result]);
  expect(edge.origin.asks[1].prompt).toContain("4 C");
});
