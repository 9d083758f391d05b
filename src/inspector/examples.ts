import { FORMATS } from "../families/index.ts";
import { EXAMPLES as DEMO_EXAMPLES, DEMO_GPT_OSS } from "./demo-examples.ts";
import type { ApiName, Examples, OutputExample, RequestExample } from "./inspection.ts";

const QUESTION = "What is the weather in Oslo?";
const BRIEF = "Answer in one sentence.";
const TOOL = { name: "get_weather", description: "The weather in a city." };
const SCHEMA = { type: "object", properties: { city: { type: "string" } }, required: ["city"] };

function request(api: ApiName, title: string, fields: object): RequestExample {
  return { title, api, needsDemo: false, request: { model: DEMO_GPT_OSS, ...fields } };
}

/** Ordinary requests. The page puts in a model that the origins serve. */
const REQUESTS = [
  request("chat", "Chat Completions: a tool call", {
    messages: [{ role: "user", content: QUESTION }],
    tools: [{ type: "function", function: { ...TOOL, parameters: SCHEMA } }],
  }),
  request("chat", "Chat Completions: a JSON answer", {
    messages: [{ role: "user", content: "Name the capital of Norway." }],
    response_format: { type: "json_schema", json_schema: { name: "capital", schema: SCHEMA } },
  }),
  request("responses", "Responses: a tool call", {
    instructions: BRIEF,
    input: QUESTION,
    tools: [{ type: "function", ...TOOL, parameters: SCHEMA }],
  }),
  request("messages", "Messages: an answer from a tool's result", {
    max_tokens: 2048,
    system: BRIEF,
    messages: [
      { role: "user", content: QUESTION },
      { role: "assistant", content: [{ type: "tool_use", id: "toolu_1", name: TOOL.name, input: { city: "Oslo" } }] },
      { role: "user", content: [{ type: "tool_result", tool_use_id: "toolu_1", content: "4 °C, light rain" }] },
    ],
    tools: [{ ...TOOL, input_schema: SCHEMA }],
  }),
];

const THOUGHT = "<|channel|>analysis<|message|>I need the weather in Oslo.";
const NEXT = "<|end|><|start|>assistant";
const CALL_HEADER = "<|channel|>commentary to=functions.get_weather <|constrain|>json<|message|>";

const WRITE = {
  name: "write_file",
  parameters: {
    type: "object",
    properties: { path: { type: "string" }, mode: { enum: ["create", "append"] }, content: { type: "string" } },
    required: ["path", "mode", "content"],
  },
};
const WRITE_ARGUMENTS = Object.entries({
  path: "oslo.md",
  mode: "overwrite",
  content: [
    "# The week in Oslo",
    "Monday: 4 °C, with light rain until noon.",
    "Tuesday: 2 °C, with sleet and a strong wind from the fjord.",
    "Wednesday: −1 °C, clear and still.",
    "Thursday: −3 °C, with snow in the evening.",
  ].join("\n"),
})
  .map(([key, value]) => `<parameter=${key}>\n${value}\n</parameter>\n`)
  .join("");

const OUTPUTS: OutputExample[] = [
  {
    title: "gpt-oss: a garbled call",
    text: `${THOUGHT}${NEXT}<|channel|>analysis <|constrain|>functions.Get-Weather<|message|>{'city': 'Oslo',}`,
    tools: TOOL.name,
  },
  {
    title: "gpt-oss: invisible characters, then text after the end",
    text: "<|channel|>final<|message|>It is 4 °C\u200b\u200b\u200b in Oslo.<|return|>Anything else?",
    tools: "",
  },
  { title: "gpt-oss: reasoning and nothing else", text: `${THOUGHT}<|return|>`, tools: TOOL.name },
  {
    title: "gpt-oss: arguments that break the schema",
    text: `${THOUGHT}${NEXT}${CALL_HEADER}{"town":42}<|call|>`,
    tools: JSON.stringify([{ name: TOOL.name, parameters: SCHEMA }]),
  },
  {
    title: "gpt-oss: an answer where a call is required",
    text: `${THOUGHT}${NEXT}<|channel|>final<|message|>It is probably raining.<|return|>`,
    tools: TOOL.name,
    toolChoice: "required",
  },
  {
    title: "gpt-oss: a call cut by the token limit",
    text: `${THOUGHT}${NEXT}${CALL_HEADER}{"city":"Os`,
    tools: TOOL.name,
    finish: "length",
  },
  {
    title: "Chat route: think tags and a leaked call",
    text: '<think>\nI need the weather.\n</think>\n<tool_call>\n{"name": "get_weather", "arguments": {"city": "Oslo"}}\n</tool_call>',
    tools: TOOL.name,
  },
  {
    title: "Qwen3: reasoning and nothing else, then a raw follow-up",
    text: "<think>\nI need the weather in Oslo, and get_weather gives it.\n</think>\n\n",
    tools: TOOL.name,
    format: "hermes",
  },
  {
    title: "Qwen XML: a call that is stopped as it is written",
    text: `I will save the forecast.\n</think>\n\n<tool_call>\n<function=${WRITE.name}>\n${WRITE_ARGUMENTS}</function>\n</tool_call>`,
    tools: JSON.stringify([WRITE]),
    route: "raw",
  },
  {
    title: "GLM: a call in a line of vLLM's log",
    text: String.raw`INFO 01-15 09:30:12 [request_logger.py:113] Generated response cmpl-7f3a: output: '<think>I need the weather.</think>\n<tool_call>get_weather\n<arg_key>city</arg_key>\n<arg_value>Oslo</arg_value>\n</tool_call>', finish_reason: stop`,
    tools: "",
  },
];

/** What the page offers to try. */
export const EXAMPLES: Examples = {
  requests: [
    ...REQUESTS,
    ...DEMO_EXAMPLES.map(({ title, request }): RequestExample => ({ title, api: "chat", needsDemo: true, request })),
  ],
  outputs: OUTPUTS,
  formats: FORMATS.map(({ name, title }) => ({ name, title })),
};
