// Each file in bodies/ is the second request of a real client's tool loop, with its texts and ids replaced.
import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { GPT_OSS, useEdge } from "../support/edge.ts";
import { ANSWER, ANSWERING } from "./loop.ts";

const edge = useEdge({ settings: { MODELS: JSON.stringify({ "gpt-oss-120b": GPT_OSS }) } });
const folder = new URL("bodies/", import.meta.url);

const REFUSED = {
  "messages-anthropic-runner-thread.json": [400, { details: { error_code: "thread_unsupported_request" } }],
  "responses-ai-sdk-item-reference.json": [404, { message: expect.stringContaining("Item with id 'rs_1' not found") }],
};

async function send(file) {
  const text = readFileSync(new URL(file, folder), "utf8");
  const { path, body } = JSON.parse(text);
  edge.origin.play({ text: ANSWERING.text });
  return { text, response: await edge.post(path, body) };
}

test.each(readdirSync(folder).filter((file) => !REFUSED[file]))("%s is served", async (file) => {
  const { text, response } = await send(file);
  const reply = await response.text();
  expect(response.status, reply).toBe(200);
  const deltas = reply.matchAll(/(?:"content"|"text_delta","text"|"logprobs":\[\],"delta"):"([^"]*)"/g);
  expect(Array.from(deltas, ([, piece]) => piece).join("")).toBe(ANSWER);

  const { prompt } = edge.origin.asks[0];
  const [, called] = /commentary to=functions\.(\w+) /.exec(prompt);
  expect(prompt).toContain(`type ${called} = `);
  expect(prompt).toContain(`<|call|><|start|>functions.${called} to=assistant<|channel|>commentary<|message|>`);
  const thought = "I should call the tool.";
  expect(prompt.includes(`<|channel|>analysis<|message|>${thought}<|end|>`)).toBe(text.includes(thought));
});

test.each(Object.keys(REFUSED))("%s refers to earlier state, and is refused as its client expects", async (file) => {
  const [status, error] = REFUSED[file];
  const { response } = await send(file);
  expect(response.status).toBe(status);
  expect(await response.json()).toMatchObject({ error });
  expect(edge.origin.asks).toEqual([]);
});
