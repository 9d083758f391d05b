// "Now I'll edit the file:" and a stop, after a tool's result.
import { describe, expect, test } from "vitest";
import { refusal } from "../../src/cli/scripted/vllm.ts";
import { GPT_OSS } from "../support/edge.ts";
import { answer, call, preamble, think, WEATHER } from "../support/harmony.ts";
import { playTurn } from "../support/in-process.ts";
import { jobOrigin, reminder, step, system, user, weatherIn } from "../support/job.ts";
import { appendedTo, fileOf, hermesCall } from "../support/template-model.ts";

const SAID = "Now I'll look at Rome:";
const ROME = weatherIn("Rome");
const HISTORY = [user("Compare the cities."), ...step("Oslo")];
const AS_IT_WAS = { reasoning: "Hm.", content: SAID, calls: [], finish: "stop" };

/** How the model of each route ends a turn in a text, and how it goes on with text or with a call. */
const ROUTES = {
  "the raw route": {
    model: "m",
    origin: jobOrigin(),
    says: (content) => ({ reasoning: "Hm.", content }),
    adds: (text) => () => ({ text }),
    calls: ({ name, arguments: json }, before = "") => ({ text: before + hermesCall(name, json) }),
  },
  "the chat route": {
    model: "m",
    origin: jobOrigin(),
    entry: { route: "chat" },
    says: (content) => ({ reasoning: "Hm.", content }),
    adds: (content) => () => ({ content }),
    calls: (made, content) => ({ content, calls: [made] }),
  },
  "gpt-oss": {
    model: GPT_OSS,
    says: (text) => ({ text: think("Hm.") + answer(text) }),
    adds: (text) => (ask) => ({ text: goingOn(ask, answer(text)) }),
    calls:
      ({ name, arguments: json }, before) =>
      (ask) => ({ text: goingOn(ask, (before ? preamble(before) : "") + call(name, json)) }),
  },
};

const goingOn = ({ prompt }, text) => (prompt.endsWith("<|channel|>") ? text.replace("<|channel|>", "") : text);

function playOn({ model, origin, entry = {} }, plays, request = {}, settings = {}) {
  const setup = { origin, settings: { MODELS: { [model]: entry }, ...settings } };
  return playTurn({ model, tools: [WEATHER], messages: HISTORY, ...request }, plays, setup);
}

describe.each(Object.entries(ROUTES))("on %s", (_, route) => {
  const { says, adds, calls } = route;
  const play = playOn.bind(null, route);

  test.each([SAID, "现在我来查看罗马："])("the model goes on from %j to its call", async (text) => {
    const { asks, ...turn } = await play([says(text), calls(ROME)]);
    expect(turn).toEqual({
      reasoning: "Hm.",
      content: text,
      calls: [ROME],
      finish: "tool_calls",
      repairs: ["announced_call"],
    });
    expect(asks).toHaveLength(2);
  });

  test("its choice is free", async () => {
    const { body } = (await play([says(SAID), calls(ROME)])).asks[1];
    expect([body.structured_outputs, body.response_format, body.tool_choice ?? "auto"]).toEqual([
      undefined,
      undefined,
      "auto",
    ]);
  });

  test.each([system("Nine left."), user(reminder("Nine left."))])(
    "it goes on after the reminder %j too",
    async (last) => {
      expect((await play([says(SAID), calls(ROME)], { messages: [...HISTORY, last] })).calls).toEqual([ROME]);
    },
  );

  test("text on the way to the call goes out with it", async () => {
    expect(await play([says(SAID), calls(ROME, "Here goes.\n")])).toMatchObject({
      content: `${SAID}\n\nHere goes.`,
      calls: [ROME],
    });
  });

  test.each([
    ["writes text", adds("Rome is sunny.")],
    ["announces again", adds("Now I'll really do it:")],
    ["writes at length", adds(fileOf(6000))],
    ["writes nothing", adds("")],
    ["does not fit the context", refusal(400, "This model's maximum context length is 9 tokens.")],
    ["fails", refusal(500, "Broken.")],
    ["breaks off", (ask) => ({ ...adds("Rome is sunny, I think.")(ask), fault: { after: 4 } })],
    ["calls a tool that does not exist", calls({ name: "fly", arguments: "{}" })],
  ])("the turn stands as it was if the follow-up %s", async (_, second) => {
    const { asks, ...turn } = await play([says(SAID), second, calls(ROME)]);
    expect(turn).toEqual({ ...AS_IT_WAS, repairs: ["announced_call"] });
    expect(asks).toHaveLength(2);
  });

  test("the turn stands as it was if the follow-up is refused", async () => {
    expect(await play([says(SAID), refusal(400, "No.")])).toMatchObject(AS_IT_WAS);
  });

  test.each([
    ["text", adds(fileOf(600))],
    ["a call", calls(weatherIn(fileOf(600)))],
  ])("the turn stands as it was if the client's limit falls in the follow-up's %s", async (_, second) => {
    const { asks, ...turn } = await play([says(SAID), second], { max_tokens: 60 });
    expect(turn).toMatchObject(AS_IT_WAS);
    expect(asks).toHaveLength(2);
  });

  test.each([
    ["is an offer", "Let me know if I should look at Rome.", {}],
    ["is a question", "Shall I look at Rome?", {}],
    ["follows no result", SAID, { messages: [user("Compare the cities.")] }],
    ["follows the user's words", SAID, { messages: [...HISTORY, user("What will you do next?")] }],
    ["may make no call", SAID, { tool_choice: "none" }],
    ["has no tools", SAID, { tools: undefined }],
    ["has the rescue off", SAID, {}, { RESCUES_OFF: "announced_call" }],
    ["may have no follow-up", SAID, {}, { MAX_FOLLOW_UPS: "0" }],
  ])("a turn that %s is finished", async (_, content, request, settings = {}) => {
    const { asks, ...turn } = await play([says(content), calls(ROME)], request, settings);
    expect(turn).toEqual({ ...AS_IT_WAS, content, repairs: [] });
    expect(asks).toHaveLength(1);
  });

  test("a turn that the client's stop string ends is finished", async () => {
    const turn = await play([says(`${SAID}END of it.`), calls(ROME)], { stop: ["END"] });
    expect([turn.content, turn.calls, turn.asks.length]).toEqual([SAID, [], 1]);
  });
});

test("the raw route shows the model its thought and its words", async () => {
  const route = ROUTES["the raw route"];
  const { asks } = await playOn(route, [route.says(SAID), route.calls(ROME)]);
  expect(appendedTo(asks[1])).toBe(`<think>\nHm.\n</think>\n\n${SAID}\n\n`);
});

test("the chat route has the origin continue the model's words", async () => {
  const route = ROUTES["the chat route"];
  const { body } = (await playOn(route, [route.says(SAID), route.calls(ROME)])).asks[1];
  expect([body.messages.at(-1), body.continue_final_message]).toEqual([{ role: "assistant", content: SAID }, true]);
});

test("gpt-oss begins a new message after its words", async () => {
  const route = ROUTES["gpt-oss"];
  const { asks } = await playOn(route, [route.says(SAID), route.calls(ROME)]);
  expect(asks[1].prompt.slice(asks[0].prompt.length)).toMatch(
    /Hm\..*look at Rome:<\|end\|><\|start\|>assistant(<\|channel\|>)?$/s,
  );
});

test("words that their call follows need no rescue", async () => {
  const turn = await playOn(ROUTES["the chat route"], [{ content: SAID, calls: [ROME] }]);
  expect([turn.calls, turn.repairs, turn.asks.length]).toEqual([[ROME], [], 1]);
});
