// An origin that swallows `<|call|>`, and the check that a proxy in front of it delivers the call.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";

const MODEL = "openai/gpt-oss-20b";
const OUTPUT = '<|channel|>commentary to=functions.get_weather <|constrain|>json<|message|>{"city": "Oslo"}';

/** Starts the origin for as long as this process runs, and returns its URL. */
export async function startFaultyOrigin() {
  const server = createServer((request, response) => {
    if (request.url === "/v1/models") return response.end(JSON.stringify({ data: [{ id: MODEL }] }));
    if (request.url !== "/v1/completions") return response.writeHead(404).end();
    const event = JSON.stringify({ choices: [{ text: OUTPUT, finish_reason: "stop" }] });
    response.writeHead(200, { "content-type": "text/event-stream" }).end(`data: ${event}\n\ndata: [DONE]\n\n`);
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return `http://127.0.0.1:${server.address().port}`;
}

export async function assertRepairsCall(proxyUrl) {
  const request = {
    model: MODEL,
    messages: [{ role: "user", content: "Weather in Oslo?" }],
    tools: [{ type: "function", function: { name: "get_weather" } }],
  };
  const response = await fetch(`${proxyUrl}/v1/chat/completions`, { method: "POST", body: JSON.stringify(request) });
  const body = await response.text();
  assert.equal(response.status, 200, body);
  const { choices, harmony_edge } = JSON.parse(body);
  assert.deepEqual(choices[0].message.tool_calls[0].function, { name: "get_weather", arguments: '{"city":"Oslo"}' });
  assert.deepEqual(harmony_edge.repairs, ["call_token_missing"]);
}
