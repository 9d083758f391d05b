import { expect, test } from "vitest";
import { ANSWERING, QUESTION } from "../../clients/loop.ts";
import { openAi } from "../../clients/sdks.ts";
import { GPT_OSS, QWEN, useEdge } from "../../support/edge.ts";
import { call } from "../../support/harmony.ts";

const edge = useEdge();
const respond = (fields) => openAi(edge).responses.create({ model: GPT_OSS, input: QUESTION, ...fields });
const tool = (name) => ({ type: "function", name });
const group = (name, ...tools) => ({ type: "namespace", name, description: `All about ${name}.`, tools });
const declared = () => Array.from(edge.origin.asks[0].prompt.matchAll(/^type (\S+) =/gm), ([, name]) => name);

const PATCH = '*** Begin Patch\n+say "hi"\\n\n*** End Patch\n';
const patchTool = { type: "custom", name: "apply_patch", format: { syntax: "lark", definition: "start: PATCH" } };

test("a namespaced call comes back as a namespace and a name, and goes in again under one name", async () => {
  edge.origin.play({ text: call("mcp__sky__look", "{}") }, ANSWERING);
  const tools = [group("mcp__sky", tool("look"), tool("listen"))];
  const { id, output } = await respond({ tools });
  expect(output).toMatchObject([{ type: "function_call", namespace: "mcp__sky", name: "look" }]);
  expect(edge.origin.asks[0].prompt.match(/All about mcp__sky\./g)).toHaveLength(1);

  // With no tools, as when Codex compacts a history.
  const result = { type: "function_call_output", call_id: output[0].call_id, output: "Clear." };
  await respond({ previous_response_id: id, input: [result] });
  expect(edge.origin.asks[1].prompt).toContain("<|start|>functions.mcp__sky__look to=assistant");
});

test("tools whose joined names would be the same stay apart", async () => {
  const tools = [group("a", tool("b__c")), group("a__b", tool("c")), tool("a__b__c"), group("a__b ", tool("c d"))];
  edge.origin.play(ANSWERING);
  await respond({ tools });
  const names = declared();
  expect(names[2]).toBe("a__b__c");

  const called = [];
  for (const flat of names) {
    edge.origin.play({ text: call(flat, "{}") });
    const [{ namespace, name }] = (await respond({ tools })).output;
    called.push(`${namespace}/${name}`);
  }
  expect(called).toEqual(["a/b__c", "a__b/c", "undefined/a__b__c", "a__b/c d"]);
});

test("a custom tool's call is its bare text, whole or streamed, on both routes", async () => {
  const text = JSON.stringify({ input: PATCH });
  edge.origin.play({ text: call("apply_patch", text), calls: [{ name: "apply_patch", arguments: text }] });
  const item = { type: "custom_tool_call", name: "apply_patch", input: PATCH, status: "completed" };
  for (const model of [GPT_OSS, QWEN]) {
    expect((await respond({ model, tools: [patchTool] })).output).toMatchObject([item]);
  }
  expect(edge.origin.asks[0].prompt).toContain("// start: PATCH\ntype apply_patch = (_: {\ninput: string,");

  const stream = openAi(edge).responses.stream({ model: GPT_OSS, input: QUESTION, tools: [patchTool] });
  const deltas = [];
  stream.on("response.custom_tool_call_input.delta", ({ delta }) => deltas.push(delta));
  expect((await stream.finalResponse()).output).toMatchObject([item]);
  expect(deltas).toEqual([PATCH]);
});

test("a custom call with no input is asked for again", async () => {
  edge.origin.play({ text: call("apply_patch", '{"patch":"x"}') }, { text: '{"input":"x"}<|call|>' });
  const response = await respond({ tools: [patchTool] });
  expect(response.output).toMatchObject([{ input: "x" }]);
  expect(response.harmony_edge.repairs).toContain("invalid_arguments");
});

test("hosted tools are left out of the prompt, and the reply says so", async () => {
  edge.origin.play(ANSWERING);
  const response = await respond({ tools: [{ type: "web_search" }, tool("look"), { type: "code_interpreter" }] });
  expect(declared()).toEqual(["look"]);
  expect(response.harmony_edge.tools_left_out).toEqual(["web_search", "code_interpreter"]);
});

test("allowed_tools narrows the tools, by name or by namespace", async () => {
  edge.origin.play(ANSWERING);
  const tools = [tool("one"), tool("two"), group("sky", tool("look")), group("sea", tool("dive"))];
  const allowed = [tool("two"), { type: "namespace", name: "sea" }];
  await respond({ tools, tool_choice: { type: "allowed_tools", mode: "auto", tools: allowed } });
  expect(declared()).toEqual(["two", "sea__dive"]);
});

test("tool_choice can force a namespaced tool", async () => {
  edge.origin.play(ANSWERING, { text: "{}<|call|>" });
  const tool_choice = { type: "function", namespace: "sky", name: "look" };
  const { output } = await respond({ tools: [tool("look"), group("sky", tool("look"))], tool_choice });
  expect(output.at(-1)).toMatchObject({ namespace: "sky", name: "look" });
});
