import type { JsonObject } from "../../turn/turn.ts";
import * as tools from "./tools.ts";

/** The part of a Chat request that a task sets. */
export interface TaskRequest {
  messages: JsonObject[];
  tools?: tools.ChatTool[];
  tool_choice?: "none" | "required" | { type: "function"; function: { name: string } };
  parallel_tool_calls?: boolean;
  response_format?: { type: "json_schema"; json_schema: { name: string; schema: JsonObject } };
}

/** Members that a call's arguments must have. A string may be given as a pattern. */
export interface WantedCall {
  name: string;
  arguments: JsonObject;
}

export interface Task {
  id: string;
  request: TaskRequest;
  /** The turn is right if it has a call, and each of its calls is one of these. */
  calls?: WantedCall[];
  /** Or if it has no call, and its content matches this. */
  answer?: RegExp;
}

const { CLOCK, CONVERT, FLAG, LABEL, READ, SEARCH, SHELL, SHIP, WEATHER, WRITE } = tools;

export function ask(content: string, offered: tools.ChatTool[], fields: Partial<TaskRequest> = {}): TaskRequest {
  return { messages: [{ role: "user", content }], tools: offered, ...fields };
}

/** The same request a step later, when its first tool has been called and has replied. */
export function afterCall(request: TaskRequest, args: JsonObject, result: string): TaskRequest {
  // Mistral's template takes only ids of nine letters and digits.
  const id = "call00001";
  const call = {
    id,
    type: "function",
    function: { name: request.tools?.[0]?.function.name, arguments: JSON.stringify(args) },
  };
  const step = [
    { role: "assistant", content: "", tool_calls: [call] },
    { role: "tool", tool_call_id: id, content: result },
  ];
  return { ...request, messages: [...request.messages, ...step] };
}

export function wants(tool: tools.ChatTool, ...choices: JsonObject[]): WantedCall[] {
  return choices.map((args) => ({ name: tool.function.name, arguments: args }));
}

/** Ordinary requests of an agent. None is chosen to provoke a fault. */
export const TASKS: Task[] = [
  {
    id: "one-argument",
    request: ask("What is the weather in Lisbon?", [WEATHER]),
    calls: wants(WEATHER, { city: /lisbo/i }),
  },
  {
    id: "no-arguments",
    request: ask("What time is it right now?", [CLOCK, WEATHER]),
    calls: wants(CLOCK, {}),
  },
  {
    id: "enum",
    request: ask("Get the weather in Denver, in Fahrenheit.", [WEATHER]),
    calls: wants(WEATHER, { city: /denver/i, unit: "fahrenheit" }),
  },
  {
    id: "numbers",
    request: ask("Convert 249.5 EUR to JPY.", [CONVERT]),
    calls: wants(CONVERT, { amount: 249.5, from: /^eur$/i, to: /^jpy$/i }),
  },
  {
    id: "boolean",
    request: ask("Turn off the feature named dark_mode.", [FLAG]),
    calls: wants(FLAG, { feature: "dark_mode", enabled: false }),
  },
  {
    id: "array",
    request: ask('Add the labels "bug" and "urgent" to ticket 812, in that order.', [LABEL]),
    calls: wants(LABEL, { ticket: 812, labels: ["bug", "urgent"] }),
  },
  {
    id: "nested-object",
    request: ask("Ship order 5531 to 12 Mill Lane in Leeds.", [SHIP]),
    calls: wants(SHIP, { order: 5531, address: { street: /12 mill lane/i, city: /leeds/i } }),
  },
  {
    id: "quotes-and-newlines",
    request: ask('Write these two lines to hello.py:\nname = "Ada"\nprint("Hi", name)', [WRITE]),
    calls: wants(WRITE, { path: /hello\.py$/, text: /^name = "Ada"\nprint\("Hi", name\)\s*$/ }),
  },
  {
    id: "backslashes",
    request: ask("Read the file C:\\temp\\new\\report.txt", [READ]),
    calls: wants(READ, { path: /^C:[\\/]temp[\\/]new[\\/]report\.txt$/i }),
  },
  {
    id: "unicode",
    request: ask("Save exactly this text to note.txt: 明日は雨 ☔", [WRITE]),
    calls: wants(WRITE, { path: /note\.txt$/, text: /明日は雨 ☔/ }),
  },
  {
    id: "hyphenated-name",
    request: ask('Search the documentation for "rate limits", with a limit of 3 results.', [SEARCH, READ]),
    calls: wants(SEARCH, { query: /rate limit/i, limit: 3 }),
  },
  {
    id: "one-of-many",
    request: ask("Run git status.", [READ, WRITE, SEARCH, SHELL, CLOCK, FLAG]),
    calls: wants(SHELL, { command: /^git status/ }),
  },
  {
    id: "two-calls",
    request: ask("What is the weather in Oslo and in Cairo?", [WEATHER]),
    calls: wants(WEATHER, { city: /oslo/i }, { city: /cairo/i }),
  },
  {
    id: "one-call-at-a-time",
    request: ask("Read a.txt and b.txt.", [READ], { parallel_tool_calls: false }),
    calls: wants(READ, { path: /a\.txt$/ }, { path: /b\.txt$/ }),
  },
  {
    id: "no-call-needed",
    request: ask("What is the capital of France?", [WEATHER, CONVERT]),
    answer: /paris/i,
  },
  {
    id: "answer-from-result",
    request: afterCall(ask("How warm is it in Quito?", [WEATHER]), { city: "Quito" }, '{"celsius":17,"sky":"cloudy"}'),
    answer: /17/,
  },
  {
    id: "second-step",
    request: afterCall(
      ask("Read city.txt, then get the weather in the city that it names.", [READ, WEATHER]),
      { path: "city.txt" },
      "Nairobi",
    ),
    calls: wants(WEATHER, { city: /nairobi/i }),
  },
  {
    id: "choice-required",
    request: ask("I am about to go for a walk in Porto. Will I get wet?", [WEATHER, READ], { tool_choice: "required" }),
    calls: wants(WEATHER, { city: /porto/i }),
  },
  {
    id: "choice-named",
    request: ask("What is a webhook?", [READ, SEARCH], {
      tool_choice: { type: "function", function: { name: SEARCH.function.name } },
    }),
    calls: wants(SEARCH, { query: /webhook/i }),
  },
  {
    id: "choice-none",
    request: ask("Is July warm in Madrid?", [WEATHER], { tool_choice: "none" }),
    answer: /\w/,
  },
  {
    id: "json-answer",
    request: {
      messages: [{ role: "user", content: "Mina is 34 years old. Give her name and age as JSON." }],
      response_format: {
        type: "json_schema",
        json_schema: { name: "person", schema: tools.objectOf({ name: { type: "string" }, age: { type: "integer" } }) },
      },
    },
    answer: /^(?=.*"Mina")(?=.*\b34\b)/s,
  },
];
