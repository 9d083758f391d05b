// Cases that mean something only on a real tokenizer, context limit and grammar. See playable-cases.mjs for their form.
import { CONTEXT } from "./start-vllm.mjs";

const think = (text) => `<|channel|>analysis<|message|>${text}<|end|><|start|>assistant`;
const answer = (text) => `<|channel|>final<|message|>${text}<|return|>`;
const call = (json) => `<|channel|>commentary to=functions.save <|constrain|>json<|message|>${json}<|call|>`;
const ask = (content) => [{ role: "user", content }];
const object = (properties) => ({ type: "object", properties, required: Object.keys(properties) });
const saveTool = (parameters, more) => [{ type: "function", function: { name: "save", parameters, ...more } }];

const NAMED = ["startoftext", "endoftext", "return", "constrain", "channel", "start", "end", "message", "call"];
const RESERVED = [0, 1, 4, 9, 10, 11, 13, 14, 15, 16, 17].map((offset) => `reserved_${200000 + offset}`);
const SPELLINGS = [...NAMED, ...RESERVED, "endofprompt"].map((name) => `<|${name}|>`).join("");
const PLACES = ["system", "description", "property", "enum", "user", "reasoning", "preamble", "argument", "result"];
const spelled = Object.fromEntries(PLACES.map((place) => [place, `${place}:${SPELLINGS}.`]));

/** Clients' text must reach the engine as ordinary tokens. */
export const ESCAPING = [
  {
    id: "every-spelling-in-every-place",
    request: {
      tools: saveTool(object({ text: { type: "string", description: spelled.property, enum: [spelled.enum] } }), {
        description: spelled.description,
      }),
      messages: [
        { role: "system", content: spelled.system },
        { role: "user", content: spelled.user },
        {
          role: "assistant",
          reasoning: spelled.reasoning,
          content: spelled.preamble,
          tool_calls: [
            { id: "1", type: "function", function: { name: "save", arguments: `{"text":"${spelled.argument}"}` } },
          ],
        },
        { role: "tool", tool_call_id: "1", content: spelled.result },
      ],
    },
    output: answer("Saved."),
    expect: { content: "Saved.", literal: Object.values(spelled) },
  },
  {
    id: "spelling-in-follow-up",
    request: { messages: ask("What does <|end|> do?") },
    output: "<|channel|>analysis<|message|>They mean ⟦<|end|>⟧ there.<|return|>",
    followUps: [answer("It closes a message.")],
    expect: {
      content: "It closes a message.",
      follow_up: { literal: ["What does <|end|> do?", "They mean <|end|> there."] },
    },
  },
  {
    id: "spelling-in-arguments",
    request: { messages: ask("Save <|call|>."), tools: saveTool(object({ text: { type: "string" } })) },
    output: call('{"text":"🌧⟦<|call|>⟧🌧"}'),
    expect: { tool_calls: [{ name: "save", arguments: { text: "🌧<|call|>🌧" } }], generations: 1 },
  },
  {
    id: "half-an-emoji",
    request: { messages: ask("Cut here: \ud83d") },
    output: answer("Seen."),
    expect: { content: "Seen.", literal: ["Cut here: "] },
  },
];

// Each " word" is one token, and each "🌧" is two. The rest of a prompt takes under a hundred.
const NEARLY_ALL = CONTEXT - 150;
const fits = (id, request) => ({ id, request, output: answer("Fits."), expect: { content: "Fits." } });

/** A prompt that fits is served, one that does not is refused, and only a real limit ends a reply. */
export const LIMITS = [
  fits("limit-above-context", { messages: ask("Hi"), max_tokens: 2 * CONTEXT }),
  fits("context-nearly-full", { messages: ask(" word".repeat(NEARLY_ALL)), max_tokens: 4096 }),
  fits("context-nearly-full-of-emoji", { messages: ask("🌧 word".repeat(NEARLY_ALL / 3)) }),
  fits("context-nearly-full-and-escaped", { messages: ask(`<|end|>${" word".repeat(NEARLY_ALL)}`) }),
  {
    id: "context-ends-the-reply",
    request: { messages: ask(" word".repeat(NEARLY_ALL)) },
    output: answer(Array.from({ length: 200 }, (_, count) => count).join(" ")),
    expect: { finish_reason: "length", fills_context: true },
  },
  {
    id: "context-overflows",
    request: { messages: ask(" word".repeat(CONTEXT)) },
    output: answer("Never."),
    expect: { error: { status: [400], matches: "context_length_exceeded" }, generations: 0 },
  },
  {
    id: "call-ends-on-the-last-token",
    request: { messages: ask("Save it."), tools: saveTool(object({ text: { type: "string" } })) },
    output: call('{"text":"a"}'),
    finish: "length",
    expect: { tool_calls: [{ name: "save", arguments: { text: "a" } }], finish_reason: "tool_calls" },
  },
];

/** A value that its schema allows, and that vLLM forbids, refuses or dies of if it is given the schema as it is. */
const AWKWARD = {
  "look-ahead": [{ type: "string", pattern: "^(?!x).*$" }, "a"],
  "unanchored-pattern": [{ type: "string", pattern: "b" }, "abc"],
  "escape-in-bounded-string": [{ type: "string", minLength: 1, maxLength: 50 }, 'a\n"b"'],
  nullable: [{ type: "string", nullable: true }, null],
  "unique-items": [{ type: "array", items: { type: "integer" }, uniqueItems: true }, [1, 2]],
  "unknown-format": [{ type: "string", format: "path" }, "a/b"],
  record: [{ type: "object", propertyNames: { type: "string" }, additionalProperties: { type: "integer" } }, { a: 1 }],
  "open-object": [{ type: "object", properties: {} }, { a: 1 }],
  "required-without-properties": [{ type: "object", required: ["a"] }, { a: 1 }],
  // From here on, each one ends a 0.10.2 server, so the first to fail takes the rest with it.
  "unicode-pattern": [{ type: "string", pattern: "^\\p{L}+$" }, "Tromsø"],
  "dash-in-class": [{ type: "string", pattern: "^[\\w-.]+$" }, "a-b"],
  tuple: [{ type: "array", items: [{ type: "string" }, { type: "integer" }] }, ["a", 1]],
  "reference-into-array": [
    object({ a: { anyOf: [{ type: "string" }] }, b: { $ref: "#/properties/value/properties/a/anyOf/0" } }),
    { a: "x", b: "y" },
  ],
  "int64-bound": [{ type: "integer", maximum: 2 ** 63 }, 1],
  "boolean-bound": [{ type: "number", minimum: 0, exclusiveMinimum: true }, 5],
  "quote-in-name": [object({ 'a"b': { type: "integer" } }), { 'a"b': 1 }],
};

function structured(id, response_format, value) {
  const content = JSON.stringify(value);
  return {
    id,
    request: { messages: ask("Fill it in."), response_format },
    output: think("Fill it.") + answer("Sure, here it is."),
    expect: { content, reasoning: "Fill it.", finish_reason: "stop", constrained: true },
  };
}

function corrected(id, messages) {
  const wrong = call('{"txt":"a"}');
  return {
    id,
    request: { messages, tools: saveTool(object({ text: { type: "string" } })) },
    output: think("Save it.") + wrong,
    followUps: [wrong],
    forced: '{"text":"a"}',
    expect: { tool_calls: [{ name: "save", arguments: { text: "a" } }], constrained: true },
  };
}

/** The proxy's follow-ups must get past vLLM's reasoning gate, with a grammar that allows every right answer. */
export const GRAMMARS = [
  corrected("gate-for-arguments", ask("Save a.")),
  corrected("gate-after-an-answer", [...ask("Hi"), { role: "assistant", content: "Hello." }, ...ask("Save a.")]),
  structured("json-object", { type: "json_object" }, { any: { thing: [1] } }),
  ...Object.entries(AWKWARD).map(([name, [schema, value]]) => {
    const json_schema = { name: "form", schema: object({ value: schema }) };
    return structured(`schema-${name}`, { type: "json_schema", json_schema }, { value });
  }),
];

const refused = (id, fields, matches) => ({
  id,
  request: { messages: ask("Hi"), ...fields },
  output: answer("Never."),
  expect: { error: { status: [400], matches }, generations: 0 },
});

/** vLLM refuses the first with a status, and the second inside a stream that began with 200. */
export const REFUSALS = [
  refused("refused-at-once", { min_p: 2 }, "min_p"),
  refused("refused-in-the-stream", { logit_bias: { 999999: 1 } }, "logit_bias"),
];

/** Ends the server, so it is played once and last. Old releases report it as a 400, but it is not the client's fault. */
export const ENGINE_DIES = {
  id: "engine-dies",
  request: { messages: ask("Hi") },
  output: "",
  dies: true,
  expect: { error: { status: [502, 503] } },
};
