import { describe, expect, test } from "vitest";
import { isControl } from "../../src/cli/scripted/tokenizer.ts";
import { refusal } from "../../src/cli/scripted/vllm.ts";
import { chat } from "../support/chat.ts";
import { forThisTest, startEdge, useEdge } from "../support/edge.ts";
import { WEATHER } from "../support/harmony.ts";
import { runTurn } from "../support/in-process.ts";
import {
  appendedTo,
  continuing,
  HERMES,
  hermesCall,
  NO_PARSER,
  QWEN_XML,
  template,
  templateOrigin,
  thought,
  WRITE_FILE,
  xmlCall,
} from "../support/template-model.ts";

const OSLO = { name: "get_weather", arguments: '{"city":"Oslo"}' };
const TIME = { type: "function", function: { name: "get_time" } };
const CITY = { type: "json_schema", json_schema: { name: "city", schema: WEATHER.function.parameters } };
const CALL_OPENING = '<tool_call>\n{"name": "get_weather", "arguments": ';
const WRAP_UP = "\n\nThat is enough thinking. I will respond now, based on the above.";
const HM = thought("Hm.");

const NAMES = ["qwen", "always-raw", "share", "never-raw", "no-completions"];
const edge = useEdge({
  origin: templateOrigin({ ...Object.fromEntries(NAMES.map((name) => [name, HERMES])), xml: QWEN_XML }),
  settings: {
    MODELS: JSON.stringify({
      "always-raw": { route: "raw" },
      "never-raw": { route: "chat" },
      share: { reasoningBudget: "25%" },
    }),
  },
});
const ask = (request) => chat(edge, { model: "qwen", ...request });
const paths = () => edge.origin.asks.map(({ path }) => path.replace("/v1/", ""));

describe.each([true, false])("a follow-up (stream: %s)", (stream) => {
  test.each([
    ["empty_turn", {}, { reasoning: "Hm." }, HM, "4", { content: "4", reasoning: "Hm." }],
    [
      "reasoning_budget",
      { thinking_token_budget: 3 },
      { reasoning: "a b c d e f" },
      thought(`a b c${WRAP_UP}`),
      "4",
      { content: "4" },
    ],
    [
      "filler",
      {},
      { reasoning: "Hm.", content: `Done.${" ".repeat(3000)}` },
      `${HM}Done.`,
      " More?",
      { content: "Done. More?" },
    ],
    [
      "tool_choice",
      { tools: [WEATHER, TIME], tool_choice: "required" },
      { reasoning: "Hm.", content: "Mild." },
      `${HM}<tool_call>\n{"name": "`,
      'get_weather", "arguments": {"city": "Oslo"}}\n</tool_call>',
      { content: "", calls: [OSLO] },
    ],
    [
      "invalid_arguments",
      { tools: [WEATHER] },
      { reasoning: "Hm.", calls: [{ name: "get_weather", arguments: '{"town":"Oslo"}' }] },
      HM + CALL_OPENING,
      OSLO.arguments,
      { calls: [OSLO] },
    ],
    [
      "response_format",
      { response_format: CITY },
      { reasoning: "Hm.", content: "Oslo!" },
      HM,
      OSLO.arguments,
      { content: OSLO.arguments },
    ],
  ])(
    "for %s keeps the reasoning, and extends the cached prompt",
    async (name, request, first, appended, text, turn) => {
      edge.origin.play(first, { text });
      expect(await ask({ stream, ...request })).toMatchObject({
        ...turn,
        repairs: expect.arrayContaining([name]),
        generations: 2,
      });
      const [before, after] = edge.origin.asks;
      expect(after.tokens.slice(0, before.tokens.length)).toEqual(before.tokens);
      expect(appendedTo(after)).toBe(appended);
      expect(Boolean(after.body.structured_outputs)).toBe(["invalid_arguments", "response_format"].includes(name));
    },
  );
});

test("a good turn costs one request", async () => {
  edge.origin.play({ reasoning: "Hm.", calls: [OSLO] });
  expect(await ask({ tools: [WEATHER] })).toMatchObject({ calls: [OSLO], repairs: [], generations: 1 });
  expect(paths()).toEqual(["chat/completions"]);
});

test("a model that keeps ending its turn is kept from that, and at last asked anew with its thinking off", async () => {
  edge.origin.play({ reasoning: "Hm." }, { text: "\n" }, { text: "\n" }, { content: "4" });
  expect(await ask()).toMatchObject({ content: "4", generations: 4 });
  expect(edge.origin.asks.map(({ body }) => body.min_tokens)).toEqual([undefined, 1, 1, undefined]);
  expect(edge.origin.asks[3].body.chat_template_kwargs).toEqual({ enable_thinking: false });
});

test("a loop is closed, and its repeats are not shown again", async () => {
  edge.origin.play({ reasoning: `It is 4.${" Check again.".repeat(3000)}` }, { text: "4" });
  expect(await ask()).toMatchObject({ content: "4", repairs: ["reasoning_loop"] });
  expect(appendedTo(edge.origin.asks[1])).toMatch(/^<think>\nIt is 4\..{0,400}\n\n.*\n<\/think>\n\n$/);
});

test("a follow-up carries the request's sampling and its cache salt", async () => {
  edge.origin.play({ reasoning: "Hm." }, { text: "4" });
  const sent = { cache_salt: "team", seed: 7, temperature: 0.3, top_k: 5 };
  await ask({ ...sent, max_tokens: 50 });
  expect(edge.origin.asks[1].body).toMatchObject({ ...sent, max_tokens: 48 });
});

test("the model is told of a tool that does not exist, in a step that has its reasoning", async () => {
  edge.origin.play(
    { reasoning: "Hm.", calls: [{ name: "search", arguments: "{}" }] },
    { text: hermesCall("get_weather", OSLO.arguments) },
  );
  expect(await ask({ tools: [WEATHER] })).toMatchObject({ calls: [OSLO], repairs: ["unknown_tool"] });
  expect(edge.origin.asks[1].prompt).toMatch(
    /"reasoning":"Hm\.".*"name":"search".*\n\[tool\].*does not exist.*\n\[assistant\]\n$/,
  );
});

test("a budget can be a share of the client's limit", async () => {
  edge.origin.play({ reasoning: "a b c d e f g h i j k l m n" }, { text: "4" });
  expect(await ask({ model: "share", max_tokens: 20 })).toMatchObject({ reasoning: "a b c d e", content: "4" });
  edge.origin.play({ reasoning: "a b c d e f g h i j k l m n", content: "4" });
  expect(await ask({ model: "share" })).toMatchObject({ content: "4", generations: 1 });
});

test("a family with tagged parameters gets its arguments under a JSON grammar, or in its own way if that is off", async () => {
  const wrong = { reasoning: "Hm.", calls: [{ name: "get_weather", arguments: '{"town":"Oslo"}' }] };
  for (const text of [OSLO.arguments, "<parameter=city>\nOslo\n</parameter>\n</function>\n</tool_call>"]) {
    edge.origin.play(wrong, { text });
    expect(await ask({ model: "xml", tools: [WEATHER] })).toMatchObject({ calls: [OSLO], generations: 2 });
    expect(appendedTo(edge.origin.asks[1])).toBe(`${HM}<tool_call>\n<function=get_weather>\n`);
  }
});

test("a turn starts raw if MODELS says so", async () => {
  edge.origin.play({ text: `${HM}Yes.<|im_end|>` });
  expect(await ask({ model: "always-raw" })).toMatchObject({ content: "Yes.", repairs: [], generations: 1 });
});

describe("the raw route equals the chat route", () => {
  test("in the fields that the client sets", async () => {
    const sent = { repetition_detection: { max_pattern_size: 9, min_count: 4 }, session_id: "s", vllm_xargs: { a: 1 } };
    edge.origin.play({ text: "Yes.<|im_end|>" });
    await ask({ model: "always-raw", ...sent });
    expect(edge.origin.asks[0].body).toMatchObject(sent);
  });

  test("in a response_format that the template prints", async () => {
    const printing = (body) => `${body.response_format?.type}\n${template(body)}`;
    const [model] = templateOrigin({ m: HERMES }).models;
    const prompts = [];
    const script = ({ body, prompt }) => {
      if (!body.messages) prompts.push(prompt);
      return { reasoning: "Hm.", text: "{}" };
    };
    const origin = { ownedBy: "vllm", models: [{ ...model, template: printing }], script };
    await runTurn({ model: "m", response_format: { type: "json_object" } }, origin);
    expect(prompts).toEqual([expect.stringMatching(/^json_object\n/)]);
  });

  test.each([
    ["a list with no max_model_len", undefined, 140_000],
    ["a prompt of 700,000 tokens", 1_000_000, 700_000],
  ])("with %s", { timeout: 60_000 }, async (_, max_model_len, tokens) => {
    const models = [{ id: "m", root: HERMES, max_model_len, template }];
    const settings = { MODELS: JSON.stringify({ m: { route: "raw" } }) };
    const large = await forThisTest(startEdge({ origin: { ownedBy: "vllm", models }, settings }));
    large.origin.play({ text: "Yes.<|im_end|>" });
    const messages = [{ role: "user", content: " word".repeat(tokens) }];
    expect(await chat(large, { model: "m", messages })).toMatchObject({ content: "Yes.", generations: 1 });
    expect(large.origin.asks[0].path).toBe("/v1/completions");
  });
});

describe("a control token that the model only spelled", () => {
  const QUOTING = "The page has ⟦<|end|>⟧ in it. Fine.";

  test("goes back as the ids that were sampled", async () => {
    edge.origin.play({ text: thought(QUOTING) }, { text: "4" });
    expect(await ask({ model: "always-raw" })).toMatchObject({ content: "4", generations: 2 });
    expect(edge.origin.asks[1].prompt).toContain("has <|end|> in it");
    expect(edge.origin.asks[1].tokens.filter(isControl)).toEqual([]);
  });

  test("is not sent in a step that tells the model of an unknown tool", async () => {
    edge.origin.play({ reasoning: QUOTING, calls: [{ name: "search", arguments: "{}" }] }, { text: "4" });
    expect(await ask({ tools: [WEATHER] })).toMatchObject({ content: "4" });
    expect(edge.origin.asks[1].tokens.filter(isControl)).toEqual([]);
  });

  test("with no ids, goes back as ordinary tokens", async () => {
    edge.origin.play({ reasoning: QUOTING }, { text: "4" });
    expect(await ask()).toMatchObject({ content: "4", generations: 2 });
    expect(edge.origin.asks[1].prompt).toContain("has <|end|> in it");
    expect(edge.origin.asks[1].tokens.filter(isControl)).toEqual([]);
  });
});

describe("the chat route serves a follow-up", () => {
  const IMAGE = [{ role: "user", content: [{ type: "image_url", image_url: { url: "data:image/png;base64,AA" } }] }];

  test.each([
    ["for an image", { messages: IMAGE }],
    ["for a template of the client's own", { chat_template: "{{ messages }}" }],
    ["for a grammar of the client's own", { structured_outputs: { choice: ["4"] } }],
    ["if MODELS says so", { model: "never-raw" }],
  ])("%s", async (_, request) => {
    edge.origin.play({ reasoning: "Hm." }, { content: "4" });
    expect(await ask(request)).toMatchObject({ content: "4" });
    expect(paths()).toEqual(["chat/completions", "chat/completions"]);
  });

  test("if a gateway does not route raw prompts", async () => {
    edge.origin.play({ reasoning: "Hm." }, { status: 404, body: { detail: "Not Found" } }, { content: "4" });
    expect(await ask({ model: "no-completions" })).toMatchObject({ content: "4", repairs: ["empty_turn"] });
  });
});

describe.each([
  ["Hermes", HERMES, (values) => hermesCall("write_file", JSON.stringify(values))],
  ["Qwen XML", QWEN_XML, (values) => xmlCall("write_file", values)],
])("in %s, a break at every token gives the exact turn", (_, root, writeCall) => {
  const FIRST = { path: "a.txt", content: 'Tromsø "x"\n\t<b>🌧</b>', mode: 644 };
  const SECOND = { path: "b.txt", content: "" };
  const reasoning = "Two files: é, 漢.\n\nThen stop.\n";
  const content = "Writing them… now.\n";
  const whole = `<think>\n${reasoning}</think>\n\n${content}${writeCall(FIRST)}\n${writeCall(SECOND)}`;
  const calls = [FIRST, SECOND].map((values) => ({ name: "write_file", arguments: JSON.stringify(values) }));

  test.each([
    ["raw", (ask) => (ask.body.messages ? refusal(400, NO_PARSER) : { text: whole })],
    ["on the chat route", () => ({ reasoning, content, calls })],
  ])("when the turn began %s", async (_, first) => {
    const turnWith = async (after) => {
      let hasBroken = false;
      const script = (ask) => {
        if (hasBroken && !ask.body.messages) return continuing(whole)(ask);
        const play = first(ask);
        hasBroken ||= !play.status;
        return { ...play, fault: { after, kind: "end" } };
      };
      const { repairs, ...turn } = await runTurn(
        { model: "m", tools: [WRITE_FILE] },
        { ...templateOrigin({ m: root }), script },
      );
      return { turn: { ...turn, content: turn.content.trimEnd() }, repairs };
    };
    let after = 1;
    for (; ; after++) {
      const { turn, repairs } = await turnWith(after);
      expect(turn, `after token ${after}`).toEqual({
        reasoning,
        content: content.trimEnd(),
        calls,
        finish: "tool_calls",
      });
      if (!repairs.includes("failover")) break;
    }
    expect(after).toBeGreaterThan(60);
  });
});
