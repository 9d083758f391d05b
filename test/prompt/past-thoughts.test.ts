import { describe, expect, test } from "vitest";
import { chat } from "../support/chat.ts";
import { GPT_OSS, useEdge } from "../support/edge.ts";
import { answer, call, think, WEATHER } from "../support/harmony.ts";
import { assistant, calling, jobModel, result, seenIn, user, weatherIn } from "../support/job.ts";
import { hermesCall, thought } from "../support/template-model.ts";

const CONTEXT = 3000;
const small = (id, template) => jobModel(id, template, { max_model_len: CONTEXT });
const edge = useEdge({
  origin: {
    ownedBy: "vllm",
    models: [
      small("keeping", { keeps: "all" }),
      small("with-tools", { keeps: "with tools" }),
      small("switched", { option: ["preserve_thinking", true] }),
      small("clearing", { option: ["clear_thinking", false] }),
      small("dropping"),
      jobModel("unlisted", { keeps: "all" }, { max_model_len: undefined }),
      { id: GPT_OSS, max_model_len: CONTEXT },
    ],
    sample: () => ({ reasoning: "Hm" }),
  },
  settings: {
    MODELS: JSON.stringify({
      always: { model: "switched", keepThoughts: true },
      never: { model: "switched", keepThoughts: false },
      "keeping-raw": { model: "keeping", route: "raw" },
      "switched-raw": { model: "switched", route: "raw" },
    }),
  },
});

const OSLO = weatherIn("Oslo");
const TOOLS = { tools: [WEATHER] };

/** A text of about so many tokens that never repeats itself. */
function textOf(tokens, word) {
  const spelled = (number) => [...`${number}`].map((digit) => "bcdfghjklm"[digit]).join("");
  return `${word}${Array.from({ length: tokens }, (_, at) => ` w${spelled(at)}`).join("")}`;
}

/** The model thinks, and then answers or else calls, on any route. */
function writing(reasoning, content) {
  return ({ model, body, prompt }) => {
    if (body.messages) return { reasoning, content, calls: content ? [] : [OSLO] };
    if (model.id !== GPT_OSS) return { text: thought(reasoning) + (content ?? hermesCall(OSLO.name, OSLO.arguments)) };
    return goingOn(think(reasoning) + (content ? answer(content) : call(OSLO.name, OSLO.arguments)))({ prompt });
  };
}

/** The model writes what the prompt does not yet have of this text. */
function goingOn(whole) {
  return ({ prompt }) => {
    const begun = prompt.slice(prompt.lastIndexOf(whole.slice(0, 40)));
    return { text: whole.startsWith(begun) ? whole.slice(begun.length) : whole };
  };
}

let jobs = 0;

/** A conversation of a client that drops all reasoning. Each method plays one turn and adds it to `messages`. */
function jobOn(model, request = TOOLS) {
  const messages = [user(`Job ${++jobs}.`)];
  return {
    messages,
    async calls(reasoning) {
      edge.origin.play(writing(reasoning));
      const response = await edge.post("/v1/chat/completions", { model, messages, ...TOOLS, ...request });
      const [{ id }] = (await response.json()).choices[0].message.tool_calls;
      messages.push(calling([[id, "Oslo"]]), result(id, "Rain."));
    },
    async answers(reasoning) {
      edge.origin.play(writing(reasoning, "It rains."));
      expect((await chat(edge, { model, messages, ...request })).content).toBe("It rains.");
      messages.push(assistant("It rains."), user("And now?"));
    },
    async next(plays = [writing("Hm.", "Yes.")], more = {}) {
      edge.origin.play(...plays);
      const reply = await chat(edge, { model, messages, ...request, ...more });
      return { ...reply, asks: edge.origin.asks, thoughts: edge.origin.asks.map(thoughtsIn) };
    },
  };
}

const thoughtsIn = (ask) => seenIn(ask).match(/Early|Final|Recent/g) ?? [];

describe("the thoughts of an earlier question", () => {
  const ALL = ["Early", "Final"];
  const REQUESTS = { "with tools": TOOLS, "without tools": {} };

  test.each([
    ["keeping", "with tools", ALL, undefined],
    ["keeping", "without tools", ALL, undefined],
    ["with-tools", "with tools", ALL, undefined],
    ["with-tools", "without tools", [], undefined],
    ["dropping", "with tools", [], undefined],
    ["switched", "with tools", ALL, { preserve_thinking: true }],
    ["switched", "without tools", [], undefined],
    ["clearing", "with tools", ALL, { clear_thinking: false }],
    ["always", "without tools", ALL, { preserve_thinking: true }],
    ["never", "with tools", [], undefined],
    [GPT_OSS, "with tools", [], undefined],
  ])("on %s %s are %j", async (model, tools, shown, options) => {
    const job = jobOn(model, REQUESTS[tools]);
    await job.calls("Early.");
    await job.answers("Final.");
    const { asks, thoughts } = await job.next();
    expect([thoughts, asks[0].body.chat_template_kwargs]).toEqual([[shown], options]);
    if (!shown.length) expect(asks[0].raw).not.toMatch(/Early|Final/);
  });

  test.each([
    ["switched", { preserve_thinking: false }, "with tools", []],
    ["clearing", { clear_thinking: true }, "with tools", []],
    ["always", { preserve_thinking: false }, "with tools", []],
    ["never", { preserve_thinking: true }, "with tools", ALL],
    ["switched", { preserve_thinking: true }, "without tools", ALL],
  ])("on %s follow the client's own %j, %s", async (model, chat_template_kwargs, tools, shown) => {
    const job = jobOn(model, { ...REQUESTS[tools], chat_template_kwargs });
    await job.calls("Early.");
    await job.answers("Final.");
    const { asks, thoughts } = await job.next();
    expect([thoughts, asks[0].body.chat_template_kwargs]).toEqual([[shown], chat_template_kwargs]);
  });

  test("keep the cache whole at a new question", async () => {
    const job = jobOn("switched");
    await job.calls("Early.");
    await job.answers("Final.");
    const before = seenIn(edge.origin.asks[0]);
    const after = seenIn((await job.next()).asks[0]);
    expect(after).toBe(`${before}<think>Final.</think>It rains.\n[user]\nAnd now?\n[assistant]\n`);
  });
});

/** A job whose prompt has about 2,000 tokens of thoughts, half of them from an earlier question. */
async function thoughtfulJob(model) {
  const job = jobOn(model);
  await job.calls(textOf(1000, "Early"));
  await job.answers("Final.");
  await job.calls(textOf(1000, "Recent"));
  return job;
}

const addToResult = ({ messages }, tokens) => Object.assign(messages.at(-1), { content: textOf(tokens, "Rain") });

describe.each(["keeping", "switched", "keeping-raw", "switched-raw"])("when the context of %s is full", (model) => {
  test.each([
    [0, ["Early", "Final", "Recent"]],
    [1100, ["Recent"]],
    [2100, []],
  ])("a result of %i tokens leaves room for the thoughts %j", async (tokens, shown) => {
    const job = await thoughtfulJob(model);
    addToResult(job, tokens);
    expect(await job.next()).toMatchObject({ content: "Yes.", finish: "stop", repairs: [], thoughts: [shown] });
  });

  test("a prompt that is too long without any is still an overflow", async () => {
    const job = await thoughtfulJob(model);
    addToResult(job, CONTEXT);
    expect(await job.next()).toMatchObject({ status: 400, error: { code: "context_length_exceeded" } });
  });

  test("the client's limit still holds", async () => {
    const job = await thoughtfulJob(model);
    addToResult(job, 1100);
    const reply = await job.next([writing("Hm.", textOf(200, "Yes"))], { max_tokens: 50 });
    expect(reply).toMatchObject({ finish: "length", usage: { completion_tokens: 50 } });
  });

  test("a limit that does not fit costs no thought", async () => {
    const job = await thoughtfulJob(model);
    const reply = await job.next(undefined, { max_tokens: 2500 });
    expect(reply).toMatchObject({ content: "Yes.", thoughts: [["Early", "Final", "Recent"]] });
  });

  test.each([undefined, 900])("a reply that it cuts goes on with fewer thoughts (limit: %s)", async (max_tokens) => {
    const job = await thoughtfulJob(model);
    const whole = textOf(1200, "Yes");
    const reply = await job.next([untilFull(whole), goingOn(whole)], { max_tokens });
    expect(reply.thoughts).toEqual([["Early", "Final", "Recent"], ["Recent"]]);
    if (max_tokens) expect(reply).toMatchObject({ finish: "length", usage: { completion_tokens: max_tokens } });
    else expect(reply).toMatchObject({ content: whole, finish: "stop" });
  });

  test("a reply that fills it without any thought ends at its length", async () => {
    const job = await thoughtfulJob(model);
    const whole = textOf(CONTEXT, "Yes");
    const reply = await job.next([untilFull(whole), goingOn(whole)]);
    expect([reply.finish, reply.thoughts.at(-1), whole.startsWith(reply.content)]).toEqual(["length", [], true]);
  });
});

/** The scripted origin ends a reply only at `max_tokens`, which the chat route may be sent none of. */
function untilFull(whole) {
  return ({ promptTokens, body }) => {
    if (!body.messages) return { text: whole };
    const words = whole.split(/(?= )/);
    const room = CONTEXT - promptTokens;
    return { content: words.slice(0, room).join(""), finish: room < words.length ? "length" : "stop" };
  };
}

describe("where the origin lists no context", () => {
  test("a reply that is cut before the client's limit goes on with fewer thoughts", async () => {
    const whole = textOf(1200, "Yes");
    const reply = await (await thoughtfulJob("unlisted")).next([untilFull(whole), goingOn(whole)]);
    expect(reply).toMatchObject({
      content: whole,
      finish: "stop",
      thoughts: [["Early", "Final", "Recent"], ["Recent"]],
    });
  });

  test("one that is cut at that limit ends there", async () => {
    const reply = await (await thoughtfulJob("unlisted")).next([untilFull(textOf(200, "Yes"))], { max_tokens: 50 });
    expect(reply).toMatchObject({ finish: "length", generations: 1 });
  });
});

describe("thoughts that the client sends", () => {
  const history = (tokens) => [user("Hi"), assistant("Hello.", textOf(2000, "Early")), user(textOf(tokens, "Well"))];
  const ask = (model, tokens) => {
    edge.origin.play(writing("Hm.", "Yes."));
    return chat(edge, { model, messages: history(tokens), ...TOOLS });
  };

  test.each(["switched", "switched-raw"])("never overflow %s by the proxy's switch", async (model) => {
    for (const [tokens, shown] of [
      [0, ["Early"]],
      [1100, []],
    ]) {
      expect((await ask(model, tokens)).content).toBe("Yes.");
      expect(edge.origin.asks.map(thoughtsIn)).toEqual([shown]);
    }
  });

  test("are not taken out of a prompt that would have had them anyway", async () => {
    expect((await ask("keeping", 1100)).error.code).toBe("context_length_exceeded");
  });
});

describe("when the context of gpt-oss is full", () => {
  async function thinkingJob(tokens) {
    const job = jobOn(GPT_OSS);
    await job.calls(textOf(2000, "Recent"));
    addToResult(job, tokens);
    return job;
  }

  test.each([
    [0, ["Recent"]],
    [1100, []],
  ])("a result of %i tokens leaves room for the thoughts %j", async (tokens, shown) => {
    const reply = await (await thinkingJob(tokens)).next();
    expect([reply.content, reply.thoughts.at(-1)]).toEqual(["Yes.", shown]);
  });

  test("a prompt that is too long without any is still an overflow", async () => {
    expect((await (await thinkingJob(CONTEXT)).next()).error.code).toBe("context_length_exceeded");
  });

  test("a reply that it cuts goes on without them", async () => {
    const whole = textOf(1200, "Yes");
    const reply = await (await thinkingJob(0)).next([goingOn(answer(whole))]);
    expect(reply).toMatchObject({ content: whole, finish: "stop" });
    expect([reply.thoughts[0], reply.thoughts.at(-1)]).toEqual([["Recent"], []]);
  });
});
