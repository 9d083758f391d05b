// An origin that swallows `<|call|>`, and the check that a proxy in front of it delivers the call.
import assert from "node:assert/strict";
import { importSource } from "../../scripts/import-source.mjs";

const MODEL = "openai/gpt-oss-20b";
const OUTPUT = '<|channel|>commentary to=functions.get_weather <|constrain|>json<|message|>{"city": "Oslo"}';

/** Starts the origin for as long as this process runs, and returns its URL. */
export async function startFaultyOrigin() {
  const { startScriptedOrigin } = await importSource("src/cli/scripted/origin.ts");
  return (await startScriptedOrigin({ script: () => ({ text: OUTPUT }) })).url;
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
