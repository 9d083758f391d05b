import { Agent, OpenAIChatCompletionsModel, OpenAIResponsesModel, run, setTracingDisabled, tool } from "@openai/agents";
import { describe, test } from "vitest";
import * as z from "zod";
import { GPT_OSS, useEdge } from "../support/edge.ts";
import { expectLoop, getWeather, QUESTION } from "./loop.ts";
import { openAi } from "./sdks.ts";

setTracingDisabled(true);

const edge = useEdge();
const parameters = z.object({ city: z.string() });
const tools = [tool({ name: "get_weather", description: "The weather.", parameters, execute: getWeather })];

describe.each([
  ["Responses", OpenAIResponsesModel],
  ["Chat", OpenAIChatCompletionsModel],
])("@openai/agents over %s", (_, Model) => {
  test.each([false, true])("stream: %s", (stream) =>
    expectLoop(edge, async () => {
      const agent = new Agent({ name: "forecaster", tools, model: new Model(openAi(edge), GPT_OSS) });
      const result = await run(agent, QUESTION, { stream });
      await result.completed;
      return result.finalOutput;
    }),
  );
});
