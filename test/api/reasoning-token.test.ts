import { describe, expect, test } from "vitest";
import { CALLING, QUESTION, RESULT, THOUGHT } from "../clients/loop.ts";
import { GPT_OSS, KEY, useEdge } from "../support/edge.ts";
import { WEATHER } from "../support/harmony.ts";

const OTHER_KEY = "other-key";
// With storage off, reasoning can come back only in a token. The two instances share nothing but their clients' keys.
const first = useEdge({ settings: { STORAGE: "off", API_KEYS: `${KEY} ${OTHER_KEY}` } });
const second = useEdge({ settings: { STORAGE: "off", API_KEYS: JSON.stringify({ b: OTHER_KEY, a: KEY }) } });
const question = { role: "user", content: QUESTION };
const BESIDE = "The text beside the token.";

const RESPONSES = {
  path: "/v1/responses",
  fields: { tools: [{ type: "function", ...WEATHER.function }], include: ["reasoning.encrypted_content"] },
  asking: { input: [question] },
  tokenIn: ({ output }) => output[0].encrypted_content,
  handingBack: (encrypted_content) => ({
    input: [
      question,
      { type: "reasoning", summary: [{ text: BESIDE }], encrypted_content },
      { type: "function_call", call_id: "c", name: "get_weather", arguments: "{}" },
      { type: "function_call_output", call_id: "c", output: RESULT },
    ],
  }),
};

const MESSAGES = {
  path: "/v1/messages",
  fields: { tools: [{ name: "get_weather" }], thinking: { type: "adaptive" } },
  asking: { messages: [question] },
  tokenIn: ({ content }) => content[0].signature,
  handingBack: (signature) => ({
    messages: [
      question,
      {
        role: "assistant",
        content: [
          { type: "thinking", thinking: BESIDE, signature },
          { type: "tool_use", id: "c", name: "get_weather", input: {} },
        ],
      },
      { role: "user", content: [{ type: "tool_result", tool_use_id: "c", content: RESULT }] },
    ],
  }),
};

describe.each([
  ["encrypted_content", RESPONSES],
  ["signature", MESSAGES],
])("%s", (_, { path, fields, asking, tokenIn, handingBack }) => {
  async function post(edge, body, key = KEY) {
    edge.origin.play(CALLING);
    const headers = { authorization: `Bearer ${key}` };
    return (await edge.post(path, { model: GPT_OSS, ...fields, ...body }, { headers })).json();
  }

  const newToken = async () => tokenIn(await post(first, asking));

  /** The past reasoning that the second instance shows the model. */
  async function reasoningFrom(token, key) {
    await post(second, handingBack(token), key);
    return /analysis<\|message\|>(.*?)<\|end\|>/.exec(second.origin.asks[0].prompt)[1];
  }

  test("shows neither the reasoning nor that two are the same", async () => {
    const token = await newToken();
    expect(token).toMatch(/^he2\./);
    expect(token + Buffer.from(token.slice(4), "base64")).not.toContain(THOUGHT);
    expect(await newToken()).not.toBe(token);
  });

  test("opens on another instance, with the same key", async () => {
    expect(await reasoningFrom(await newToken())).toBe(THOUGHT);
  });

  test("counts as another server's with another key", async () => {
    expect(await reasoningFrom(await newToken(), OTHER_KEY)).toBe(BESIDE);
  });

  test("counts as another server's once it is changed", async () => {
    const bytes = Buffer.from((await newToken()).slice(4), "base64");
    bytes[bytes.length >> 1] ^= 1;
    expect(await reasoningFrom(`he2.${bytes.toString("base64")}`)).toBe(BESIDE);
  });

  test("still opens in its first form", async () => {
    expect(await reasoningFrom(`he1.${btoa(JSON.stringify(THOUGHT))}`)).toBe(THOUGHT);
  });
});
