import { describe, expect, test } from "vitest";
import { chat } from "../support/chat.ts";
import { forThisTest, QWEN, startEdge, useEdge } from "../support/edge.ts";

describe("a model whose template opens a think block", () => {
  const edge = useEdge({ origin: { models: [{ id: "r1", max_model_len: 9000, opensThink: true }] } });

  test("starts its content inside the reasoning", async () => {
    edge.origin.play({ content: "Multiply.</think>42" });
    expect(await chat(edge, { model: "r1" })).toMatchObject({ reasoning: "Multiply.", content: "42" });
  });

  test("does not, for the rest of the turn, once the origin has split reasoning off itself", async () => {
    edge.origin.play({ reasoning: "Multiply." }, { content: "42" });
    expect(await chat(edge, { model: "r1" })).toMatchObject({ reasoning: "Multiply.", content: "42" });
  });
});

describe("vLLM makes a grammar of a tool's schema only if the tool is strict", () => {
  const edge = useEdge();
  const object = (word) => ({ type: "object", properties: { word }, required: ["word"] });
  const WHOLE = object({ type: "string", pattern: "^\\p{L}+$", minLength: 1 });
  const SAFE = object({ type: "string", minLength: 1 });
  const NAMED = { type: "function", function: { name: "save" } };
  const FORMAT = { type: "json_object" };
  const CALL = { name: "save", arguments: '{"word":"a"}' };

  /** How `save` is declared in the last request, once the client has its call. */
  async function declared(request, strict, ...before) {
    const tools = ["save", "send"].map((name) => ({ type: "function", function: { name, parameters: WHOLE, strict } }));
    edge.origin.play(...before, { calls: [CALL] });
    expect((await chat(edge, { model: QWEN, tools, ...request })).calls).toEqual([CALL]);
    return edge.origin.asks.at(-1).body.tools[0].function;
  }

  test("so a schema that goes out whole is never strict", async () => {
    expect(await declared({}, true)).toEqual({ name: "save", parameters: WHOLE });
  });

  test.each([NAMED, "required"])("so under tool_choice %j it is as strict as the client made it", async (choice) => {
    expect(await declared({ tool_choice: choice }, true)).toEqual({ name: "save", parameters: SAFE, strict: true });
    expect(await declared({ tool_choice: choice }, false)).toEqual({ name: "save", parameters: SAFE });
  });

  test.each([
    ["wrong arguments", {}, { calls: [{ name: "save", arguments: '{"term":"a"}' }] }],
    ["no call under required", { tool_choice: "required" }, { reasoning: "Hm." }],
  ])("so it is strict after %s", async (_, request, first) => {
    expect(await declared(request, false, first)).toEqual({ name: "save", parameters: SAFE, strict: true });
  });

  test("so it is strict beside a format, whose grammar would forbid the call", async () => {
    const parameters = object({ type: "string" });
    expect(await declared({ response_format: FORMAT }, false)).toEqual({ name: "save", parameters, strict: true });
    expect(await declared({ response_format: FORMAT }, true)).toEqual({ name: "save", parameters: SAFE, strict: true });
  });
});

test.each([
  ["Qwen/Qwen3-8B", "0.35.0", 10],
  ["Qwen/Qwen3-8B", "0.41.2", 10],
  ["Qwen/Qwen3-8B", "0.1.dev1+g1a2b3c", undefined],
  ["Qwen/Qwen3-8B", "0.30.0", undefined],
  ["ibm-granite/granite-4.0-micro", "0.35.0", undefined],
  ["house", "0.35.0", undefined],
])("%s on vLLM %s is asked for a stream_interval of %s", async (id, version, interval) => {
  const edge = await forThisTest(startEdge({ origin: { ownedBy: "vllm", models: [{ id }], version } }));
  edge.origin.play({ content: "Yes." });
  // The release is learnt beside the first request.
  for (let count = 0; count < 3; count++) await chat(edge, { model: id });
  expect(edge.origin.asks[2].body.stream_interval).toBe(interval);
});

test.each([
  ["vllm", "What does </tool_call> mean?", undefined],
  ["vllm", "What does <|im_end|> mean?", undefined],
  ["vllm", "What does </div> mean?", 10],
  ["vllm-frontend-rs", "What does </tool_call> mean?", 16],
])("%s, asked %j, gets a stream_interval of %s", async (ownedBy, content, interval) => {
  const edge = await forThisTest(
    startEdge({ origin: { ownedBy, models: [{ id: "Qwen/Qwen3-8B" }], version: "0.36.0" } }),
  );
  edge.origin.play({ content: "Yes." });
  await chat(edge, { model: "Qwen/Qwen3-8B", messages: [{ role: "user", content }] });
  expect(edge.origin.asks[0].body.stream_interval).toBe(interval);
});
