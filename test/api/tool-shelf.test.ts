import { beforeEach, describe, expect, test } from "vitest";
import { anthropic, openAi } from "../clients/sdks.ts";
import { HELLO } from "../support/chat.ts";
import { GPT_OSS, useEdge } from "../support/edge.ts";
import { answer, call } from "../support/harmony.ts";

const edge = useEdge();
const model = GPT_OSS;
const promptOf = (index) => edge.origin.asks[index].prompt;
const withoutOpening = (prompt) => prompt.replace(/<\|start\|>assistant$/, "");
const message = (fields) => anthropic(edge).messages.create({ model, max_tokens: 500, messages: HELLO, ...fields });
const respond = (fields) => openAi(edge).responses.create({ model, input: HELLO, ...fields });

describe("a deferred tool", () => {
  const schema = { type: "object", properties: { zone: { type: "string" } } };
  const find = { name: "find", input_schema: { type: "object" } };
  const clock = { name: "clock", description: "Tells the time.", input_schema: schema };
  const deferred = { ...clock, defer_loading: true };
  const asFunction = ({ input_schema, ...tool }) => ({ type: "function", ...tool, parameters: input_schema });
  const reference = { type: "tool_reference", tool_name: "clock" };
  const searched = [
    { role: "assistant", content: [{ type: "tool_use", id: "t", name: "find", input: {} }] },
    { role: "user", content: [{ type: "tool_result", tool_use_id: "t", content: [reference, reference] }] },
  ];
  const change = (type, tool) => ({ role: "system", content: [{ type, tool }] });

  /** The second prompt goes on from the first, and defines the tool once. */
  function expectLoadedLater() {
    expect(promptOf(0)).not.toContain("clock");
    expect(promptOf(1).startsWith(withoutOpening(promptOf(0)))).toBe(true);
    expect(promptOf(1).match(/Tells the time\..*zone/g)).toHaveLength(1);
  }

  beforeEach(() => edge.origin.play({ text: answer("Yes.") }, { text: call("clock", '{"zone":"UTC"}') }));

  test.each([
    ["a tool_reference", [deferred], searched],
    ["a tool_addition that names it", [deferred], [change("tool_addition", { type: "tool_reference", name: "clock" })]],
    ["a tool_addition that holds it", [], [change("tool_addition", { type: "tool_definition", definition: clock })]],
  ])("is defined where %s loads it, and the prompt before that stays the same", async (_, tools, later) => {
    await message({ tools: [find, ...tools] });
    const { content } = await message({ tools: [find, ...tools], messages: [...HELLO, ...later] });
    expect(content).toMatchObject([{ name: "clock", input: { zone: "UTC" } }]);
    expectLoadedLater();
  });

  test("comes with additional_tools, and stays through previous_response_id", async () => {
    edge.origin.play({ text: answer("Yes.") }, { text: call("os__clock", "{}") });
    const tools = [asFunction(find)];
    await respond({ tools: [...tools, asFunction(deferred)] });
    const added = {
      type: "additional_tools",
      role: "developer",
      tools: [{ type: "namespace", name: "os", tools: [asFunction(clock)] }],
    };
    const first = await respond({ tools, input: [...HELLO, added] });
    expectLoadedLater();
    const input = [{ type: "function_call_output", call_id: first.output[0].call_id, output: "Noon" }];
    const second = await respond({ tools, input, previous_response_id: first.id });
    expect(second.output).toMatchObject([{ namespace: "os", name: "clock" }]);
  });

  test("can be called before it is loaded", async () => {
    edge.origin.play({ text: call("clock", "{}") });
    const reply = await message({ tools: [find, deferred] });
    expect(reply).toMatchObject({ content: [{ name: "clock" }], harmony_edge: { generations: 1 } });
  });

  test("that the request does not declare yet is not said not to exist", async () => {
    edge.origin.play({ text: call("weather", "{}") }, { text: call("find", "{}") });
    await message({ tools: [find, deferred] });
    expect(promptOf(1)).toContain("This tool is not loaded.");
  });

  test("is listed if it is forced, or if only the vendor's own search could load it", async () => {
    edge.origin.play({ text: call("clock", "{}") });
    await message({ tools: [find, deferred], tool_choice: { type: "tool", name: "clock" } });
    await message({ tools: [{ type: "tool_search_tool_regex_20251119", name: "tool_search_tool_regex" }, deferred] });
    await respond({ tools: [{ type: "tool_search" }, asFunction(deferred)] });
    await respond({ input: [{ type: "additional_tools", role: "developer", tools: [asFunction(clock)] }, ...HELLO] });
    for (const { prompt } of edge.origin.asks) expect(prompt).toContain("type clock = ");
  });

  test("is gone after a tool_removal", async () => {
    await message({
      tools: [find, clock],
      messages: [...HELLO, change("tool_removal", { type: "tool_reference", name: "clock" })],
    });
    expect(promptOf(0)).toContain("The tool clock is no longer available.");
    expect(promptOf(0)).not.toContain("Tells the time.");
  });
});
