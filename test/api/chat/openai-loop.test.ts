import OpenAI from "openai";
import { describe, expect, test } from "vitest";
import { GPT_OSS, KEY, QWEN, useEdge } from "../../support/edge.ts";
import { answer, call, think, WEATHER } from "../../support/harmony.ts";

const edge = useEdge();
const client = () => new OpenAI({ baseURL: `${edge.url}/v1`, apiKey: KEY, maxRetries: 0 });

const PLAYS = {
  [GPT_OSS]: [
    { text: think("Oslo first.") + call("get_weather", '{"city":"Oslo"}'), swallowStop: true },
    { text: think("Now Rome.") + call("Get-Weather", "{'city': 'Rome'}") },
    { text: think("Compare.") + answer("Rome is warmer.") },
  ],
  [QWEN]: [
    { reasoning: "Oslo first.", calls: [{ name: "get_weather", arguments: '{"city": "Oslo"}' }] },
    { content: '<think>Now Rome.</think><tool_call>{"name":"get_weather","arguments":{"city":"Rome"}}</tool_call>' },
    { reasoning: "Compare.", content: "\n\nRome is warmer." },
  ],
};

describe.each([GPT_OSS, QWEN])("%s", (model) => {
  test.each([true, false])("the openai package runs a tool loop of three turns (stream: %s)", async (stream) => {
    edge.origin.play(...PLAYS[model]);
    const cities = [];
    const lookUp = ({ city }) => `${city}: ${10 * cities.push(city)} degrees`;
    const runner = client().chat.completions.runTools({
      model,
      stream,
      messages: [{ role: "user", content: "Oslo or Rome?" }],
      tools: [{ type: "function", function: { ...WEATHER.function, function: lookUp, parse: JSON.parse } }],
    });
    expect(await runner.finalContent()).toBe("Rome is warmer.");
    expect(cities).toEqual(["Oslo", "Rome"]);
    expect(edge.origin.asks).toHaveLength(3);
    expect(JSON.stringify(edge.origin.asks[2].body)).toMatch(/Oslo: 10 degrees.*Rome: 20 degrees/);
  });
});

test("the openai package raises a failure in mid-stream", async () => {
  edge.origin.play({ text: think("Hm.") });
  const stream = client().chat.completions.stream({ model: GPT_OSS, messages: [{ role: "user", content: "Hi" }] });
  await expect(stream.finalMessage()).rejects.toThrow("neither an answer nor a call");
});

test("the openai package lists and retrieves models", async () => {
  expect((await client().models.list()).data.map(({ id }) => id)).toEqual([GPT_OSS, QWEN]);
  expect(await client().models.retrieve(QWEN)).toMatchObject({ id: QWEN, format: "hermes" });
});
