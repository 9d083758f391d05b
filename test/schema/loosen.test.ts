import { describe, expect, test } from "vitest";
import { loosen } from "../../src/schema/loosen.ts";
import { WEATHER } from "../support/harmony.ts";
import { playTurn } from "../support/in-process.ts";
import { jobOrigin } from "../support/job.ts";

const objectOf = (value) => ({ type: "object", properties: { value }, required: ["value"] });

test.each([
  [{ maxLength: 500000 }, "500000"],
  [{ minLength: 3000 }, "3000"],
  [{ maxItems: 5000 }, "5000"],
  [{ pattern: "[a-z]+" }, "[a-z]+"],
])("%j is dropped at once, and the description tells of it", (bound, told) => {
  const { description, ...kept } = loosen(objectOf({ description: "A name.", ...bound }), false).properties.value;
  expect(kept).toEqual({});
  expect(description).toMatch(/^A name\./);
  expect(description).toContain(told);
});

test.each([{ maxLength: 80 }, { minItems: 1 }, { pattern: "^[a-z]+$" }])(
  "%j is dropped only with all the others",
  (bound) => {
    const schema = objectOf(bound);
    expect(loosen(schema, false)).toBe(schema);
    expect(Object.keys(loosen(schema, true).properties.value)).toEqual(["description"]);
  },
);

test("bounds are found at any depth, and the client's schema is not changed", () => {
  const bounded = { type: "string", maxLength: 9000 };
  const schema = { ...objectOf({ anyOf: [{ items: bounded }] }), $defs: { bounded } };
  const before = structuredClone(schema);
  expect(JSON.stringify(loosen(schema, false))).not.toContain('"maxLength"');
  expect(schema).toEqual(before);
});

test("a property or a value that is only named as a bound stays", () => {
  const schema = { properties: { pattern: { type: "string" }, maxLength: { const: { pattern: "a" } } } };
  expect(loosen(schema, true)).toBe(schema);
});

describe("a server that cannot make a grammar of a tool", () => {
  const parameters = {
    type: "object",
    properties: {
      script: { type: "string", maxLength: 2500 },
      id: { type: "string", pattern: "\\d+" },
      shell: { type: "string", maxLength: 4 },
    },
  };
  const RUN = { type: "function", function: { name: "run", parameters } };
  const running = (values) => ({ name: "run", arguments: JSON.stringify(values) });
  const GOOD = running({ script: "ls", id: "job7", shell: "sh" });
  const boundsIn = ({ body }) =>
    JSON.stringify([body.tools, body.response_format]).match(/"(maxLength|pattern)":/g)?.length ?? 0;
  const UNUSUAL = /"maxLength":\d{4}|"pattern":/;

  function play(refused, plays, request = {}) {
    const refuses = ({ tools, response_format }) =>
      refused.test(JSON.stringify([tools, response_format])) &&
      "Failed to initialize samplers: failed to parse grammar";
    const origin = { ...jobOrigin(), ownedBy: "llamacpp", refuses };
    return playTurn({ model: "m", tools: [WEATHER, RUN], ...request }, plays, { origin });
  }

  test.each([
    ["the large and unusual ones", UNUSUAL, [3, 1]],
    ["all, if that is not enough", /"(maxLength|pattern)":/, [3, 1, 0]],
    ["none, if it has not refused", /never/, [3]],
  ])("is sent it without these bounds: %s", async (_, refused, bounds) => {
    const { asks, ...turn } = await play(refused, [{ calls: [GOOD] }]);
    expect(turn).toMatchObject({ calls: [GOOD], repairs: [] });
    expect(asks.map(boundsIn)).toEqual(bounds);
    expect(asks.at(-1).body.tools[0]).toEqual(WEATHER);
  });

  test.each([{ script: "ls;".repeat(900) }, { id: "job" }].map(running))(
    "has the proxy check the call in its place (%#)",
    async (bad) => {
      const turn = await play(UNUSUAL, [{ calls: [bad] }, { calls: [GOOD] }]);
      expect(turn).toMatchObject({ calls: [GOOD], repairs: ["invalid_arguments"] });
    },
  );

  test("gives no call that breaks a strict tool's bound", async () => {
    const tools = [{ type: "function", function: { ...RUN.function, strict: true } }];
    const turn = await play(UNUSUAL, [{ calls: [running({ id: "job" })] }], { tools });
    expect(turn).toMatchObject({ calls: [], error: expect.stringContaining("arguments for run") });
  });

  test("serves a call that is forced", async () => {
    const tool_choice = { type: "function", function: { name: "run" } };
    expect((await play(UNUSUAL, [{ calls: [GOOD] }], { tool_choice })).calls).toEqual([GOOD]);
  });

  test("serves an answer whose format has such a bound", async () => {
    const response_format = { type: "json_schema", json_schema: { name: "job", schema: parameters } };
    const turn = await play(UNUSUAL, [{ content: GOOD.arguments }], { tools: undefined, response_format });
    expect(turn).toMatchObject({ content: GOOD.arguments, finish: "stop" });
  });

  test("has its refusal passed on if no loosening helps", async () => {
    const turn = await play(/"run"/, []);
    expect([turn.error, turn.asks.length]).toEqual([expect.stringContaining("failed to parse grammar"), 3]);
  });
});
