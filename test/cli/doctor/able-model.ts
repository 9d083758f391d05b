// A script for a model that gets each of the doctor's tasks right, on either route.
import { TASKS } from "../../../src/cli/doctor/tasks.ts";
import { answer, call, think } from "../../support/harmony.ts";

/** By task: a tool and its arguments, or an answer. */
const RIGHT = {
  "one-argument": ["get_weather", { city: "Lisbon" }],
  "no-arguments": ["get_time", {}],
  enum: ["get_weather", { city: "Denver, CO", unit: "fahrenheit" }],
  numbers: ["convert_currency", { amount: 249.5, from: "EUR", to: "JPY" }],
  boolean: ["set_feature", { feature: "dark_mode", enabled: false }],
  array: ["label_ticket", { ticket: 812, labels: ["bug", "urgent"] }],
  "nested-object": ["ship_order", { order: 5531, address: { street: "12 Mill Lane", city: "Leeds" } }],
  "quotes-and-newlines": ["write_file", { path: "hello.py", text: 'name = "Ada"\nprint("Hi", name)\n' }],
  backslashes: ["read_file", { path: "C:\\temp\\new\\report.txt" }],
  unicode: ["write_file", { path: "note.txt", text: "明日は雨 ☔" }],
  "hyphenated-name": ["search-docs", { query: "rate limits", limit: 3 }],
  "one-of-many": ["run_command", { command: "git status" }],
  "two-calls": ["get_weather", { city: "Oslo" }],
  "one-call-at-a-time": ["read_file", { path: "a.txt" }],
  "no-call-needed": "Paris.",
  "answer-from-result": "It is 17 °C.",
  "second-step": ["get_weather", { city: "Nairobi" }],
  "choice-required": ["get_weather", { city: "Porto" }],
  "choice-named": ["search-docs", { query: "webhook" }],
  "choice-none": "Yes, very.",
  "json-answer": '{"name":"Mina","age":34}',
};

export function taskOf({ body, prompt }) {
  const text = body.messages?.[0].content ?? prompt;
  return TASKS.find(({ request }) => text.includes(request.messages[0].content));
}

export function grammarOf({ body }) {
  return body.structured_outputs?.json ?? body.response_format?.json_schema.schema;
}

export function ableModel(ask) {
  const proof = grammarOf(ask)?.properties?.proof;
  const right = proof ? JSON.stringify({ proof: proof.enum[0] }) : (RIGHT[taskOf(ask)?.id] ?? "Hello.");
  const calls = Array.isArray(right) ? [{ name: right[0], arguments: JSON.stringify(right[1]) }] : undefined;
  if (ask.body.messages) return calls ? { reasoning: "Hm.", calls } : { content: right };
  if (grammarOf(ask)) return { text: `${right}<|return|>` };
  return { text: think("Hm.") + (calls ? call(calls[0].name, calls[0].arguments) : answer(right)) };
}
