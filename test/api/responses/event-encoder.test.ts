import { createOpenAI } from "@ai-sdk/openai";
import { streamText } from "ai";
import { expect, test } from "vitest";
import { ANSWERING, QUESTION } from "../../clients/loop.ts";
import { eventsOf, openAi } from "../../clients/sdks.ts";
import { GPT_OSS, KEY, useEdge } from "../../support/edge.ts";
import { answer, call, preamble, think } from "../../support/harmony.ts";

const edge = useEdge({ settings: { RESCUES_OFF: "failover" } });
const body = { model: GPT_OSS, input: QUESTION, tools: [{ type: "function", name: "look" }], stream: true };
const aiSdkStream = (options) =>
  streamText({
    model: createOpenAI({ baseURL: `${edge.url}/v1`, apiKey: KEY })(GPT_OSS),
    prompt: QUESTION,
    ...options,
  });

const item = (...events) => ["output_item.added", ...events, "output_item.done"];
const part = (name) => ["content_part.added", `${name}.delta`, `${name}.done`, "content_part.done"];
const SUMMARY = ["part.added", "text.delta", "text.done", "part.done"].map((name) => `reasoning_summary_${name}`);

test("reasoning and text that alternate become items in order, each opened and closed", async () => {
  edge.origin.play({ text: think("First.") + preamble("Looking.") + think("Second.") + call("look", "{}") });
  const events = await eventsOf(await edge.post("/v1/responses", body));
  const names = events.map(({ type }) => type.replace("response.", ""));
  expect(names.filter((name, index) => name !== names[index - 1])).toEqual([
    "created",
    "in_progress",
    ...item(...part("reasoning_text"), ...SUMMARY),
    ...item(...part("output_text")),
    ...item(...part("reasoning_text"), ...SUMMARY),
    ...item("function_call_arguments.delta", "function_call_arguments.done"),
    "completed",
  ]);
  expect(events.map((event) => event.sequence_number)).toEqual([...events.keys()]);

  const { output } = events.at(-1).response;
  for (const { item_id, output_index } of events.filter((event) => event.item_id)) {
    expect(output[output_index].id).toBe(item_id);
  }
  edge.origin.play(ANSWERING);
  await openAi(edge).responses.create({ model: GPT_OSS, input: output });
  expect(edge.origin.asks[0].prompt).toMatch(
    /analysis<\|message\|>First\.\nSecond\.<.*commentary<\|message\|>Looking\.</s,
  );
});

test("a failure mid-stream is an error event and then response.failed, which the SDKs raise", async () => {
  edge.origin.play({ text: answer("One two three four"), fault: { after: 6, kind: "error" }, delay: 30 });
  const [error, failed] = (await eventsOf(await edge.post("/v1/responses", body))).slice(-2);
  expect(error).toMatchObject({ type: "error", code: "origin_error", error: { message: error.message } });
  expect(failed).toMatchObject({
    type: "response.failed",
    response: {
      status: "failed",
      error: { code: "server_error", harmony_edge_code: "origin_error", message: error.message },
      output: [{ status: "incomplete" }],
    },
  });

  await expect(openAi(edge).responses.stream(body).finalResponse()).rejects.toThrow(error.message);
  const errors = [];
  await aiSdkStream({ onError: (event) => errors.push(event.error) }).consumeStream();
  expect(JSON.stringify(errors[0])).toContain("origin_error");
});
