// The five faults that this project exists for, from the client's request to its reply, in workerd.
import { describe, expect, test } from "vitest";
import { chat } from "./support/chat.ts";
import { QWEN, useEdge } from "./support/edge.ts";
import { answer, call, NEXT, think, WEATHER } from "./support/harmony.ts";

const edge = useEdge();
const OSLO = { name: "get_weather", arguments: '{"city":"Oslo"}' };

describe.each([true, false])("stream: %s", (stream) => {
  const ask = (request) => chat(edge, { tools: [WEATHER], stream, ...request });

  test("1. the origin swallows <|call|>, and the call still arrives", async () => {
    edge.origin.play({ text: think("Look it up.") + call("get_weather", '{"city":"Oslo"}'), swallowStop: true });
    expect(await ask()).toMatchObject({
      calls: [OSLO],
      finish: "tool_calls",
      repairs: ["call_token_missing"],
      generations: 1,
    });
  });

  test("2. results go on commentary, arguments are compact, effort is read, and channel-less text is no answer", async () => {
    edge.origin.play({ text: `<|message|>We need to… …${NEXT}${answer("Mild.")}` });
    const messages = [
      { role: "user", content: "Weather?" },
      {
        role: "assistant",
        tool_calls: [{ id: "1", function: { name: "get_weather", arguments: '{ "city": "Oslo" }' } }],
      },
      { role: "tool", tool_call_id: "1", content: "14" },
    ];
    expect(await ask({ messages, reasoning_effort: " HIGH " })).toMatchObject({
      content: "Mild.",
      repairs: ["unchanneled_text"],
    });
    const { prompt } = edge.origin.asks[0];
    expect(prompt).toContain("Reasoning: high\n");
    expect(prompt).toContain('<|message|>{"city":"Oslo"}<|call|>');
    expect(prompt).toContain("<|start|>functions.get_weather to=assistant<|channel|>commentary<|message|>14<|end|>");
  });

  test.each([
    ["required", '[{"name": "get_weather", "parameters": {"city": "Oslo"}}]', 1],
    ["required", '[{"name": "get_weather", "parameters": {"city": "Oslo"}}]', 3],
    [{ type: "function", function: { name: "get_weather" } }, '{"city": "Oslo"}', 1],
    [{ type: "function", function: { name: "get_weather" } }, '{"city": "Oslo"}', 3],
  ])("3. under tool_choice %j, %s filed as reasoning becomes the call (n = %i)", async (tool_choice, reasoning, n) => {
    edge.origin.play({ reasoning });
    const { choices, repairs } = await ask({ model: QWEN, tool_choice, n });
    expect(choices).toEqual(Array(n).fill({ content: "", reasoning: "", calls: [OSLO], finish: "tool_calls" }));
    expect(repairs).toEqual(["forced_json"]);
  });

  test("4. <|constrain|> is never a recipient, and may stand where to= should", async () => {
    edge.origin.play({ text: "<|channel|>final <|constrain|>json<|message|>{}<|return|>" });
    expect(await ask()).toMatchObject({ content: "{}", calls: [], repairs: [] });
    edge.origin.play({
      text: '<|channel|>commentary <|constrain|>functions.get_weather<|message|>{"city":"Oslo"}<|call|>',
    });
    expect(await ask()).toMatchObject({ calls: [OSLO], repairs: expect.arrayContaining(["constrain_as_recipient"]) });
  });

  test("5. unexpected text at the end is neither an error nor content", async () => {
    edge.origin.play({ text: "<|channel|>final<|message|>Mild.<|end|>That should do.<|return|>" });
    expect(await ask()).toMatchObject({ content: "Mild.", finish: "stop", repairs: ["stray_text"] });
  });
});
