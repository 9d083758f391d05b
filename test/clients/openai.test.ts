import { describe, test } from "vitest";
import { GPT_OSS, useEdge } from "../support/edge.ts";
import { WEATHER } from "../support/harmony.ts";
import { expectLoop, getWeather, QUESTION } from "./loop.ts";
import { openAi } from "./sdks.ts";

const edge = useEdge();
const question = { role: "user", content: QUESTION };

describe.each([false, true])("openai, stream: %s", (stream) => {
  test("Chat's runTools, which sends no reasoning back", () =>
    expectLoop(edge, () => {
      const tools = [{ type: "function", function: { ...WEATHER.function, function: getWeather, parse: JSON.parse } }];
      return openAi(edge)
        .chat.completions.runTools({ model: GPT_OSS, messages: [question], tools, stream })
        .finalContent();
    }));

  function respond(fields) {
    const { responses } = openAi(edge);
    const body = { model: GPT_OSS, tools: [{ type: "function", ...WEATHER.function }], ...fields };
    return stream ? responses.stream(body).finalResponse() : responses.create(body);
  }

  function resultFor({ output }) {
    const call = output.find(({ type }) => type === "function_call");
    return { type: "function_call_output", call_id: call.call_id, output: getWeather(JSON.parse(call.arguments)) };
  }

  test.each([undefined, false])("Responses with the output sent back, store: %s", (store) =>
    expectLoop(edge, async () => {
      const first = await respond({ input: [question], store });
      return (await respond({ input: [question, ...first.output, resultFor(first)], store })).output_text;
    }),
  );

  test("Responses with previous_response_id", () =>
    expectLoop(edge, async () => {
      const first = await respond({ input: QUESTION });
      return (await respond({ previous_response_id: first.id, input: [resultFor(first)] })).output_text;
    }));
});

test("Chat's streamed message, replayed with only the last delta of its reasoning", () =>
  expectLoop(edge, async () => {
    const ask = (messages) =>
      openAi(edge)
        .chat.completions.stream({ model: GPT_OSS, messages, tools: [WEATHER] })
        .finalMessage();
    const first = await ask([question]);
    const [{ id, function: call }] = first.tool_calls;
    const result = { role: "tool", tool_call_id: id, content: getWeather(JSON.parse(call.arguments)) };
    return (await ask([question, first, result])).content;
  }));
