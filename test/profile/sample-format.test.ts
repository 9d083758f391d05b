import { describe, expect, test } from "vitest";
import { refusal } from "../../src/cli/scripted/vllm.ts";
import { readSetting } from "../../src/config/settings.ts";
import { WORDS } from "../../src/markup/learn/sample-turns.ts";
import { Profiles } from "../../src/profile/profiles.ts";
import { WEATHER } from "../support/harmony.ts";
import { playTurn, poolOf, runTurn } from "../support/in-process.ts";
import { HERMES, hermesCall, WRITE_FILE } from "../support/template-model.ts";
import {
  begunIn,
  DESCRIPTION,
  deed,
  pondered,
  STOP,
  unknownOrigin,
  unknownTemplate,
} from "../support/unknown-model.ts";

const REQUEST = { model: "m", tools: [WEATHER, WRITE_FILE] };
const HM = pondered("Hm.");
const OSLO = { name: "get_weather", arguments: '{"city":"Oslo"}' };
const FILE = { path: "7", content: "one\n  two", mode: 420 };
const CALLS = [OSLO, { name: "write_file", arguments: JSON.stringify(FILE) }];
const CALLING = `${HM}${deed(OSLO.name, { city: "Oslo" })}\n${deed("write_file", FILE)}${STOP}`;

const modelsWith = (format) => ({ MODELS: JSON.stringify({ m: { format } }) });

describe.each([
  ["learned", {}],
  ["described in MODELS", modelsWith(DESCRIPTION)],
  ["described in MODELS as a change to another", modelsWith({ extends: "glm", ...DESCRIPTION })],
])("a family that is %s", (_, settings) => {
  const play = (request, ...plays) => playTurn(request, plays, { origin: unknownOrigin(), settings });

  test("thinks and calls in one generation, with no rendering before it", async () => {
    const { asks, ...turn } = await play(REQUEST, { content: CALLING });
    expect(turn).toEqual({ reasoning: "Hm.\n", content: "", calls: CALLS, finish: "tool_calls", repairs: [] });
    expect(asks).toMatchObject([{ path: "/v1/chat/completions", body: { tool_choice: "none" } }]);
  });

  test("takes the raw route with text that spells a marker, which the model then sees unchanged", async () => {
    const messages = [{ role: "user", content: `What is ${STOP}?` }];
    const { asks, ...turn } = await play({ ...REQUEST, messages }, { text: CALLING });
    expect(turn).toEqual({ reasoning: "Hm.\n", content: "", calls: CALLS, finish: "tool_calls", repairs: [] });
    expect(asks.map(({ path }) => path)).toEqual(["/v1/completions"]);
  });

  test("goes on by the raw route if the server, started again with a parser, swallows its call", async () => {
    const swallowed = { content: `${HM}@`, split: (text) => [...text.slice(0, -1), ...Array(12).fill("")] };
    const turn = await play(REQUEST, swallowed, { text: deed(OSLO.name, { city: "Oslo" }) });
    expect(turn).toMatchObject({ reasoning: "Hm.\n", calls: [OSLO], repairs: [] });
  });

  test.each([
    ["with tools", REQUEST],
    ["without tools", { model: "m" }],
  ])("ends an answer without its stop token, %s", async (_, request) => {
    const turn = await play(request, { content: `${HM}It rains.${STOP}` });
    expect(turn).toMatchObject({ reasoning: "Hm.\n", content: "It rains.", finish: "stop", repairs: [] });
  });

  test("is asked for its markers whatever the client says, in events too small to hide a call", async () => {
    const { asks } = await play({ ...REQUEST, skip_special_tokens: true }, { content: CALLING });
    expect(asks[0].body).toMatchObject({ skip_special_tokens: false, stream_interval: 7 });
  });

  test("is not asked again and again for a swallowed call where it cannot go on raw", async () => {
    const onChat = { origin: unknownOrigin(), settings: { MODELS: JSON.stringify({ m: { route: "chat" } }) } };
    const swallowed = { content: "Soon.", split: (text) => [text, ...Array(12).fill("")] };
    expect((await playTurn(REQUEST, [swallowed], onChat)).asks).toHaveLength(1);
  });

  test("is read on the chat route too", async () => {
    const { m } = JSON.parse(settings.MODELS ?? "{}");
    const onChat = { origin: unknownOrigin(), settings: { MODELS: JSON.stringify({ m: { ...m, route: "chat" } }) } };
    const { asks, ...turn } = await playTurn(REQUEST, [{ content: CALLING }], onChat);
    expect(turn).toMatchObject({ reasoning: "Hm.\n", content: "", calls: CALLS, finish: "tool_calls" });
    expect(asks.map(({ path }) => path)).toEqual(["/v1/chat/completions"]);
  });

  test("goes on after the thought of an empty turn", async () => {
    const turn = await play(REQUEST, { content: HM + STOP }, { text: `It rains.${STOP}` });
    expect(turn).toMatchObject({ reasoning: "Hm.\n", content: "It rains.", repairs: ["empty_turn"] });
    expect(turn.asks.slice(1).map(begunIn)).toEqual([HM]);
  });

  test("has a call that is required begun in its own markup", async () => {
    const rest = { text: deed(OSLO.name, { city: "Oslo" }).slice("<deed>".length) + STOP };
    const turn = await play({ ...REQUEST, tool_choice: "required" }, { text: `${HM}Mild.${STOP}` }, rest);
    expect(turn).toMatchObject({ content: "", calls: [OSLO] });
    expect(begunIn(turn.asks[1])).toBe(`${HM}<deed>`);
  });

  test.each(["<pon", "Hm", "<deed>get_w", "<fill>Os", "</deed>\n<de", "one\n ", "<fill>42"])(
    "gives the whole turn when the stream breaks after %j",
    async (sent) => {
      const after = CALLING.indexOf(sent) + sent.length;
      const broken = { text: CALLING, split: (text) => [...text], fault: { after } };
      const goOn = (ask) =>
        CALLING.startsWith(begunIn(ask)) ? { text: CALLING.slice(begunIn(ask).length) } : refusal(400, begunIn(ask));
      const { asks, ...turn } = await play(REQUEST, broken, goOn);
      expect(turn).toMatchObject({ reasoning: "Hm.\n", content: "", calls: CALLS, finish: "tool_calls" });
      expect(asks).toHaveLength(2);
    },
  );
});

/** Keeps records as text, as the real store does. */
function storeOfJson() {
  const records = new Map();
  return {
    read: async (ids) => new Map(ids.filter((id) => records.has(id)).map((id) => [id, JSON.parse(records.get(id))])),
    replace: async (record) => void records.set(record.id, JSON.stringify(record)),
  };
}

/** One isolate. `lessons` counts the prints that were asked for to learn from, and `format` is the last turn's. */
function isolateOn({ template = unknownTemplate, root, settings = {}, store, reply = { text: CALLING } } = {}) {
  const seen = { lessons: 0 };
  const origin = unknownOrigin((body) => {
    if (body.messages[0].content === WORDS.question) seen.lessons++;
    return template(body);
  });
  const models = origin.models.map((model) => ({ ...model, root: root ?? model.root }));
  const pool = poolOf({ ...origin, models, script: () => reply }, readSetting(settings, "MODELS"));
  const background = [];
  const real = new Profiles((work) => background.push(work), store);
  const profileOf = async (member, model) => {
    const profile = await real.profileOf(member, model);
    seen.format = profile.format;
    return profile;
  };
  seen.play = async () => {
    const turn = await runTurn(REQUEST, undefined, { pool, profiles: { profileOf, doubt() {} } });
    while (background.length) await background.shift();
    return turn;
  };
  return seen;
}

test("a format is learned once, and another isolate reads it from the store", async () => {
  const store = storeOfJson();
  const [first, second] = [isolateOn({ store }), isolateOn({ store })];
  await first.play();
  const { lessons } = first;
  expect(lessons).toBeGreaterThan(0);
  expect([(await first.play()).calls, (await second.play()).calls]).toEqual([CALLS, CALLS]);
  expect([first.lessons, second.lessons]).toEqual([lessons, 0]);
  expect(second.format).toStrictEqual(first.format);
});

test("a template outranks a name that suggests another family", async () => {
  const isolate = isolateOn({ root: HERMES });
  expect(await isolate.play()).toMatchObject({ reasoning: "Hm.\n", content: "", calls: CALLS });
  expect(isolate.format).toMatchObject({ extends: "hermes" });
});

test.each([
  ["loses the line breaks of a value", (body) => unknownTemplate(body).replaceAll("\n  ", " ")],
  ["always opens a new turn", (body) => unknownTemplate({ ...body, add_generation_prompt: true })],
  ["opens a past turn unlike a new one", (body) => unknownTemplate(body).replace(/assistant\n$/, "oracle\n")],
])("a template that %s leaves the model generic", async (_, template) => {
  const isolate = isolateOn({ template, reply: { content: "It rains." } });
  expect(await isolate.play()).toMatchObject({ content: "It rains.", finish: "stop" });
  expect(isolate.lessons).toBeGreaterThan(0);
  expect(isolate.format).toBe("generic");
});

test.each([["hermes"], ["generic"], [{ stopTokens: ["<|done|>"] }]])(
  "the format %j in MODELS stands, whatever the template prints",
  async (format) => {
    const reply = { text: "It rains.", content: "It rains." };
    const isolate = isolateOn({ settings: modelsWith(format), reply });
    expect(await isolate.play()).toMatchObject({ content: "It rains." });
    expect([isolate.format, isolate.lessons]).toEqual([format, 0]);
  },
);

test("a model whose name and template agree costs no lesson", async () => {
  const call = hermesCall(OSLO.name, OSLO.arguments);
  const template = (body) => unknownTemplate(body).replace(/<deed>.*?<\/deed>/gs, (own) => call + own);
  const isolate = isolateOn({ root: HERMES, template, reply: { text: call } });
  expect(await isolate.play()).toMatchObject({ calls: [OSLO] });
  expect([isolate.format, isolate.lessons]).toEqual(["hermes", 0]);
});

test("a stored profile is not used once the description in MODELS has changed", async () => {
  const store = storeOfJson();
  await isolateOn({ store, settings: modelsWith({ ...DESCRIPTION, stopTokens: ["<|done|>"] }) }).play();
  const corrected = isolateOn({ store, settings: modelsWith(DESCRIPTION) });
  expect(await corrected.play()).toMatchObject({ content: "", calls: CALLS });
  expect(corrected.format).toEqual(DESCRIPTION);
});
