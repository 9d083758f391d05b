// Tool schemas whose prompt must be what OpenAI's `openai-harmony` renders, byte for byte.
// Left out are `$ref`, `anyOf`, `allOf`, `const`, the type `null` and an `enum` with no type: for those the reference
// prints `any`, and the proxy the real type.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { HERE, TOOLS_PYTHON, VOCABULARY_ENV } from "./install.mjs";

const string = { type: "string" };
const object = (properties, more) => ({ type: "object", properties, ...more });
const point = object({ x: { type: "number", description: "Across" }, y: { type: "number" } }, { required: ["x"] });

const PROPERTIES = {
  string,
  integer: { type: "integer", minimum: 0 },
  boolean: { type: "boolean", default: false },
  untyped: { description: "Anything" },
  "type-list": { type: ["string", "integer", "null"] },
  "type-list-with-object": { type: ["object", "null"], properties: { a: string } },
  "type-list-with-array": { type: ["array", "null"], items: string },
  "type-list-with-enum": { type: ["string", "null"], enum: ["a", null] },
  nullable: { ...string, nullable: true },
  "nullable-twice": { type: ["string", "null"], nullable: true },
  "nullable-object": { ...point, nullable: true },
  enum: { ...string, enum: ["low", "high"], default: "low" },
  "enum-with-quotes": { ...string, enum: ['say "hi"', "a\\b"] },
  "enum-of-numbers": { type: "integer", enum: [1, 2], default: 1 },
  "enum-empty": { ...string, enum: [] },
  "default-string": { ...string, default: 'a "b"' },
  "default-number": { type: "number", default: 0.5 },
  "default-null": { ...string, default: null },
  "default-array": { type: "array", items: string, default: ["a", "b"] },
  "default-object": { type: "object", default: { b: 1, a: [true] } },
  title: { ...string, title: "Name" },
  "title-and-description": { ...string, title: "Name", description: "Who it is" },
  "description-of-two-lines": { ...string, description: "First.\nSecond." },
  "description-empty": { ...string, description: "" },
  examples: { ...string, description: "A city", examples: ["Oslo", "東京"] },
  "examples-of-numbers": { type: "number", examples: [1, 2] },
  "examples-empty": { ...string, examples: [] },
  "array-bare": { type: "array" },
  "array-of-arrays": { type: "array", items: { type: "array", items: { type: "integer" } } },
  "array-of-enums": { type: "array", items: { ...string, enum: ["a", "b"] } },
  "array-of-objects": { type: "array", description: "Points", items: { ...point, description: "A point" } },
  "array-of-one-of": { type: "array", items: { oneOf: [string, point] } },
  "object-bare": { type: "object" },
  "object-empty": object({}),
  "object-as-map": { type: "object", additionalProperties: string },
  "object-described": { ...point, title: "Point", description: "Where" },
  "object-nested": object({ inner: object({ at: { ...point, description: "Deep" } }, { description: "Inner" }) }),
  "one-of": { oneOf: [string, { type: "number" }] },
  "one-of-described": {
    description: "Either",
    default: "a",
    oneOf: [
      { ...string, description: "Text", default: "a" },
      { ...point, description: "A point" },
    ],
  },
  "one-of-same-description": { description: "Same", oneOf: [{ ...string, description: "Same" }, point] },
  "one-of-titled": { title: "Pick", examples: ["a"], oneOf: [{ ...string, enum: ["a"], default: "a" }, point] },
  "one-of-nullable": { oneOf: [{ ...string, nullable: true }, { type: "boolean" }] },
  "one-of-nested": { oneOf: [{ oneOf: [string, { type: "number" }] }, object({ at: { oneOf: [string, point] } })] },
};

const FUNCTIONS = {
  "no-parameters": { description: "Takes nothing." },
  "no-description": { parameters: point },
  "parameters-empty": { parameters: {} },
  "parameters-without-properties": { parameters: { type: "object" } },
  "parameters-with-no-property": { parameters: object({}) },
  "parameters-described": { parameters: { ...point, title: "Point", description: "Where" } },
  "parameters-one-of": { parameters: { oneOf: [point, object({ name: string })] } },
  "description-of-many-lines": { description: "First.\n\n  Second.\r\nThird.\n", parameters: point },
  "odd-property-names": { parameters: object({ "a-b": string, "c d": string, é: string }) },
};

/** Each property is rendered twice, as a required one and as an optional one. */
function functionTaking(schema) {
  return { description: "Does it.", parameters: object({ first: schema, second: schema }, { required: ["first"] }) };
}

/** One case for each schema, expecting the reference's prompt. */
export function referenceCases() {
  const taking = Object.entries(PROPERTIES).map(([id, schema]) => [id, functionTaking(schema)]);
  const functions = [...taking, ...Object.entries(FUNCTIONS)];
  const requests = functions.map(([, declared]) => ({
    messages: [{ role: "user", content: "Go." }],
    tools: ["one", "two"].map((name) => ({ type: "function", function: { name, ...declared } })),
  }));
  const prompts = JSON.parse(
    execFileSync(TOOLS_PYTHON, [join(HERE, "render_reference.py")], {
      input: JSON.stringify(requests),
      env: { ...process.env, ...VOCABULARY_ENV },
    }),
  );
  return functions.map(([id], index) => ({
    id: `reference-${id}`,
    request: requests[index],
    output: "<|channel|>final<|message|>Done.<|return|>",
    expect: { prompt: prompts[index] },
  }));
}
