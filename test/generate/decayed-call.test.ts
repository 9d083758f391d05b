import { expect, test } from "vitest";
import { refusal } from "../../src/cli/scripted/vllm.ts";
import { call, callHeader, think, WEATHER } from "../support/harmony.ts";
import { playTurn } from "../support/in-process.ts";
import { jobOrigin, step, user, weatherIn } from "../support/job.ts";
import { fileOf, WRITE_FILE } from "../support/template-model.ts";

const FILLER = "\u00a0\u00a0";
const OSLO = weatherIn("Oslo");
const DECAYED = weatherIn(`Oslo${FILLER}`);
const writing = (content) => ({ name: "write_file", arguments: JSON.stringify({ path: "a.js", content }) });

const making = (made) => ({ text: think("Hm.") + call(made.name, made.arguments) });
/** The model writes these arguments from wherever the prompt has got to. */
const again =
  (made) =>
  ({ prompt }) => ({ text: `${made.arguments.slice(begunIn(prompt).length)}<|call|>` });
const begunIn = (prompt) => prompt.split("<|message|>").at(-1);
const play = (plays, request, settings) => playTurn({ tools: [WEATHER, WRITE_FILE], ...request }, plays, { settings });

test.each([DECAYED.arguments, '{"city":"Oslo\\u00a0\\u00a0"}', '{"city":"????"}', '{"city":"Os\u200b\u200blo"}'])(
  "a call with %j is asked for once more",
  async (text) => {
    const { asks, ...turn } = await play([making({ ...OSLO, arguments: text }), again(OSLO)]);
    expect(turn).toMatchObject({ reasoning: "Hm.", calls: [OSLO], finish: "tool_calls", repairs: ["argument_decay"] });
    expect(asks[1].prompt).toBe(asks[0].prompt + think("Hm.") + callHeader("get_weather"));
  },
);

test.each([
  ["comes back the same", again(DECAYED), DECAYED],
  ["comes back with other filler", again(weatherIn("Oslo????")), weatherIn("Oslo????")],
])("a call that %s is delivered", async (_, second, delivered) => {
  const { asks, ...turn } = await play([making(DECAYED), second]);
  expect(turn).toMatchObject({ calls: [delivered], finish: "tool_calls", repairs: ["argument_decay"] });
  expect(asks).toHaveLength(2);
});

test.each([
  ["is worse", { text: '{"town":1}<|call|>' }],
  ["is refused", refusal(400, "No.")],
  ["fails", refusal(500, "Broken.")],
])("a call is not lost to a second try that %s", async (_, second) => {
  const turn = await play([making(DECAYED), second]);
  expect(turn).toMatchObject({ calls: [DECAYED], finish: "tool_calls" });
});

test("a call is not lost to a limit that falls in the second try", async () => {
  const turn = await play([making(DECAYED), again(weatherIn(fileOf(600)))], { max_tokens: 60 });
  expect(turn).toMatchObject({ calls: [DECAYED], finish: "tool_calls" });
});

test.each([
  ["the user's words", { messages: [user(`Look up "Oslo${FILLER}".`)] }],
  ["a result", { messages: [user("Hi"), ...step("Rome", `See Oslo${FILLER}`)] }],
  ["a result's escapes", { messages: [user("Hi"), ...step("Rome", '{"see":"Oslo\\u00a0\\u00a0"}')] }],
  ["a result's entities", { messages: [user("Hi"), ...step("Rome", "<b>Oslo&nbsp;&nbsp;</b>")] }],
  ["a tool's description", { tools: [{ function: { ...WEATHER.function, description: `Pad with${FILLER}` } }] }],
])("filler that could be copied from %s is delivered at once", async (_, request) => {
  const turn = await play([making(DECAYED), again(OSLO)], request);
  expect([turn.calls, turn.repairs, turn.asks.length]).toEqual([[DECAYED], [], 1]);
});

test("other filler in the prompt is no excuse", async () => {
  expect((await play([making(DECAYED), again(OSLO)], { messages: [user("Oslo????")] })).calls).toEqual([OSLO]);
});

test("the ?? of code is no filler", async () => {
  const file = writing("const port = options?.port ?? 80;\nname ??= 'a';\n");
  expect(await play([making(file)])).toMatchObject({ calls: [file], repairs: [] });
});

test.each([FILLER, "\\u00a0\\u00a0"])("a long argument goes on from just before its filler %j", async (filler) => {
  const whole = writing(`${fileOf(3000)} of it`);
  const decayed = { ...whole, arguments: whole.arguments.replace("// end", `// end${filler}`) };
  const { asks, calls } = await play([making(decayed), again(whole)]);
  expect(calls).toEqual([whole]);
  expect(begunIn(asks[1].prompt).length).toBe(decayed.arguments.indexOf(filler));
});

test("another model's call is delivered at once", async () => {
  const turn = await playTurn({ model: "m", tools: [WEATHER] }, [{ calls: [DECAYED] }], { origin: jobOrigin() });
  expect([turn.calls, turn.repairs, turn.asks.length]).toEqual([[DECAYED], [], 1]);
});

test.each([{ RESCUES_OFF: "argument_decay" }, { MAX_FOLLOW_UPS: "0" }])(
  "under %j the call is delivered at once",
  async (settings) => {
    const turn = await play([making(DECAYED), again(OSLO)], {}, settings);
    expect([turn.calls, turn.finish, turn.asks.length]).toEqual([[DECAYED], "tool_calls", 1]);
  },
);
