// Turns that any family can write, each as the client ought to get it, and the requests that they answer.

export const object = (properties, required = Object.keys(properties)) => ({
  type: "object",
  properties,
  required,
  additionalProperties: false,
});
export const tool = (name, parameters) => ({
  type: "function",
  function: { name, description: `Does ${name}.`, parameters },
});
export const call = (name, values) => ({ name, arguments: values });
const TEXT = { type: "string" };

export const TOOLS = [
  tool("weather", object({ city: TEXT, days: { type: "integer" } }, ["city"])),
  tool("write_file", object({ path: TEXT, text: TEXT, mode: { type: "string", enum: ["new", "append"] } })),
  tool("clock", object({})),
  tool(
    "deploy",
    object({
      version: TEXT,
      dry: { type: "boolean" },
      share: { type: "number" },
      hosts: { type: "array", items: TEXT },
      limits: object({ cpu: { type: "integer" }, note: { type: ["string", "null"] } }),
    }),
  ),
];

export const REQUEST = { messages: [{ role: "user", content: "Go on." }], tools: TOOLS, max_tokens: 1500 };

const reasoning = "They want it done. Do it.";
export const OSLO = call("weather", { city: "Oslo", days: 2 });
const CODE = 'if (a < b && c > "d") {\n\treturn "<p>\\n</p>";\n}\n\n  // Blåbær 🫐';
const file = (text) => call("write_file", { path: "a.js", text, mode: "new" });
const DEPLOY = { version: "3.10", dry: false, share: 0.5, hosts: ["a", "b"], limits: { cpu: 2, note: null } };

/** Turns with nothing wrong in them. */
export const SOUND_TURNS = {
  answer: { reasoning, content: "It is 3 °C in Tromsø.\n\nTake a coat: 東京 is warmer. 🌧" },
  "answer-with-brackets": { reasoning, content: 'If a < b, use <b>[1]</b> or {"name": "Ada"}.' },
  "answer-that-is-json": { reasoning, content: '{"city": "Oslo", "days": [1, 2]}' },
  call: { reasoning, tool_calls: [OSLO] },
  "call-after-text": { reasoning, content: "Let me look.", tool_calls: [OSLO] },
  "call-with-no-arguments": { reasoning, tool_calls: [call("clock", {})] },
  "three-calls": { reasoning, tool_calls: [OSLO, call("clock", {}), call("weather", { city: "東京" })] },
  "the-same-call-twice": { reasoning, tool_calls: [OSLO, OSLO] },
  "every-type": { reasoning, tool_calls: [call("deploy", DEPLOY)] },
  code: { reasoning, tool_calls: [file(CODE)] },
  "text-that-looks-like-json": { reasoning, tool_calls: [file('{"a": [1, true]}')] },
  "empty-text": { reasoning, tool_calls: [file("")] },
  "white-space-at-the-ends": { reasoning, tool_calls: [file("  indented\n")] },
};

/** Between them they have every part of a turn, and characters that take several tokens. */
export const TURNS_TO_BREAK = {
  answer: { reasoning: "Tromsø?\n\nRain 🌧 there.", content: "Wet: 東京 too.\n\n- Take a ☂ now." },
  calls: {
    reasoning: "Ask 東京.",
    content: "I'll look.",
    tool_calls: [call("weather", { city: 'Bodø "🌧"\nN', days: 12 }), call("clock", {})],
  },
};

/** A turn with no more calls than this model makes at once. */
export function asWrittenBy({ hasOneCall }, turn) {
  return hasOneCall ? { ...turn, tool_calls: turn.tool_calls?.slice(0, 1) } : turn;
}
