import OpenAI from "openai";
import { afterAll, describe, expect, test } from "vitest";
import { startDemoOrigin } from "../../../src/cli/demo/origin.ts";
import { DEMO_GPT_OSS, DEMO_QWEN, EXAMPLES } from "../../../src/inspector/demo-examples.ts";
import { KEY, startProxy } from "../../support/edge.ts";
import { WEATHER } from "../../support/harmony.ts";

const HELLO = "Hello! This is a scripted demo, not a model. Give me a get_weather tool and ask about the weather.";
const CALL = [{ name: "get_weather", arguments: '{"city":"Oslo"}' }];
const HISTORY =
  'My prompt sets reasoning to "high", has the arguments {"city":"Oslo"}, and has the result on the commentary channel.';

/** For each example: the calls or the answer, the repair that it shows, and how many generations it takes. */
const EXPECTED = {
  "swallowed call": [CALL, ["call_token_missing"], 1],
  "no channel": [HELLO, ["unchanneled_text"], 1],
  "untidy history": [HISTORY, [], 1],
  "misfiled json": [CALL, ["forced_json"], 1],
  "stray constrain": [CALL, ["constrain_as_recipient"], 1],
  "trailing text": [HELLO, ["stray_text"], 1],
  "leaked call": [CALL, ["leaked_call"], 1],
  "empty turn": [CALL, ["empty_turn"], 2],
  "bad arguments": [CALL, ["invalid_arguments"], 2],
  "broken stream": [HELLO, ["failover"], 2],
};

const SCHEMA = {
  type: "object",
  properties: { size: { enum: ["S", "M"] }, count: { type: "integer", minimum: 2 }, tags: { $ref: "#/$defs/tags" } },
  required: ["size", "count", "tags"],
  $defs: { tags: { type: "array", items: { type: "boolean" } } },
};
const FITTING = '{"size":"S","count":2,"tags":[]}';
const ORDER = { type: "function", function: { name: "order", parameters: SCHEMA } };

const origin = await startDemoOrigin();
const proxy = await startProxy({ ORIGINS: origin.url });
const client = new OpenAI({ baseURL: `${proxy.url}/v1`, apiKey: KEY, maxRetries: 0 });
afterAll(() => Promise.all([proxy.close(), origin.close()]));

async function ask(request) {
  const { choices, harmony_edge } = await client.chat.completions.create(request);
  const { message } = choices[0];
  return { message, said: message.tool_calls?.map((call) => call.function) ?? message.content, ...harmony_edge };
}

test.each(EXAMPLES)("$words: $title", async ({ words, request }) => {
  const [said, repairs, generations] = EXPECTED[words];
  expect(await ask(request)).toMatchObject({ said, repairs: expect.arrayContaining(repairs), generations });
});

test.each(EXAMPLES)("$words in the printed request gives a well-formed turn", async ({ words }) => {
  const request = JSON.parse(JSON.stringify(EXAMPLES[0].request).replace(EXAMPLES[0].words, words));
  expect((await ask(request)).said).toEqual(CALL);
});

describe.each([DEMO_GPT_OSS, DEMO_QWEN])("%s", (model) => {
  const user = (content) => [{ role: "user", content }];

  test("calls get_weather with no repair, then answers from its result", async () => {
    const messages = user("How is the weather in São Paulo today?");
    const first = await ask({ model, messages, tools: [ORDER, WEATHER] });
    expect(first).toMatchObject({ said: [{ name: "get_weather", arguments: '{"city":"São Paulo"}' }], repairs: [] });
    messages.push(first.message, { role: "tool", tool_call_id: first.message.tool_calls[0].id, content: "31 °C" });
    expect(await ask({ model, messages, tools: [ORDER, WEATHER] })).toMatchObject({ said: "The tool reports: 31 °C" });
  });

  test.each(["required", { type: "function", function: { name: "order" } }])(
    "obeys tool_choice %j",
    async (tool_choice) => {
      const { said } = await ask({ model, messages: user("Hi"), tools: [ORDER], tool_choice });
      expect(said).toEqual([{ name: "order", arguments: FITTING }]);
    },
  );

  test("obeys tool_choice none", async () => {
    const { said } = await ask({ model, messages: user("Weather?"), tools: [WEATHER], tool_choice: "none" });
    expect(said).toBe(HELLO);
  });

  test.each([
    [{ type: "json_schema", json_schema: { name: "order", schema: SCHEMA, strict: true } }, FITTING],
    [{ type: "json_object" }, "{}"],
  ])("obeys response_format %#", async (response_format, expected) => {
    expect((await ask({ model, messages: user("Hi"), response_format })).said).toBe(expected);
  });
});
