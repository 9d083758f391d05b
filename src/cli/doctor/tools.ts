import type { JsonObject } from "../../turn/turn.ts";

export interface ChatTool {
  type: "function";
  function: { name: string; description: string; parameters: JsonObject };
}

const STRING = { type: "string" };
const INTEGER = { type: "integer" };

/** The schema of an object with these members and no others. */
export function objectOf(required: JsonObject, optional: JsonObject = {}): JsonObject {
  const properties = { ...required, ...optional };
  return { type: "object", properties, required: Object.keys(required), additionalProperties: false };
}

function tool(name: string, description: string, required: JsonObject, optional?: JsonObject): ChatTool {
  return { type: "function", function: { name, description, parameters: objectOf(required, optional) } };
}

export const WEATHER = tool(
  "get_weather",
  "Get the current weather in a city.",
  { city: STRING },
  { unit: { type: "string", enum: ["celsius", "fahrenheit"] } },
);
export const CLOCK = tool("get_time", "Get the current time.", {});
export const READ = tool("read_file", "Read a text file.", { path: STRING });
export const WRITE = tool("write_file", "Create or replace a text file.", { path: STRING, text: STRING });
export const SHELL = tool("run_command", "Run a shell command.", { command: STRING });
export const SEARCH = tool("search-docs", "Search the documentation.", { query: STRING }, { limit: INTEGER });
export const CONVERT = tool("convert_currency", "Convert money between currencies, given by their ISO codes.", {
  amount: { type: "number" },
  from: STRING,
  to: STRING,
});
export const FLAG = tool("set_feature", "Turn a feature on or off.", { feature: STRING, enabled: { type: "boolean" } });
export const LABEL = tool("label_ticket", "Add labels to a ticket.", {
  ticket: INTEGER,
  labels: { type: "array", items: STRING },
});
export const SHIP = tool("ship_order", "Ship an order to an address.", {
  order: INTEGER,
  address: objectOf({ street: STRING, city: STRING }),
});
