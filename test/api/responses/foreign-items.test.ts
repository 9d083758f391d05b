// Items that Codex keeps in a thread, and that only OpenAI's servers make or read.
import { beforeEach, describe, expect, test } from "vitest";
import { ANSWER, ANSWERING, CALLING, RESULT } from "../../clients/loop.ts";
import { openAi } from "../../clients/sdks.ts";
import { GPT_OSS, useEdge } from "../../support/edge.ts";
import { call, WEATHER } from "../../support/harmony.ts";
import { user } from "../../support/job.ts";

const edge = useEdge();
const tools = [{ type: "function", ...WEATHER.function }];
const respond = (input, fields) => openAi(edge).responses.create({ model: GPT_OSS, tools, input, ...fields });
const lastPrompt = () => edge.origin.asks.at(-1).prompt;

const TASK = user("Watch the weather.");
const called = (call_id, name) => ({ type: "function_call", call_id, name, arguments: "{}" });
const output = (text, fields) => ({ type: "function_call_output", output: text, ...fields });
const resultOf = (name, text) =>
  `<|start|>functions.${name} to=assistant<|channel|>commentary<|message|>${text}<|end|>`;
const effort = (level) => ({ type: "configuration_update", reasoning: { effort: level } });
const OPEN_PAGE = { type: "function", name: "open_page", parameters: { type: "object", properties: {} } };
const SEARCH = [
  { type: "tool_search_call", call_id: "s1", execution: "client", status: "completed", arguments: { query: "web" } },
  { type: "tool_search_output", call_id: "s1", execution: "client", status: "completed", tools: [OPEN_PAGE] },
];

beforeEach(() => edge.origin.play(ANSWERING));

describe.each([
  ["a compaction", [{ type: "compaction", encrypted_content: "gAAAAsecret" }], /left out.*summary/i],
  ["a reminder of the time", [{ type: "current_time_reminder", current_time: "2026-03-01 09:00" }], /2026-03-01 09:00/],
  ["a search for tools", SEARCH, /open_page/],
  ["a search that found none", [SEARCH[0], { ...SEARCH[1], tools: [] }], /search for tools/],
  [
    "a hosted tool's call",
    [{ type: "web_search_call", id: "ws_1", status: "completed" }],
    /left out.*web_search_call/i,
  ],
  ["a change of effort", [effort("high")], /Reasoning: high/],
  ["a change of something else", [{ type: "configuration_update", verbosity: "low" }], /Reasoning: medium/],
  ["an output of no call", [output("Time to check.", { name: "automation" })], /automation.*Time to check\./s],
  ["an output whose id is null", [output("Time to check.", { call_id: null })], /Time to check\./],
])("a thread with %s", (_, items, shown) => {
  test("is served, and the model is told what it can be", async () => {
    expect((await respond([TASK, ...items])).output_text).toBe(ANSWER);
    expect(lastPrompt()).toMatch(shown);
    expect(lastPrompt()).not.toContain("gAAAA");
  });

  test("goes on from storage with the same prompt", async () => {
    const { id } = await respond([TASK, ...items]);
    const first = lastPrompt();
    await respond("Go on.", { previous_response_id: id });
    expect(lastPrompt().slice(0, first.length)).toBe(first);
  });

  test("lists its input as items that give the same prompt again", async () => {
    const { id } = await respond([TASK, ...items]);
    const first = lastPrompt();
    const { data } = await openAi(edge).responses.inputItems.list(id, { order: "asc" });
    expect(new Set(data.map((item) => item.id)).size).toBe(1 + items.length);
    await respond(data);
    expect(lastPrompt()).toBe(first);
  });
});

test("a tool that a search has found can be called", async () => {
  edge.origin.play({ text: call("open_page", "{}") });
  expect((await respond([TASK, ...SEARCH])).output).toMatchObject([{ type: "function_call", name: "open_page" }]);
});

test("the last change of effort counts, over the request's own", async () => {
  await respond([TASK, effort("high"), effort("low")], { reasoning: { effort: "medium" } });
  expect(lastPrompt()).toContain("Reasoning: low");
});

describe("an output with no call_id", () => {
  const CALLS = [TASK, called("a", "get_weather"), called("b", "get_time")];

  test.each([
    ["in order", [output("Rain."), output("Noon.")]],
    ["by its name", [output("Noon.", { name: "get_time" }), output("Rain.", { name: "get_weather" })]],
    ["after one that has an id", [output("Rain.", { call_id: "a" }), output("Noon.")]],
    ["before one that has an id", [output("Noon."), output("Rain.", { call_id: "a" })]],
    ["after a reminder", [{ role: "developer", content: "Be quick." }, output("Rain."), output("Noon.")]],
  ])("goes to the call that waits for one, %s", async (_, outputs) => {
    await respond([...CALLS, ...outputs]);
    expect(lastPrompt()).toContain(resultOf("get_weather", "Rain."));
    expect(lastPrompt()).toContain(resultOf("get_time", "Noon."));
  });

  test("goes to a stored call", async () => {
    edge.origin.play(CALLING, ANSWERING);
    const { id } = await respond([TASK]);
    await respond([output(RESULT)], { previous_response_id: id });
    expect(lastPrompt()).toContain(resultOf("get_weather", RESULT));
  });

  test("takes the place of no call's own result", async () => {
    await respond([TASK, called("a", "get_weather"), output("Time to check."), output("Rain.", { call_id: "a" })]);
    expect(lastPrompt()).toContain(resultOf("get_weather", "Rain."));
    expect(lastPrompt()).toContain("Time to check.");
  });

  test("is the next thing to answer if it follows an answer", async () => {
    await respond([TASK, { role: "assistant", content: "I will." }, output("Time to check.")]);
    expect(lastPrompt()).toMatch(/<\|start\|>user<\|message\|>[^<]*Time to check\.<\|end\|><\|start\|>assistant$/);
  });
});
