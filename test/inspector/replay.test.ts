import { readFileSync } from "node:fs";
import { afterAll, expect, test } from "vitest";
import { FORMATS, formatNamed } from "../../src/families/index.ts";
import { writeCalls } from "../../src/markup/write-calls.ts";
import { useEdge } from "../support/edge.ts";
import { answer, call, callHeader, think, WEATHER } from "../support/harmony.ts";
import { marked } from "./marked.ts";

const edge = useEdge();
const OSLO = { name: "get_weather", arguments: '{"city":"Oslo"}' };
const CALL = call(OSLO.name, OSLO.arguments);

const send = (body) => edge.post("/inspector/replay", body);
const replay = async (body) => (await send(body)).json();

afterAll(() => {
  expect(edge.origin.asks, "a replay reached the origin").toEqual([]);
});

const cases = readFileSync(new URL("../cases/harmony.jsonl", import.meta.url), "utf8")
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line))
  .filter(({ request, expect }) => (expect.generations ?? 1) === 1 && Object.keys(request).every(isReplayed));

function isReplayed(field) {
  return field === "messages" || field === "tools";
}

test.each(cases)("$id ends as it does behind an origin", async ({ request, output, finish, expect: wanted }) => {
  const tools = JSON.stringify(request.tools ?? []);
  const { turns } = await replay({ text: output, reading: "verbatim", format: "harmony", tools, finish });
  expect(turns[0].finish.reason).toBe(wanted.finish_reason);
  expect(turns[0].calls.map(({ name }) => name)).toEqual(wanted.tool_calls.map(({ name }) => name));
});

test("marks each repair at its place, and gives the text that was never read", async () => {
  const { turns, unread, prompt } = await replay({ text: `${answer("A\u200b\u200b\u200b b c.")}More of it` });
  expect(marked(turns[0].generations[0])).toBe(
    `${answer("A\u200b\u200b\u200b b«invisible_characters» c.")}More«text_after_end»`,
  );
  expect([turns[0].text, unread, prompt]).toEqual(["A b c.", " of it", undefined]);
});

test("names the rescue that an origin would be asked for, and how its prompt would end", async () => {
  const text = think("Hm.") + call("get_weather", '{"town":1}');
  const { turns, followUp, error } = await replay({ text, tools: JSON.stringify([WEATHER]) });
  expect(followUp).toMatchObject({
    rescue: "invalid_arguments",
    change: { text: think("Hm.") + callHeader(OSLO.name) },
  });
  expect(turns[0]).toMatchObject({ generations: [{}], reasoning: "Hm.", calls: [] });
  expect([turns[0].finish, error]).toEqual([undefined, undefined]);
});

test.each([" Required", "get_weather", "functions.get_weather"])("tool_choice %j is enforced", async (choice) => {
  const { followUp, unread } = await replay({ text: answer("Rain."), tools: "get_weather", tool_choice: choice });
  expect([followUp.rescue, unread]).toEqual(["tool_choice", "Rain.<|return|>"]);
});

test("the finish reason decides what becomes of a call with no end", async () => {
  const text = callHeader(OSLO.name) + OSLO.arguments;
  expect((await replay({ text })).turns[0].calls).toMatchObject([OSLO]);
  expect((await replay({ text, finish: "length" })).turns[0]).toMatchObject({
    calls: [],
    finish: { reason: "length" },
  });
});

test.each([
  ["names", "read_file, get_weather"],
  ["a list of names", '["get_weather"]'],
  ["a Chat tool", JSON.stringify(WEATHER)],
  ["Responses tools", JSON.stringify([{ type: "function", ...WEATHER.function }])],
  ["a whole Messages request", JSON.stringify({ tools: [{ name: "get_weather", input_schema: { type: "object" } }] })],
  ["a name in its namespace", "functions.get_weather"],
  ["a signature", "get_weather(city: str, days: int = 1)"],
  ["a bulleted list", "- read_file: reads a file\n- get_weather"],
  ["nothing", " "],
])("takes tools as %s", async (_, tools) => {
  expect((await replay({ text: CALL, tools })).turns[0].calls).toMatchObject([OSLO]);
});

test("says which tools it assumed, and assumes none beside a list", async () => {
  expect((await replay({ text: CALL })).notes.join()).toContain("taken as declared: get_weather.");
  expect((await replay({ text: CALL, tools: "[]" })).followUp.rescue).toBe("unknown_tool");
});

const WRITTEN = answer('It\'s "wet".\nStay in.');

test.each([
  ["with Windows line ends", `\r\n${WRITTEN.replace("\n", "\r\n")}\r\n`],
  ["as a JSON string", JSON.stringify(WRITTEN)],
  ["as a JSON string without its quotes", JSON.stringify(WRITTEN).slice(1, -1)],
  ["as a Python string", `'${WRITTEN.replace("'", "\\'").replace("\n", "\\n")}'`],
  ["with escaped brackets", JSON.stringify(WRITTEN).replaceAll("<", "\\u003c")],
])("reads text that is pasted %s", async (_, text) => {
  const { turns } = await replay({ text });
  expect(turns[0].generations.map(marked)).toEqual([WRITTEN]);
});

test("keeps escapes that are the model's own", async () => {
  const inString = call("write", '{"text":"a\\nb"}');
  expect(marked((await replay({ text: inString })).turns[0].generations[0])).toBe(inString);
  const overEscaped = call(OSLO.name, '{\\"city\\":\\"Oslo\\"}');
  expect(Object.keys((await replay({ text: overEscaped, reading: "verbatim" })).explanations)).toEqual([
    "argument_syntax",
  ]);
});

test.each(["<think>Hm.</think>", "Hm.</think>"])("repairs chat-route content that opens with %s", async (thought) => {
  const text = `${thought}<tool_call>{"name": "get_weather", "arguments": {"city": "Oslo"}}</tool_call>`;
  const { turns, explanations } = await replay({ text });
  expect(turns[0]).toMatchObject({ reasoning: "Hm.", text: "", calls: [OSLO] });
  expect(Object.keys(explanations)).toEqual(["think_tags", "leaked_call"]);
});

test("reads Harmony as leaked when told that it came by the chat route", async () => {
  expect((await replay({ text: answer("Hi."), route: "chat" })).explanations).toHaveProperty("leaked_harmony");
});

test.each([
  [{ text: " \n" }, "text: paste what the model wrote."],
  [{ text: CALL, tools: "[{" }, "tools: this opens like JSON"],
  [{ text: CALL, tools: "read_file", tool_choice: "other" }, "other, which is not among the tools"],
  [{ text: CALL, finish: "done" }, "finish: "],
  [{ text: CALL, format: "gpt-9" }, "format: expected one of "],
])("refuses %j by naming the cause", async (body, cause) => {
  const response = await send(body);
  expect(response.status).toBe(400);
  expect((await response.json()).error.message).toContain(cause);
});

test("takes 64 KiB and no more", async () => {
  const text = "x".repeat(64 * 1024 - '{"text":""}'.length);
  expect((await replay({ text })).turns[0].text).toBe(text);
  expect((await send({ text: `${text}x` })).status).toBe(413);
});

const SPREAD = call("f", '{\n  "city": "Oslo"\n}');
const TYPED = SPREAD.replaceAll("\n", "\\n");

test.each([
  ["escaped", TYPED],
  ["string", JSON.stringify(SPREAD)],
  ["string", `'${TYPED}'`],
  ["field", `"text": ${JSON.stringify(SPREAD)},`],
  ["log", `INFO 12-26 09:00:01 [logger.py:71] Generated response cmpl-1: output: '${TYPED}', finish_reason: stop`],
  ["fence", `\`\`\`\n${SPREAD}\n\`\`\``],
])("a call that is read as %s needs no repair", async (reading, text) => {
  const result = await replay({ text });
  expect(result).toMatchObject({ reading, turns: [{ calls: [{ name: "f", arguments: OSLO.arguments }] }] });
  expect(result.turns[0].generations.map(marked)).toEqual([SPREAD]);
});

test("a log's escapes are not blamed on the model, and a doubt lasts until a reading is named", async () => {
  const json = String.raw`{"cmd":"echo \"hi\""}`;
  const { turns, explanations, hints } = await replay({ text: call("f", json).replaceAll("\\", "\\\\") });
  expect([turns[0].calls[0].arguments, explanations, hints]).toEqual([json, {}, []]);
  const text = String.raw`line one\nline two`;
  expect(await replay({ text })).toMatchObject({
    otherReadings: ["plain"],
    hints: [expect.stringContaining("doubtful")],
    turns: [{ text: "line one\nline two" }],
  });
  expect((await replay({ text, reading: "escaped" })).hints).toEqual([]);
});

test("names the other readings, and takes one when asked", async () => {
  const text = String.raw`C:\temp\new.txt`;
  expect(await replay({ text })).toMatchObject({ reading: "plain", otherReadings: ["escaped"], turns: [{ text }] });
  expect(await replay({ text, reading: "Escaped" })).toMatchObject({
    otherReadings: ["plain"],
    turns: [{ text: "C:\temp\new.txt" }],
  });
});

test.each([
  ["get_weather", "<|channel|>commentary to=get_weather <|constrain|>json<|message|>{}<|call|>"],
  ["github.search_issues", call("github.search_issues", "{}")],
  ["get_weather", "<tool_call>get_weather\n<arg_key>city</arg_key>\n<arg_value>Oslo</arg_value>\n</tool_call>"],
  ["real", think("Not functions.imagined.") + call("real", "{}")],
])("with no tools, finds %s in %s", async (name, text) => {
  const { turns, notes } = await replay({ text });
  expect(turns[0].calls).toMatchObject([{ name }]);
  expect(notes.at(-1)).toContain(`declared: ${name}.`);
});

const MCP_TOOL = JSON.stringify({ name: "get_weather", inputSchema: WEATHER.function.parameters });

test.each([
  `"tools": [${JSON.stringify(WEATHER)}],`,
  `tools=[${JSON.stringify(WEATHER).replaceAll('"', "'")}]`,
  `\`\`\`json\n${MCP_TOOL}\n\`\`\``,
  "get_weather(city)",
  `{"jsonrpc": "2.0", "result": {"tools": [${MCP_TOOL}]}}`,
])("checks the schema in %s", async (tools) => {
  expect((await replay({ text: CALL, tools })).turns[0].calls).toMatchObject([OSLO]);
  expect((await replay({ text: call(OSLO.name, "{}"), tools })).followUp.rescue).toBe("invalid_arguments");
});

test.each([
  [`<|start|>user<|message|>Hi<|end|><|start|>assistant${answer("Hi.")}`, "part of the prompt"],
  ["<|im_start|>user\nHi<|im_end|>\n<|im_start|>assistant\nHi.", "part of the prompt"],
  ...[
    "<|start|>developer<|message|>Be brief.",
    "<|start_header_id|>user<|end_header_id|>",
    "<start_of_turn>user\nHi",
    "<|turn>system\nHi",
    "<｜User｜>Hi",
    "<|user|>\nHi",
    "<|im_user|>user<|im_middle|>Hi",
    "<|new_turn|>user\nHi",
    "[INST]Hi[/INST]",
  ].map((text) => [text, "part of the prompt"]),
  ["analysisA greeting.assistantfinalHi.", "lost its control tokens"],
  ['commentary to=functions.f json{"a":1}', "lost its control tokens"],
  ['[tool_calls: f({"a": 1})]', "vLLM's summary"],
])("%j gets a hint", async (text, hint) => {
  expect((await replay({ text })).hints).toEqual([expect.stringContaining(hint)]);
});

test.each([
  CALL,
  "The final analysis is the user's.",
  answer("assistantfinal"),
  `<|message|>User asks for rain.<|end|><|start|>assistant${answer("Rain.")}`,
  think("user wants rain.") + answer("System is up."),
  "<think>Hm.</think>Rain.<|user|>",
  "<|START_THINKING|>Developer says no.<|END_THINKING|>No.",
])("%j gets no hint", async (text) => {
  expect((await replay({ text })).hints).toEqual([]);
});

const CALLS = [OSLO, { name: "github.search", arguments: '{"q":"rain"}' }];
const write = (format) =>
  writeCalls(
    format,
    CALLS.map((made) => ({ ...made, isOpen: false })),
    { firstIndex: 0, isFinished: true },
  );

test.each(FORMATS.filter(({ calls }) => calls.length))("reads $name's output, named or not", async (format) => {
  const { think, messages } = format;
  const thought = think ? `${think.open}${think.afterOpen}Hm.${think.close}${think.afterClose}` : "";
  const text = thought + (messages?.start ?? "") + write(format);
  const turn = { reasoning: expect.stringMatching(think ? /^\s*Hm.\s*$/ : /^$/), text: "", calls: CALLS };
  const detected = await replay({ text: JSON.stringify(text) });
  expect(detected.turns[0]).toMatchObject(turn);
  // Some families write alike, so the one that is detected may be another.
  expect(write(formatNamed(detected.format))).toBe(write(format));
  const named = await replay({ text, format: format.name.toUpperCase(), route: "raw" });
  expect(named).toMatchObject({ format: format.name, turns: [{ ...turn, generations: [{ route: "raw" }] }] });
  expect(named.explanations).toEqual({});
});

test.each(['{"name": "Bob", "age": 3}', "print(1)", "[see f(x)]", "Use `<tool_call>` tags."])(
  "%s is an answer in no family's format",
  async (text) => {
    expect(await replay({ text })).toMatchObject({ format: "generic", turns: [{ text, calls: [] }] });
  },
);

test("a call that has lost its special tokens gets a hint", async () => {
  expect((await replay({ text: "call:get_weather{city:Oslo}" })).hints).toEqual([expect.stringContaining("lost its")]);
});

test.each(["<think>\nHm.\n</think>", "Hm.\n</think>"])(
  "the follow-up to %j is raw, and keeps the reasoning",
  async (text) => {
    const { turns, followUp } = await replay({ text, format: "hermes" });
    const { before, text: added } = followUp.addition;
    expect([turns[0].generations[0].route, followUp.route, followUp.rescue]).toEqual(["chat", "raw", "empty_turn"]);
    expect([before + added, added]).toEqual(["…<think>\nHm.\n</think>\n\n", `${text}\n\n`]);
  },
);

test("a call is stopped at a wrong value, and the field and the rule are named", async () => {
  const parameters = { type: "object", properties: { unit: { enum: ["c", "f"] }, note: { type: "string" } } };
  const text = call(
    "f",
    JSON.stringify({
      unit: "kelvin",
      note: "The note goes on for well over a line after the fault, so that its end is never read.",
    }),
  );
  const { turns, unread } = await replay({ text, tools: JSON.stringify({ name: "f", parameters }) });
  const { repair, problem } = turns[0].generations[0].spans.at(-1);
  expect([repair, problem]).toEqual(["invalid_arguments", expect.stringMatching(/unit.*"c"/)]);
  expect(unread).toContain("never read");
});
