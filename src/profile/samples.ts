// The conversations from which a profile is made, as a chat request has them.
import type { JsonObject } from "../turn/turn.ts";

/** Texts by which the parts of a sample are found in a template's print of it. */
export const SHOWN = {
  description: "Gives the weather.",
  argument: "Tromso",
  result: "Sleet at noon",
  pastThought: "Ponder that",
  lastThought: "Ponder this",
  reminder: "Mind the clock",
};

const NAME = "forecast";
const PARAMETERS = {
  type: "object",
  properties: { city: { type: "string", description: "A city." } },
  required: ["city"],
};

export const TOOLS = [
  { type: "function", function: { name: NAME, description: SHOWN.description, parameters: PARAMETERS } },
];
export const FORCED_CALL = { tools: TOOLS, tool_choice: { type: "function", function: { name: NAME } } };
export const JSON_ANSWER = {
  response_format: { type: "json_schema", json_schema: { name: NAME, schema: PARAMETERS } },
};

export const SYSTEM = { role: "system", content: "Be brief." };
/** It needs no tool, so a model that does not think begins with a word. */
export const QUESTION = { role: "user", content: "Why is the sky blue?" };
export const ANSWER = { role: "assistant", content: "Air scatters blue light." };

/** An assistant's fields for a thought, under both the names that servers read. */
export function thought(text: string): JsonObject {
  return { reasoning: text, reasoning_content: text };
}

/** Calls and their results. The default id has nine letters and digits, which is all that the strictest template takes. */
export function step(ids = ["sample001"], fields: JsonObject = {}): JsonObject[] {
  const call = { name: NAME, arguments: JSON.stringify({ city: SHOWN.argument }) };
  return [
    {
      role: "assistant",
      content: "",
      ...fields,
      tool_calls: ids.map((id) => ({ id, type: "function", function: call })),
    },
    ...ids.map((id) => ({ role: "tool", tool_call_id: id, content: SHOWN.result })),
  ];
}

const ONE_PIXEL =
  "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGP4//8/AAX+Av4N70a4AAAAAElFTkSuQmCC";

export const IMAGE = { role: "user", content: [{ type: "image_url", image_url: { url: ONE_PIXEL } }] };
