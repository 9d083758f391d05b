import { describe, expect, test } from "vitest";
import { loadCases, SPLITTERS } from "../../support/cases.ts";
import { expectCase } from "../../support/expect-case.ts";
import { call, think, WEATHER } from "../../support/harmony.ts";
import { playTurn, readChat } from "../../support/in-process.ts";
import { xmlCall } from "../../support/template-model.ts";

const OSLO = { name: "get_weather", arguments: '{"city":"Oslo"}' };
const HERMES = '<tool_call>\n{"name": "get_weather", "arguments": {"city": "Oslo"}}\n</tool_call>';
const NAMED = { tools: [WEATHER], tool_choice: { type: "function", function: { name: "get_weather" } } };
const JSON_MODE = { response_format: { type: "json_object" } };

/** Reads a reply whole, a character at a time and at seeded random splits, and gives the one result. */
async function read(reply, request = { tools: [WEATHER] }, opensThink = false) {
  const [whole, ...others] = await Promise.all(SPLITTERS.map((split) => readChat(reply, split, request, opensThink)));
  for (const other of others) expect(other).toEqual(whole);
  return whole;
}

describe("every fixture, however it is split", () => {
  test.each([...loadCases("chat"), ...loadCases("chat-variants")])(
    "$id",
    async ({ origin, request, expect: expected }) => {
      expectCase(await read(origin, request, request.model === "deepseek-ai/DeepSeek-R1"), expected);
    },
  );
});

test("an opening tag that the origin left in the reasoning goes", async () => {
  expect(await read({ reasoning: "<think>\nHm.", content: "Yes." })).toMatchObject({
    reasoning: "Hm.",
    content: "Yes.",
  });
});

describe("leaked calls", () => {
  test.each([
    ["with no closing tag", HERMES.replace("</tool_call>", "")],
    ["with a brace missing", HERMES.replace("}}", "}")],
    ["with encoded arguments", '<tool_call>{"name":"get_weather","arguments":"{\\"city\\":\\"Oslo\\"}"}</tool_call>'],
    ["in a list", '<tool_call>[{"name":"get_weather","parameters":{"city":"Oslo"}}]</tool_call>'],
    ["in Llama's form", '<function=get_weather>{"city":"Oslo"}</function>'],
    ["in Harmony", call("get_weather", '{"city":"Oslo"}')],
    ["before a stop token", `${HERMES}<|im_end|>`],
  ])("%s", async (_, content) => {
    expect(await read({ content })).toMatchObject({ content: "", calls: [OSLO] });
  });

  test("a closing tag inside a string is part of the value", async () => {
    const { calls } = await read({ content: HERMES.replace("Oslo", "a </tool_call> b") });
    expect(calls).toEqual([{ name: "get_weather", arguments: '{"city":"a </tool_call> b"}' }]);
  });

  test.each([
    "Qwen wraps calls in <tool_call> and </tool_call> tags.",
    "Inline `<tool_call>{}</tool_call>` and ``a ` <think>`` are code.",
    "~~~\n<think>\n~~~",
    "The token <|end|> closes a message, and <|channel|> names one.",
    "a < b, and <thin",
  ])("%j is only text", async (content) => {
    expect(await read({ content })).toMatchObject({ content, reasoning: "", calls: [], repairs: [] });
  });

  test("with no tools declared, call markup is left to the client", async () => {
    expect((await read({ content: HERMES }, {})).content).toBe(HERMES);
  });

  test.each([
    ["XML that never closes", "<function=get_weather>\n<parameter=city>\nOs"],
    ["values beside the name", '<tool_call>{"name":"get_weather","city":"Oslo"}</tool_call>'],
    ["a string that never ends", '<tool_call>{"name":"get_weather","arguments":{"city":"Os'],
  ])("%s is asked for again, and never shown", async (_, content) => {
    expect(await read({ content })).toMatchObject({ content: "", calls: [], fault: "invalid_arguments" });
  });

  test("XML values take their schema's types, and keep their digits", async () => {
    const properties = {
      id: { type: "integer" },
      on: { type: "boolean" },
      tags: { type: "array" },
      code: { type: "string" },
    };
    const tools = [{ function: { name: "f", parameters: { properties } } }];
    const values = { id: "12345678901234567890", on: "True", tags: '["a", 1]', code: "  007\n" };
    const fields = Object.entries(values).map(([key, value]) => `<parameter=${key}>\n${value}\n</parameter>\n`);
    const { calls } = await read({ content: `<function=f>\n${fields.join("")}</function>` }, { tools });
    expect(calls[0].arguments).toBe('{"id":12345678901234567890,"on":true,"tags":["a",1],"code":"  007\\n"}');
  });

  test("white space before a leaked recipient is read the same however it is split", async () => {
    const content = `${" ".repeat(20)}to=functions.${think("Hm.")}<|channel|>final<|message|>Yes.`;
    expect((await read({ content })).content.trim()).toBe("Yes.");
  });

  test("leaked Harmony keeps its reasoning out of the answer", async () => {
    const content = `${think("Hm.")}<|channel|>final<|message|>Yes.<|return|>`;
    expect(await read({ content })).toMatchObject({ reasoning: "Hm.", content: "Yes.", repairs: ["leaked_harmony"] });
  });
});

describe("forced JSON", () => {
  test("a whole call is unwrapped for a named tool", async () => {
    expect((await read({ content: '{"name":"get_weather","arguments":{"city":"Oslo"}}' }, NAMED)).calls).toEqual([
      OSLO,
    ]);
  });

  test("a parameter called name is not taken for the tool's", async () => {
    const request = { tools: [{ function: { name: "greet" } }], tool_choice: { function: { name: "greet" } } };
    expect((await read({ reasoning: '{"name":"Ada"}' }, request)).calls).toEqual([
      { name: "greet", arguments: '{"name":"Ada"}' },
    ]);
  });

  test("the tail of the reasoning, and its closing tag, may come before the call", async () => {
    const result = await read({ reasoning: "Pick Os", content: 'lo.\n</think>{"city":"Oslo"}' }, NAMED);
    expect(result).toMatchObject({ reasoning: "Pick Oslo.\n", content: "", calls: [OSLO] });
  });

  test("prose that answers a demand for a call never reaches the client", async () => {
    expect(await read({ content: "It is mild." }, NAMED)).toMatchObject({ content: "", fault: "tool_choice" });
  });

  test("reasoning that only opens with a bracket is released", async () => {
    const result = await read({ reasoning: "[Step 1] Pick.", content: '{"a":1}' }, JSON_MODE);
    expect(result).toMatchObject({ reasoning: "[Step 1] Pick.", content: '{"a":1}' });
  });

  test("a draft in the reasoning is not the answer when one follows", async () => {
    expect(await read({ reasoning: '{"a":0}', content: '{"a":1}' }, JSON_MODE)).toMatchObject({ content: '{"a":1}' });
  });

  test.each(['```json\n{"a":1}\n```', 'Sure: {"a":1}', '{"a":1}\nAnything else?'])(
    "%j gives the JSON alone",
    async (content) => {
      expect(await read({ content }, JSON_MODE)).toMatchObject({ content: '{"a":1}', repairs: ["text_around_json"] });
    },
  );

  test("tags inside a JSON answer's strings stay", async () => {
    const content = '{"tip":"use <think> and </think>"}';
    expect((await read({ content }, JSON_MODE)).content).toBe(content);
  });
});

describe("a whole turn that is a call with no markup", () => {
  const BARE = '{"name": "get_weather", "arguments": {"city": "Oslo"}}';

  test.each([BARE, `<function>${BARE}</function>`])("is a call: %s", async (content) => {
    expect(await read({ content })).toMatchObject({ content: "", calls: [OSLO], finish: "tool_calls" });
  });

  test("is the answer where the request asks for JSON", async () => {
    const turn = await read({ content: BARE }, { tools: [WEATHER], ...JSON_MODE });
    expect(turn).toMatchObject({ content: BARE, calls: [] });
  });

  test("is the answer where the request forbids calls", async () => {
    const turn = await read({ content: BARE }, { tools: [WEATHER], tool_choice: "none" });
    expect(turn).toMatchObject({ content: BARE, calls: [] });
  });

  test.each(["code", "pre", "example", ""])("is the answer where <%s> only shows it", async (tag) => {
    const content = `<${tag}>${BARE}</${tag}>`;
    expect(await read({ content })).toMatchObject({ content, calls: [] });
  });
});

test("a call whose first key opens with the call's own tag is asked for again", async () => {
  const broken = { content: "<tool_call>get_weather<tool_call>city</arg_key><arg_value>Oslo</arg_value></tool_call>" };
  const origin = { models: [{ id: "zai-org/GLM-5" }] };
  const turn = await playTurn({ model: "zai-org/GLM-5", tools: [WEATHER] }, [broken, { calls: [OSLO] }], { origin });
  expect(turn).toMatchObject({ content: "", calls: [OSLO], finish: "tool_calls" });
  expect(turn.asks).toHaveLength(2);
});

test.each([
  ["Qwen4-32B", "Hm.</think>", xmlCall("get_weather", { city: "Oslo" })],
  ["Step-5-Flash", "Hm.</think>", xmlCall("get_weather", { city: "Oslo" })],
  [
    "Hy4-preview",
    "Hm.</think:6124c78e>",
    "<tool_calls@><tool_call@>get_weather<arg_key@>city</arg_key@><arg_value@>Oslo</arg_value@></tool_call@></tool_calls@>",
  ],
])("%s is read, when asked to think, where the server can neither render nor parse", async (model, thought, markup) => {
  const origin = { models: [{ id: model }], tokenize: false, routes: {}, sample: () => ({ content: "Hm" }) };
  const content = thought + markup.replaceAll("@", ":6124c78e");
  const turn = await playTurn({ model, tools: [WEATHER], reasoning_effort: "high" }, [{ content }], { origin });
  expect(turn).toMatchObject({ reasoning: "Hm.", content: "", calls: [OSLO] });
});
