import { createOpenAI } from "@ai-sdk/openai";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { generateText, stepCountIs, streamText, tool } from "ai";
import { describe, expect, test } from "vitest";
import * as z from "zod";
import { GPT_OSS, KEY, useEdge } from "../support/edge.ts";
import { ANSWER, ANSWERING, expectLoop, getWeather, QUESTION } from "./loop.ts";

const edge = useEdge();
const connection = () => ({ baseURL: `${edge.url}/v1`, apiKey: KEY });
const tools = { get_weather: tool({ inputSchema: z.object({ city: z.string() }), execute: getWeather }) };
const unstored = { openai: { store: false, forceReasoning: true, reasoningEffort: "high" } };

const SETUPS = {
  "openai, Responses by reference": () => ({ model: createOpenAI(connection())(GPT_OSS) }),
  "openai, Responses with store: false": () => ({
    model: createOpenAI(connection())(GPT_OSS),
    providerOptions: unstored,
  }),
  "openai, Chat": () => ({ model: createOpenAI(connection()).chat(GPT_OSS) }),
  "openai-compatible": () => ({ model: createOpenAICompatible({ name: "edge", ...connection() })(GPT_OSS) }),
};

describe.each([
  ["generateText", generateText],
  ["streamText", streamText],
])("ai's %s", (_, generate) => {
  test.each(Object.keys(SETUPS))("%s", (name) =>
    expectLoop(edge, async () => {
      const result = await generate({ ...SETUPS[name](), tools, prompt: QUESTION, stopWhen: stepCountIs(2) });
      return result.text;
    }),
  );

  test("shows reasoning, and sends an answer back as a reference", async () => {
    edge.origin.play(ANSWERING);
    const model = createOpenAI(connection())(GPT_OSS);
    const question = { role: "user", content: QUESTION };
    const first = await generate({ model, messages: [question] });
    expect(await first.reasoningText).toBe("Now I know.");

    const { messages } = await first.response;
    await generateText({ model, messages: [question, ...messages, { role: "user", content: "Thanks." }] });
    expect(edge.origin.asks[1].prompt).toContain(`<|channel|>final<|message|>${ANSWER}<|end|>`);
    expect(edge.origin.asks[1].prompt).not.toContain("Now I know.");
  });
});
