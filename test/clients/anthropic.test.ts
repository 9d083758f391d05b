import { betaTool } from "@anthropic-ai/sdk/helpers/beta/json-schema";
import { describe, test } from "vitest";
import { GPT_OSS, useEdge } from "../support/edge.ts";
import { WEATHER } from "../support/harmony.ts";
import { expectLoop, getWeather, QUESTION } from "./loop.ts";
import { anthropic } from "./sdks.ts";

const edge = useEdge({ settings: { MODELS: JSON.stringify({ "*": GPT_OSS }) } });
const { name, description, parameters } = WEATHER.function;
const question = { role: "user", content: QUESTION };
const base = { model: "a-name-the-client-insists-on", max_tokens: 1024 };

describe.each([false, true])("@anthropic-ai/sdk, stream: %s", (stream) => {
  test.each([undefined, { type: "adaptive" }])("its own loop, thinking: %j", (thinking) =>
    expectLoop(edge, async () => {
      const { messages } = anthropic(edge);
      const ask = (history) => {
        const body = { ...base, thinking, tools: [{ name, description, input_schema: parameters }], messages: history };
        return stream ? messages.stream(body).finalMessage() : messages.create(body);
      };
      const { content } = await ask([question]);
      const { id, input } = content.at(-1);
      const result = { role: "user", content: [{ type: "tool_result", tool_use_id: id, content: getWeather(input) }] };
      return (await ask([question, { role: "assistant", content }, result])).content.at(-1).text;
    }),
  );

  test("the tool runner, which asks for a thread first", () =>
    expectLoop(edge, async () => {
      const tools = [betaTool({ name, description, inputSchema: parameters, run: getWeather })];
      const runner = anthropic(edge).beta.messages.toolRunner({ ...base, messages: [question], tools, stream });
      return (await runner.runUntilDone()).content[0].text;
    }));
});
