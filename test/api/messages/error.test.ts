import { expect, test } from "vitest";
import { GPT_OSS, useEdge } from "../../support/edge.ts";

const edge = useEdge();
const base = { model: GPT_OSS, max_tokens: 100, messages: [{ role: "user", content: "Hello." }] };
const saying = (content) => ({ messages: [{ role: "user", content }] });

async function expectError(response, status, type, words) {
  expect(await response.json()).toMatchObject({
    type: "error",
    error: { type, message: expect.stringContaining(words) },
  });
  expect(response.status).toBe(status);
}

test.each([
  ["messages: ", { messages: undefined }],
  ["no messages", { messages: [] }],
  ["messages[0].role: ", { messages: [{ role: "tool", content: "x" }] }],
  ['messages[0].content[0].type: "server_tool_use" is not supported', saying([{ type: "server_tool_use" }])],
  ["messages[0].content[0].tool_use_id: ", saying([{ type: "tool_result" }])],
  ['messages[0].content[0].source.type: "file"', saying([{ type: "image", source: { type: "file", file_id: "f" } }])],
  ["messages[0].content[0].status: ", saying([{ type: "tool_result", tool_use_id: "t", status: "running" }])],
  ["a tool_use block belongs in a message of the assistant's", saying([{ type: "tool_use", id: "t", name: "f" }])],
  [
    "a tool_result block belongs in a message of the user's",
    { messages: [{ role: "assistant", content: [{ type: "tool_result", tool_use_id: "t" }] }] },
  ],
  [
    "one of Anthropic's own tools",
    {
      tools: [{ type: "web_search_20250305", name: "web_search" }, { name: "look" }],
      tool_choice: { type: "tool", name: "web_search" },
    },
  ],
  ["system[0].text: ", { system: [{ type: "text" }] }],
  ["max_tokens: ", { max_tokens: "many" }],
  ["tools[0].name: ", { tools: [{ input_schema: {} }] }],
  ["tool_choice: expected an object", { tool_choice: "auto" }],
  ["tool_choice.name: ", { tool_choice: { type: "tool" } }],
  ["there are no tools", { tool_choice: { type: "any" } }],
  ["thinking.budget_tokens: ", { thinking: { type: "enabled", budget_tokens: -1 } }],
  ["output_config.format.schema: ", { output_config: { format: { type: "json_schema" } } }],
  ["mcp_servers is not supported", { mcp_servers: [{ name: "sky" }] }],
  ["thread is not supported", { thread: { type: "create" } }],
  ["prompt is too long", saying("1".repeat(140_000))],
])("a 400 that says %s", async (words, fields) => {
  const response = await edge.post("/v1/messages", { ...base, stream: true, ...fields });
  await expectError(response, 400, "invalid_request_error", words);
});

test.each(["/v1/messages", "/v1/messages/count_tokens"])("every failure of %s has Anthropic's shape", async (path) => {
  const wrongKey = { headers: { authorization: "Bearer wrong" } };
  await expectError(await edge.post(path, base, wrongKey), 401, "authentication_error", "API key");
  await expectError(await edge.post(path, base, { body: "{" }), 400, "invalid_request_error", "not valid JSON");
  await expectError(await edge.post(path, { ...base, model: "nobody" }), 404, "not_found_error", "nobody");
  await expectError(await edge.request(path), 404, "not_found_error", "no route");
});
