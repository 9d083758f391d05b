import { expect, test } from "vitest";
import { judge } from "../../../src/cli/doctor/judge.ts";
import { TASKS } from "../../../src/cli/doctor/tasks.ts";

const call = (name, args, id = "1") => ({ id, name, arguments: args });
const weather = (args, id) => ({ calls: [call("get_weather", args, id)] });
const LISBON = '{"city":"Lisbon"}';

test.each([
  ["one-argument", weather(LISBON), "right"],
  ["one-argument", { ...weather(LISBON), content: "Let me look.", reasoning: "<think>" }, "right"],
  ["no-arguments", { calls: [call("get_time", "")] }, "right"],
  ["one-argument", weather('{"city":"Rome"}'), "wrong"],
  ["one-argument", { content: "It is sunny." }, "wrong"],
  ["two-calls", { calls: [call("get_weather", '{"city":"Oslo"}'), call("get_weather", LISBON)] }, "wrong"],
  ["array", { calls: [call("label_ticket", '{"ticket":812,"labels":["bug","urgent","new"]}')] }, "wrong"],
  ["no-call-needed", { ...weather(LISBON), content: "Paris" }, "wrong"],
  ["one-argument", { ...weather(LISBON), error: "HTTP 500" }, "error"],
  ["one-argument", { ...weather(LISBON), finish: undefined }, "unfinished"],
  ["one-argument", { reasoning: "Hm", finish: "length" }, "cut"],
  ["one-argument", { reasoning: LISBON, content: "\n" }, "empty"],
  ["no-call-needed", { content: "Easy.</think>Paris" }, "markup"],
  ["no-call-needed", { content: "analysisEasy.assistantfinalParis" }, "markup"],
  ["hyphenated-name", { content: '{"name": "search-docs", "arguments": {"query": "rate limits"}}' }, "call_as_text"],
  [
    "one-argument",
    { content: `Sure:\n\`\`\`json\n[{"parameters": ${LISBON}, "name": "weather"}]\n\`\`\`` },
    "call_as_text",
  ],
  ["choice-none", { content: "{'name': 'get_weather', 'arguments': {'city': 'Madrid'}}" }, "call_as_text"],
  ["no-call-needed", { content: '{"name": "Paris"}' }, "right"],
  ["one-argument", { calls: [call("get_weather<|channel|>commentary", LISBON)] }, "unknown_tool"],
  ["one-argument", weather('{"city":"Lisbon"'), "broken_call"],
  ["one-argument", weather(LISBON, ""), "broken_call"],
  ["one-argument", weather('{"city":7}'), "schema"],
  ["choice-required", { content: "Yes." }, "choice"],
  ["choice-named", { calls: [call("read_file", '{"path":"a"}')] }, "choice"],
  ["choice-none", weather(LISBON), "choice"],
  ["one-call-at-a-time", { calls: ["a", "b"].map((name) => call("read_file", `{"path":"${name}.txt"}`)) }, "choice"],
  ["json-answer", { content: 'Here: {"name":"Mina","age":34}' }, "format"],
])("%s, given %j, is judged %s", (id, fields, expected) => {
  const task = TASKS.find((candidate) => candidate.id === id);
  const { fault, isRight } = judge(task, { content: "", reasoning: "", calls: [], finish: "stop", ...fields });
  expect(fault ?? (isRight ? "right" : "wrong")).toBe(expected);
  expect(isRight).toBe(expected === "right");
});
