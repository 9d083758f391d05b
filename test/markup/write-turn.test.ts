// Families whose turns are made of messages: a turn that goes on must have each message's start and header.
import { describe, expect, test } from "vitest";
import { refusal } from "../../src/cli/scripted/vllm.ts";
import { WEATHER } from "../support/harmony.ts";
import { playTurn } from "../support/in-process.ts";
import { weatherIn } from "../support/job.ts";

const REQUEST = { model: "m", tools: [WEATHER] };
const CALLS = ["Oslo", "Bern"].map(weatherIn);

const museCall = (city) =>
  ` to=get_weather<|message|><atem:function_calls>\n<atem:invoke name="get_weather">\n<atem:parameter name="city">${city}</atem:parameter>\n</atem:invoke>\n</atem:function_calls>`;
const inklingCall = (city) =>
  `get_weather<|content_invoke_tool_json|>{"name": "get_weather", "args": {"city":"${city}"}}`;

const MUSE = {
  root: "Muse-Glimmer",
  start: "<|start|>assistant",
  end: "<|eom|>",
  stop: "<|eot|>",
  thought: " to=self<|message|>Hm.",
  answer: " to=user<|message|>On it.",
  call: museCall,
};
const INKLING = {
  root: "Inkling",
  start: "<|message_model|>",
  end: "<|end_message|>",
  stop: "<|end_message|><|content_model_end_sampling|>",
  thought: "<|content_thinking|>Hm.",
  answer: "<|content_text|>On it.",
  call: inklingCall,
};

describe.each([MUSE, INKLING])("$root", ({ root, start, end, stop, thought, answer, call }) => {
  const turnOf = (...messages) => messages.join(end + start) + stop;
  const CALLING = turnOf(thought, answer, call("Oslo"), call("Bern"));
  const WHOLE = { reasoning: "Hm.", content: "On it.", calls: CALLS, finish: "tool_calls" };
  const begunIn = ({ prompt }) => prompt.split("[reply]")[1];

  function play(plays, { route = "raw", opening = start, request = REQUEST } = {}) {
    const template = ({ messages }) => `${JSON.stringify(messages)}[reply]${opening}`;
    const origin = { ownedBy: "vllm", models: [{ id: "m", root, max_model_len: 40960, template }] };
    return playTurn(request, plays, { origin, settings: { MODELS: JSON.stringify({ m: { route } }) } });
  }

  /** Goes on with a turn from wherever the prompt has got to. */
  const continuing = (turn) => (ask) =>
    (start + turn).startsWith(begunIn(ask))
      ? { text: (start + turn).slice(begunIn(ask).length) }
      : refusal(400, `The prompt ends in ${JSON.stringify(begunIn(ask))}.`);

  test.each(["raw", "chat"])("is read on the %s route", async (route) => {
    const { asks, ...turn } = await play([{ text: CALLING, content: CALLING }], { route });
    expect(turn).toMatchObject(WHOLE);
    expect(asks).toHaveLength(1);
  });

  test("ends an answer on the chat route with none of its markers", async () => {
    const turn = await play([{ content: turnOf(thought, answer) }], { route: "chat", request: { model: "m" } });
    expect(turn).toMatchObject({ reasoning: "Hm.", content: "On it.", finish: "stop" });
  });

  test("gives the whole turn wherever the stream breaks", async () => {
    const pieces = CALLING.match(/<[^<>]*>|[^<]{1,6}/g);
    const results = [];
    for (let after = 1; after < pieces.length; after++) {
      const broken = { text: CALLING, split: () => pieces, fault: { after } };
      const { reasoning, content, calls, finish, error } = await play([broken, continuing(CALLING)]);
      results.push([pieces.slice(0, after).join("").slice(-40), error ?? { reasoning, content, calls, finish }]);
    }
    expect(results).toEqual(results.map(([sent]) => [sent, WHOLE]));
  });

  test.each([
    ["has begun", start],
    ["has not begun", ""],
  ])("goes on after the thought of an empty turn, where the prompt %s a message", async (_, opening) => {
    const empty = { text: (opening ? "" : start) + turnOf(thought) };
    const turn = await play([empty, continuing(turnOf(thought, answer))], { opening });
    expect(turn).toMatchObject({ reasoning: "Hm.", content: "On it.", repairs: ["empty_turn"] });
    expect(begunIn(turn.asks[1])).toContain(start + thought + end + start);
  });

  test("has a call that is required begun as a message of its own", async () => {
    const plays = [{ text: turnOf(thought, answer) }, continuing(turnOf(thought, call("Oslo")))];
    const turn = await play(plays, { request: { ...REQUEST, tool_choice: "required" } });
    expect(turn).toMatchObject({ reasoning: "Hm.", content: "", calls: [CALLS[0]] });
  });
});
