// Turns that look as if they needed a repair, and that one would spoil.
import { describe, expect, test } from "vitest";
import { chat } from "../support/chat.ts";
import { GPT_OSS, useEdge } from "../support/edge.ts";
import { answer, call, think, WEATHER } from "../support/harmony.ts";
import { appendedTo, HERMES, QWEN_XML, template, templateOrigin, WRITE_FILE } from "../support/template-model.ts";

const json = (value) => JSON.stringify(value);
const OSLO = { name: "get_weather", arguments: '{"city":"Oslo"}' };
const writing = (content) => ({ name: "write_file", arguments: json({ path: "a.txt", content }) });
const UNTOUCHED = { repairs: [], generations: 1 };

const rendering = templateOrigin({
  hermes: HERMES,
  xml: QWEN_XML,
  deepseek: "deepseek-ai/DeepSeek-V4",
  kimi: "moonshotai/Kimi-K2-Instruct",
});
const GLM = { id: "glm", root: "zai-org/GLM-4.7", template: (body) => `${template(body)}<think>` };
const edge = useEdge({
  origin: {
    ...rendering,
    models: [...rendering.models, GLM, { id: GPT_OSS, max_model_len: 131072 }],
    sample: () => ({ reasoning: "Hm" }),
  },
});
const ask = (model, request) => chat(edge, { model, tools: [WEATHER, WRITE_FILE], ...request });

test.each([[[]], [[OSLO]]])("text after an empty thought is no reasoning (calls: %j)", async (calls) => {
  edge.origin.play({ content: "The tests pass now.", calls });
  expect(await ask("glm")).toMatchObject({ reasoning: "", content: "The tests pass now.", calls, ...UNTOUCHED });
});

describe("a call that a parser reports with no arguments", () => {
  const GHOST = { name: "write_file", arguments: "{}" };

  test.each(["{}", "", "null"])("is not filled in: the model chooses again from before it (%j)", async (text) => {
    edge.origin.play(
      { reasoning: "Hm.", content: "I could call ", calls: [{ ...GHOST, arguments: text }] },
      { text: "that, but I will not." },
    );
    expect(await ask("hermes")).toMatchObject({
      content: "I could call that, but I will not.",
      calls: [],
      finish: "stop",
    });
    expect(appendedTo(edge.origin.asks[1])).not.toContain("write_file");
    expect(edge.origin.asks[1].body.structured_outputs).toBeUndefined();
  });

  test("is left out beside one that the model did make", async () => {
    edge.origin.play({ calls: [GHOST, OSLO] });
    expect(await ask("hermes")).toMatchObject({ calls: [OSLO], repairs: ["call_dropped"], generations: 1 });
  });
});

test("of a call that gpt-oss botches and writes again, only the second runs", async () => {
  const botched = call("get_weather", '{"town":"Oslo"}').replace("<|call|>", "<|end|><|start|>assistant");
  edge.origin.play({ text: botched + think("That was wrong.") + call(OSLO.name, OSLO.arguments) });
  expect(await ask(GPT_OSS)).toMatchObject({ calls: [OSLO], generations: 1 });
});

test.each([
  ['{"path":"a","content":"A","mode":"420"}', '{"path":"b","content":"B"}', 2],
  ['{"path":"a","content":"A","mode":"420"}', '{"path":"a","content":"A","mode":420}', 1],
  ['{"path":"a","content":"A"}', '{"content":"A","path":"a"}', 1],
  ['{"path":"a","content":"A"}', '{"path":"a","content":"B"}', 2],
])("gpt-oss's calls with %s and then %s are %i", async (first, second, count) => {
  const before = call("write_file", first).replace("<|call|>", "<|end|><|start|>assistant");
  edge.origin.play({ text: before + call("write_file", second) });
  const { calls } = await ask(GPT_OSS);
  expect([calls.length, calls.at(-1).arguments]).toEqual([count, second]);
});

describe("a value that a parser may have misread", () => {
  const SWALLOWED = writing("a</parameter>\n</function>\n<function=get_weather>\n<parameter=city>\nOslo");

  test.each(["a", "b"])("is asked for again if it has swallowed the next call (then: %s)", async (content) => {
    edge.origin.play({ calls: [SWALLOWED] }, { text: writing(content).arguments });
    expect(await ask("xml")).toMatchObject({ calls: [writing(content)], repairs: ["invalid_arguments"] });
  });

  test("is never replaced by a second sample that says something else", async () => {
    edge.origin.play({ calls: [writing("a</｜DSML｜parameter>")] }, { text: writing("b").arguments });
    expect(await ask("deepseek")).toMatchObject({ calls: [writing("a</｜DSML｜parameter>")], generations: 2 });
  });
});

describe.each([GPT_OSS, "kimi", "xml"])("%s writes a file", (model) => {
  const written = async (file) => {
    edge.origin.play({ calls: [file], text: call(file.name, file.arguments) });
    return ask(model);
  };

  test.each([
    ["that ends in a closing tag", '<parameter name="port">80</parameter>'],
    ["of 450 equal lines", "0,0,0,unknown\n".repeat(450)],
  ])("%s", async (_, content) => {
    expect(await written(writing(content))).toMatchObject({ calls: [writing(content)], ...UNTOUCHED });
  });
});

test.each([
  [{ type: "string", description: "A login, or null to unassign." }, '{"assignee":null}'],
  [{ type: "string", description: "A non-null value assigns; null unassigns." }, '{"assignee":null}'],
  [{ type: "string", title: "Nullable login" }, '{"assignee":null}'],
  [{ type: "string", enum: ["ann", null] }, '{"assignee":null}'],
  [{ type: "string", description: "Returns null for nobody, e.g. None." }, "{}"],
  [{ type: "string", default: null }, '{"assignee":null}'],
  [{ type: ["string", "null"] }, '{"assignee":null}'],
  [{ type: "string", description: "A login. It must not be null." }, "{}"],
  [{ type: "string" }, "{}"],
])("a null for %j gives %s", async (assignee, expected) => {
  edge.origin.play({ calls: [{ name: "assign", arguments: '{"assignee":null}' }] });
  const tools = [{ function: { name: "assign", parameters: { type: "object", properties: { assignee } } } }];
  expect(await ask("hermes", { tools })).toMatchObject({ calls: [{ arguments: expected }], generations: 1 });
});

test.each([
  "The last token was `<|message|>`.",
  "A header has <|channel|> in it.",
  'It waits for "<|start|>assistant".',
])("gpt-oss speaks of its own tokens: %s", async (content) => {
  edge.origin.play({ text: think(content) + answer(content) });
  expect(await ask(GPT_OSS)).toMatchObject({ reasoning: content, content, ...UNTOUCHED });
});

test("a header that follows half a sentence is still a header", async () => {
  edge.origin.play({ text: `<|channel|>analysis<|message|>We need to call ${call(OSLO.name, OSLO.arguments)}` });
  expect(await ask(GPT_OSS)).toMatchObject({ calls: [OSLO], repairs: ["malformed_header"] });
});

describe("a call in the text, with no tools declared", () => {
  const content = '<tool_call>\n{"name": "get_weather", "arguments": {"city": "Oslo"}}\n</tool_call>';

  test("is passed on", async () => {
    edge.origin.play({ content });
    expect(await ask("hermes", { tools: undefined })).toMatchObject({ content, ...UNTOUCHED });
  });

  test("is no answer where the history has real calls", async () => {
    const messages = [
      { role: "user", content: "Weather?" },
      { role: "assistant", tool_calls: [{ id: "1", type: "function", function: OSLO }] },
      { role: "tool", tool_call_id: "1", content: "Rain." },
      { role: "user", content: "Sum this up." },
    ];
    edge.origin.play({ content }, { text: "It rains.", content: "It rains." });
    expect(await ask("hermes", { tools: undefined, messages })).toMatchObject({ content: "It rains.", calls: [] });
  });
});
