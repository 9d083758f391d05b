import { describe, expect, onTestFinished, test, vi } from "vitest";
import { refusal } from "../../src/cli/scripted/vllm.ts";
import { Profiles } from "../../src/profile/profiles.ts";
import { chat } from "../support/chat.ts";
import { forThisTest, startEdge, startOrigin, startProxy } from "../support/edge.ts";
import { WEATHER } from "../support/harmony.ts";
import { poolOf, runTurn } from "../support/in-process.ts";
import { appendedTo, HERMES, hermesCall, NO_PARSER, templateOrigin, thought } from "../support/template-model.ts";

const OSLO = { name: "get_weather", arguments: '{"city":"Oslo"}' };
const CITY = { type: "json_schema", json_schema: { name: "city", schema: WEATHER.function.parameters } };
const FORCED = { model: "m", tools: [WEATHER], tool_choice: "required" };
const HM = thought("Hm.");
const RAW_CALL = HM + hermesCall(OSLO.name, OSLO.arguments);
const QWEN = templateOrigin({ m: HERMES });

const isConstrained = ({ body }) => body.response_format || body.tool_choice?.function;
const refusesTools = ({ body }) => body.tools && body.tool_choice !== "none";

const THINK_TAG = { content: "<think>", split: (text) => [text] };

/** How servers answer a sample. */
const wellSetUp = () => ({ reasoning: "Hm" });
const skipsThought = (ask) => (isConstrained(ask) ? { content: "{" } : wellSetUp());
const noToolParser = (ask) => (refusesTools(ask) ? refusal(400, NO_PARSER) : wellSetUp());

/** The routes of the turns that `play` runs in one isolate, and how many samples they cost. */
function isolateOn(sample, options = {}) {
  const seen = { routes: [], samples: 0 };
  const script = (ask) => {
    seen.routes.push(ask.body.messages ? "chat" : "raw");
    return options.script?.(ask) ?? { reasoning: "Hm.", calls: [OSLO], text: RAW_CALL };
  };
  const counted = (ask) => {
    seen.samples++;
    return sample(ask);
  };
  const pool = poolOf({ ...QWEN, ...options, script, sample: counted });
  const background = [];
  const profiles = new Profiles((work) => background.push(work), options.store);
  seen.play = async (request = FORCED) => {
    const turn = await runTurn(request, undefined, { pool, profiles });
    while (background.length) await background.shift();
    return turn;
  };
  return seen;
}

function storeInMemory() {
  const records = new Map();
  return {
    read: async (ids) => new Map(ids.flatMap((id) => (records.has(id) ? [[id, records.get(id)]] : []))),
    replace: async (record) => void records.set(record.id, structuredClone(record)),
  };
}

function useFakeDate() {
  vi.useFakeTimers({ toFake: ["Date"] });
  onTestFinished(() => vi.useRealTimers());
  return (minutes) => vi.setSystemTime(Date.now() + minutes * 60_000);
}

describe("a new isolate's first turn", () => {
  test.each([
    ["is set up well", wellSetUp, "chat"],
    ["would skip the thought", skipsThought, "raw"],
    ["would file the call as the thought", (ask) => ({ reasoning: isConstrained(ask) ? "{" : "Hm" }), "raw"],
    ["has no reasoning parser", () => THINK_TAG, "raw"],
    ["has no tool parser", noToolParser, "raw"],
    ["has a model that does not think", () => ({ content: "The" }), "chat"],
    ["fails every sample", () => refusal(503, "Busy."), "chat"],
  ])("thinks and calls in one generation on a server that %s", async (_, sample, route) => {
    const isolate = isolateOn(sample);
    const turn = await isolate.play();
    expect({ ...turn, reasoning: turn.reasoning.trim() }).toMatchObject({
      reasoning: "Hm.",
      calls: [OSLO],
      repairs: [],
    });
    expect(isolate.routes).toEqual([route]);
  });

  test("thinks before a JSON answer, which the server's grammar would not let it", async () => {
    const edge = await forThisTest(startEdge({ origin: { ...QWEN, sample: skipsThought } }));
    edge.origin.play({ text: `${HM}It is Oslo.` }, { text: OSLO.arguments });
    const reply = await chat(edge, { model: "m", response_format: CITY });
    expect(reply).toMatchObject({ reasoning: "Hm.\n", content: OSLO.arguments });
    expect(edge.origin.asks.map(({ body }) => Boolean(body.structured_outputs))).toEqual([false, true]);
    expect(appendedTo(edge.origin.asks[1])).toBe(HM);
  });

  test("goes raw after a past turn, if the server's parser then misses the thought", async () => {
    const isolate = isolateOn(({ body }) => (body.messages.length > 1 ? THINK_TAG : wellSetUp()));
    const messages = ["user", "assistant", "user"].map((role) => ({ role, content: "Hi" }));
    await isolate.play({ ...FORCED, messages });
    await isolate.play();
    expect(isolate.routes).toEqual(["raw", "chat"]);
  });

  test("costs no sample if another isolate has stored the profile", async () => {
    const store = storeInMemory();
    const [first, second] = [isolateOn(skipsThought, { store }), isolateOn(skipsThought, { store })];
    await first.play();
    await second.play();
    expect(first.samples).toBeGreaterThan(0);
    expect(second).toMatchObject({ samples: 0, routes: ["raw"] });
  });

  test("costs none either where the server refuses an image with a 500, as llama.cpp does", async () => {
    const render = ({ body, tokens }) => {
      if (JSON.stringify(body).includes("image_url")) return refusal(500, "image input is not supported");
      return { status: 200, body: { tokens: tokens.map(({ id }) => id), token_strs: tokens.map(({ text }) => text) } };
    };
    const options = { store: storeInMemory(), routes: { "/tokenize": render } };
    const [first, second] = [isolateOn(wellSetUp, options), isolateOn(wellSetUp, options)];
    await first.play();
    await second.play();
    expect([first.samples > 0, second.samples]).toEqual([true, 0]);
  });

  test("does not take over what failed samples left unknown", async () => {
    const store = storeInMemory();
    await isolateOn(() => refusal(503, "Busy."), { store }).play();
    const second = isolateOn(skipsThought, { store });
    await second.play();
    expect(second.routes).toEqual(["raw"]);
  });
});

describe("no client changes another's route", () => {
  test("with a turn that does not think", async () => {
    const isolate = isolateOn(wellSetUp, { script: () => ({ calls: [OSLO] }) });
    await isolate.play({ ...FORCED, messages: [{ role: "user", content: "Hi /no_think" }] });
    await isolate.play();
    expect(isolate.routes).toEqual(["chat", "chat"]);
  });

  test("with a refusal that only quotes it", async () => {
    const script = ({ raw }) => (raw.includes("--tool-call-parser") ? refusal(400, `Bad: ${NO_PARSER}`) : undefined);
    const isolate = isolateOn(wellSetUp, { script });
    await isolate.play({ ...FORCED, messages: [{ role: "user", content: NO_PARSER }] });
    isolate.routes.length = 0;
    await isolate.play();
    expect(isolate.routes).toEqual(["chat"]);
  });

  test("with a count of tokens that fails", async () => {
    const edge = await forThisTest(
      startEdge({ origin: { ...QWEN, sample: noToolParser, models: [failingOn("Count")] } }),
    );
    await edge.post("/v1/messages/count_tokens", { model: "m", messages: [{ role: "user", content: "Count" }] });
    edge.origin.play({ text: RAW_CALL });
    expect(await chat(edge, FORCED)).toMatchObject({ calls: [OSLO], generations: 1 });
  });
});

/** The model, on a server that fails to render a conversation which has this word. */
function failingOn(word) {
  const [model] = QWEN.models;
  const template = (body) => {
    if (JSON.stringify(body.messages).includes(word)) throw new Error("Busy.");
    return model.template(body);
  };
  return { ...model, template };
}

describe("a server that is started again with other flags", () => {
  test("is sampled anew after ten minutes, and no turn waits for that", async () => {
    const pass = useFakeDate();
    let sample = skipsThought;
    const isolate = isolateOn((ask) => sample(ask));
    await isolate.play();
    sample = wellSetUp;
    for (const minutes of [9, 2, 0]) {
      pass(minutes);
      await isolate.play();
    }
    expect(isolate.routes).toEqual(["raw", "raw", "raw", "chat"]);
  });

  test("loses no turn, and is sampled anew as soon as it refuses one", async () => {
    const pass = useFakeDate();
    let sample = wellSetUp;
    const script = (ask) => (ask.body.messages && sample === noToolParser ? sample(ask) : undefined);
    const isolate = isolateOn((ask) => sample(ask), { script });
    await isolate.play();
    sample = noToolParser;
    pass(1);
    expect((await isolate.play()).calls).toEqual([OSLO]);
    await isolate.play();
    expect(isolate.routes).toEqual(["chat", "chat", "raw", "raw"]);
  });
});

describe("on a server with no tool parser", () => {
  const BUSY = { "/tokenize": () => refusal(503, "Busy.") };

  test("tools and an image are served on the chat route", async () => {
    const edge = await forThisTest(startEdge({ origin: { ...QWEN, sample: noToolParser } }));
    edge.origin.play((ask) => (refusesTools(ask) ? refusal(400, NO_PARSER) : { content: RAW_CALL }));
    const messages = [
      { role: "user", content: [{ type: "image_url", image_url: { url: "data:image/png;base64,AA" } }] },
    ];
    expect(await chat(edge, { model: "m", tools: [WEATHER], messages })).toMatchObject({
      calls: [OSLO],
      generations: 1,
    });
    expect(edge.origin.asks[0].body).toMatchObject({ tool_choice: "none", skip_special_tokens: false });
  });

  test("a /tokenize that fails is the origin's failure, and another origin takes the turn", async () => {
    const [busy, well] = await Promise.all(
      [BUSY, {}].map((routes) => forThisTest(startOrigin({ ...QWEN, sample: noToolParser, routes }))),
    );
    for (const origin of [busy, well]) origin.play({ text: RAW_CALL });
    const alone = await forThisTest(startProxy({ ORIGINS: busy.url }));
    expect((await chat(alone, FORCED)).status).toBeGreaterThan(500);
    const both = await forThisTest(startProxy({ ORIGINS: `${busy.url},${well.url}` }));
    for (const content of ["a", "b", "c", "d"]) {
      expect((await chat(both, { ...FORCED, messages: [{ role: "user", content }] })).calls).toEqual([OSLO]);
    }
  });
});
