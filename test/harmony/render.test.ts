import { describe, expect, test } from "vitest";
import { renderPrompt, SEPARATOR } from "../../src/harmony/index.ts";
import { HARMONY_PROMPT } from "../../src/harmony/prompt.ts";
import { loadCases } from "../support/cases.ts";
import { turnOf } from "../support/in-process.ts";

const TODAY = new Date("2026-01-02T00:00:00Z");
const render = (request) => HARMONY_PROMPT.render(turnOf(request), { messages: [], opening: { at: "resume" } }, TODAY);
const withSchema = (parameters) => render({ tools: [{ function: { name: "f", parameters } }] });

test.each(loadCases("prompts"))(
  "$id",
  ({ request, expect: { prompt, includes = [], excludes = [], literal = [] } }) => {
    const rendered = render(request);
    if (prompt) expect(rendered).toBe(prompt.replace("{date}", "2026-01-02"));
    for (const part of includes) expect(rendered).toContain(part);
    for (const part of excludes) expect(rendered).not.toContain(part);
    for (const part of literal) expect(rendered).toContain(part.replaceAll("<|", `<${SEPARATOR}|`));
  },
);

test("results go to the right calls when a client reuses one id", () => {
  const step = (name, result) => [
    { role: "assistant", tool_calls: [{ id: "call_0", function: { name, arguments: "{}" } }] },
    { role: "tool", tool_call_id: "call_0", content: result },
  ];
  const prompt = render({ messages: [...step("a", "first"), ...step("b", "second")] });
  expect(prompt).toMatch(/functions\.a to=assistant[^{]*first.*functions\.b to=assistant[^{]*second/);
});

test("past arguments that are not JSON are shown as they were", () => {
  const messages = [{ role: "assistant", tool_calls: [{ id: "1", function: { name: "a", arguments: "{ not json" } }] }];
  expect(render({ messages })).toContain("<|message|>{ not json<|call|>");
});

describe("schemas", () => {
  const property = (schema, more) => withSchema({ type: "object", properties: { x: schema }, ...more });

  test.each([
    [{ const: "on" }, 'x?: "on",'],
    [{ enum: [1, 2] }, "x?: 1 | 2,"],
    [{ type: "string", nullable: true }, "x?: string | null,"],
    [{ type: "array", items: { anyOf: [{ type: "string" }, { type: "integer" }] } }, "x?: (string | number)[],"],
    [
      { allOf: [{ properties: { a: { type: "string" } }, required: ["a"] }, { properties: { b: {} } }] },
      "a: string,\n    b?: any,",
    ],
    [
      { oneOf: [{ type: "string", description: "A name" }, { type: "integer" }] },
      "x?:\n | string // A name\n | number\n,",
    ],
    [{ $ref: "https://example.com/other.json" }, "x?: any,"],
    [{ $ref: "#/properties/x" }, "x?: any,"],
    [true, "x?: any,"],
  ])("%j", (schema, printed) => {
    expect(property(schema)).toContain(printed);
  });

  test("references that multiply are written out fewer levels deep", () => {
    const level = (n) => ({
      properties: Object.fromEntries([..."abcdefgh"].map((key) => [key, { $ref: `#/$defs/${n + 1}` }])),
    });
    const $defs = Object.fromEntries(Array.from({ length: 40 }, (_, n) => [n, level(n)]));
    const prompt = property({ $ref: "#/$defs/0" }, { $defs });
    expect(prompt).toContain("h?: any");
    expect(prompt.length).toBeLessThan(200_000);
  });
});

test("the exported renderer gives the prompt that the proxy sends", () => {
  const request = { messages: [{ role: "user", content: "Hi" }], reasoning_effort: "high" };
  expect(renderPrompt(turnOf(request), TODAY)).toBe(render(request));
});
