// Each client's own way to stream one step and run the calls in it. `write` hears of every call that the client runs.
import { createOpenAI } from "@ai-sdk/openai";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { betaTool } from "@anthropic-ai/sdk/helpers/beta/json-schema";
import { ChatOpenAI } from "@langchain/openai";
import { Agent, tool as agentTool, OpenAIChatCompletionsModel, OpenAIResponsesModel, Runner } from "@openai/agents";
import { jsonSchema, streamText, tool } from "ai";
import { vi } from "vitest";
import { GPT_OSS, KEY } from "../support/edge.ts";
import { anthropic, openAi } from "./sdks.ts";

for (const prefix of ["LANGSMITH", "LANGCHAIN"]) {
  for (const name of ["TRACING", "TRACING_V2"]) vi.stubEnv(`${prefix}_${name}`, "false");
}

const name = "write";
const description = "Writes a file.";
// Nothing is required, so a client that completed a cut call would find it valid.
const parameters = { type: "object", properties: { path: { type: "string" }, text: { type: "string" } } };
const messages = [{ role: "user", content: "Write it." }];

const connection = (edge) => ({ baseURL: `${edge.url}/v1`, apiKey: KEY });

const aiSdk = (modelOf) => async (edge, write) => {
  const tools = { [name]: tool({ inputSchema: jsonSchema(parameters), execute: write }) };
  const errors = [];
  const onError = ({ error }) => errors.push(error);
  await streamText({ model: modelOf(connection(edge)), messages, tools, maxRetries: 0, onError }).consumeStream();
  if (errors.length) throw new Error(JSON.stringify(errors[0]));
};

// Through `stream`: with `streaming: true`, `invoke` fetches a tokenizer from the internet.
const langChain = (options) => async (edge, write) => {
  const { baseURL, apiKey } = connection(edge);
  const model = new ChatOpenAI({ model: GPT_OSS, apiKey, configuration: { baseURL }, ...options });
  const chunks = await model.bindTools([{ type: "function", function: { name, parameters } }]).stream(messages);
  let reply;
  for await (const chunk of chunks) reply = reply?.concat(chunk) ?? chunk;
  for (const { args } of reply.tool_calls) write(args);
};

const agents = (Model) => async (edge, write) => {
  const tools = [agentTool({ name, description, parameters, strict: false, execute: write })];
  const model = new Model(openAi(edge), GPT_OSS);
  const agent = new Agent({ name: "writer", tools, model, toolUseBehavior: "stop_on_first_tool" });
  await (await new Runner({ tracingDisabled: true }).run(agent, messages, { stream: true })).completed;
};

export const TOOL_RUNNERS = {
  "AI SDK, Responses": aiSdk((options) => createOpenAI(options)(GPT_OSS)),
  "AI SDK, Chat": aiSdk((options) => createOpenAI(options).chat(GPT_OSS)),
  "AI SDK, openai-compatible": aiSdk((options) => createOpenAICompatible({ name: "edge", ...options })(GPT_OSS)),
  "LangChain, Chat": langChain({}),
  "LangChain, Responses": langChain({ useResponsesApi: true }),
  "Agents, Chat": agents(OpenAIChatCompletionsModel),
  "Agents, Responses": agents(OpenAIResponsesModel),

  async "openai, Chat"(edge, write) {
    const tools = [{ type: "function", function: { name, parameters, function: write, parse: JSON.parse } }];
    const body = { model: GPT_OSS, messages, tools, stream: true };
    await openAi(edge).chat.completions.runTools(body, { maxChatCompletions: 1 }).done();
  },

  async "openai, Responses"(edge, write) {
    const body = { model: GPT_OSS, input: messages, tools: [{ type: "function", name, parameters }] };
    const stream = openAi(edge).responses.stream(body);
    stream.on("response.function_call_arguments.done", (event) => write(JSON.parse(event.arguments)));
    await stream.finalResponse();
  },

  async Anthropic(edge, write) {
    const tools = [betaTool({ name, description, inputSchema: parameters, run: write })];
    const body = { model: GPT_OSS, max_tokens: 30_000, thinking: { type: "adaptive" }, messages, tools };
    const options = { stream: true, thread: false, max_iterations: 1 };
    await anthropic(edge)
      .beta.messages.toolRunner({ ...body, ...options })
      .runUntilDone();
  },
};

/** What came of one step: the arguments of each call that the client ran, and whether it reported a failure. */
export async function stepOf(runner, edge) {
  const ran = [];
  const write = (input) => {
    ran.push(input);
    return "Written.";
  };
  const error = await runner(edge, write).catch((thrown) => thrown);
  return { ran, error: error?.message };
}
