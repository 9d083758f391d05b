// Rewrites test/recordings/llama with what llama.cpp replies to the proxy's requests.
//   node checks/llama/record.mjs
// Each turn below is what the model ought to write. If it writes another, `npm test` says so when it replays them.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import "../../scripts/build.mjs";
import { CACHE, LLAMA_CPP_PYTHON } from "../model/install.mjs";
import { Relay } from "../vllm/relay.mjs";
import { asksForSample } from "../vllm/samples.mjs";
import { startProcess } from "../vllm/start-process.mjs";
import { PARSERS, startLlama } from "./start-llama.mjs";

const CLI = fileURLToPath(new URL("../../dist/cli.js", import.meta.url));
const FOLDER = fileURLToPath(new URL("../../test/recordings/llama", import.meta.url));

const parameters = { type: "object", properties: { command: { type: "string" } }, required: ["command"] };
const tools = [{ type: "function", function: { name: "run_command", description: "Run a command.", parameters } }];
const person = {
  type: "object",
  properties: { name: { type: "string" }, age: { type: "integer" } },
  required: ["name", "age"],
  additionalProperties: false,
};

const user = (content) => [{ role: "user", content }];

const CASES = [
  {
    id: "call",
    request: { messages: user("Run git status."), tools },
    expect: {
      tool_calls: [{ name: "run_command", arguments: { command: "git status" } }],
      finish_reason: "tool_calls",
    },
  },
  {
    id: "cut-in-arguments",
    request: { messages: user("Run rm -r build/cache/old/objects/pack."), tools, max_tokens: 44 },
    expect: { tool_calls: [], finish_reason: "length" },
  },
  {
    id: "json-answer",
    request: {
      messages: user("Mina is 34 years old. Give her name and age as JSON."),
      response_format: { type: "json_schema", json_schema: { name: "person", schema: person } },
    },
    expect: { content: '{\n  "name": "Mina",\n  "age": 34\n}', tool_calls: [], finish_reason: "stop" },
    // With its parsers off, llama.cpp enforces no schema, and the model writes a call in place of an answer.
    expectUnparsed: { error: { status: [502], matches: "broken_turn" } },
  },
  {
    id: "overflow",
    request: { messages: user("7".repeat(4200)) },
    expect: { error: { status: [400], matches: "context_length_exceeded" } },
  },
];

/** For each file's name, a reply as it came. Nothing is written until all are here. */
const files = new Map();
const index = [];

function keep(name, reply) {
  const file = `${name}.${reply.startsWith("data:") ? "sse" : "json"}`;
  files.set(file, reply);
  return file;
}

const isGeneration = (exchange) => exchange.path.endsWith("/completions") && !asksForSample(exchange);

for (const parsers of Object.keys(PARSERS)) {
  const llama = await startLlama(parsers);
  const relay = new Relay(llama.url);
  const proxy = await startProcess({
    command: process.execPath,
    args: [CLI, "serve", "--origin", await relay.listen()],
    cwd: CACHE,
    env: { MAX_FOLLOW_UPS: "0", STORAGE: "false" },
    healthPath: "/healthz",
    log: join(CACHE, "proxy.log"),
  });
  const models = keep("models", await (await fetch(`${llama.url}/v1/models`)).text());
  for (const { id: name, request: fields, expect: expectParsed, expectUnparsed } of CASES) {
    const expect = (parsers === "off" && expectUnparsed) || expectParsed;
    const id = `parsers-${parsers}-${name}`;
    const request = { model: llama.model, temperature: 0, max_tokens: 128, ...fields };
    relay.play();
    await (await fetch(`${proxy.url}/v1/chat/completions`, { method: "POST", body: JSON.stringify(request) })).text();
    const { path: route, status, reply } = relay.exchanges.findLast(isGeneration);
    index.push({
      id,
      version: `llama.cpp of llama-cpp-python ${LLAMA_CPP_PYTHON}`,
      request,
      models,
      route,
      status,
      file: keep(id, reply),
      expect,
    });
  }
  proxy.stop();
  llama.stop();
}

files.set("index.json", `[\n${index.map((entry) => JSON.stringify(entry)).join(",\n")}\n]\n`);
mkdirSync(FOLDER, { recursive: true });
for (const [file, text] of files) writeFileSync(join(FOLDER, file), text);
console.log(`Kept ${index.length} recordings in ${FOLDER}`);
process.exit(0);
