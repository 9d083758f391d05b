import { HumanMessage } from "@langchain/core/messages";
import { tool } from "@langchain/core/tools";
import { ChatOpenAI } from "@langchain/openai";
import { describe, test, vi } from "vitest";
import * as z from "zod";
import { GPT_OSS, KEY, useEdge } from "../support/edge.ts";
import { expectLoop, getWeather, QUESTION } from "./loop.ts";

for (const prefix of ["LANGSMITH", "LANGCHAIN"]) {
  for (const name of ["TRACING", "TRACING_V2"]) vi.stubEnv(`${prefix}_${name}`, "false");
}

const edge = useEdge();
const weather = tool(getWeather, { name: "get_weather", schema: z.object({ city: z.string() }) });

async function gather(chunks) {
  let message = null;
  for await (const chunk of await chunks) message = message?.concat(chunk) ?? chunk;
  return message;
}

describe.each([
  ["Chat", {}],
  ["Responses", { useResponsesApi: true }],
])("@langchain/openai over %s", (_, options) => {
  test.each([false, true])("stream: %s", (stream) =>
    expectLoop(edge, async () => {
      const configuration = { baseURL: `${edge.url}/v1` };
      const model = new ChatOpenAI({ model: GPT_OSS, apiKey: KEY, configuration, ...options }).bindTools([weather]);
      const ask = (messages) => (stream ? gather(model.stream(messages)) : model.invoke(messages));
      const question = new HumanMessage(QUESTION);
      const first = await ask([question]);
      return (await ask([question, first, await weather.invoke(first.tool_calls[0])])).text;
    }),
  );
});
