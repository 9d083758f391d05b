import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { streamPlay, wholeChat } from "./play.ts";
import type { Ask, OriginBody, Script, ScriptedModel } from "./script.ts";
import { type Token, Tokenizer } from "./tokenizer.ts";

export const GPT_OSS = "openai/gpt-oss-20b";
export const QWEN = "Qwen/Qwen3-0.6B";

export interface ScriptedOptions {
  script: Script;
  models?: ScriptedModel[];
  /** Refuse `/v1` requests that lack this key. */
  apiKey?: string;
  /** False for a server that has no `/tokenize`. */
  tokenize?: boolean;
  port?: number;
}

export interface ScriptedOrigin {
  url: string;
  close(): Promise<void>;
}

const MODELS: ScriptedModel[] = [
  { id: GPT_OSS, max_model_len: 131072 },
  { id: QWEN, max_model_len: 40960, lacksHarmony: true },
];

/** Starts a server on loopback that speaks as vLLM does. No model runs: `script` says what it writes. */
export async function startScriptedOrigin(options: ScriptedOptions): Promise<ScriptedOrigin> {
  const tokenizer = new Tokenizer();
  const server = createServer((request, response) => {
    route(options, tokenizer, request, response).catch((error: Error) => refuse(response, 500, error.message));
  });
  server.keepAliveTimeout = 0;
  await once(server.listen({ port: options.port ?? 0, host: "127.0.0.1", backlog: 2048 }), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    async close(): Promise<void> {
      if (!server.listening) return;
      server.close().closeAllConnections();
      await once(server, "close");
    },
  };
}

async function route(
  options: ScriptedOptions,
  tokenizer: Tokenizer,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const { url = "", headers } = request;
  const models = options.models ?? MODELS;
  if (options.apiKey && url.startsWith("/v1") && headers.authorization !== `Bearer ${options.apiKey}`) {
    return reply(response, 401, { error: "Unauthorized" });
  }
  if (url === "/v1/models") {
    const data = models.map(({ id, root = id, max_model_len }) => ({
      id,
      object: "model",
      owned_by: "script",
      root,
      max_model_len,
    }));
    return reply(response, 200, { object: "list", data });
  }
  if (request.method !== "POST" || (url === "/tokenize" && options.tokenize === false)) {
    return reply(response, 404, { detail: "Not Found" });
  }

  const body = (await json(request)) as OriginBody;
  const model = models.find(({ id }) => id === body.model);
  if (!model) return refuse(response, 404, `The model \`${body.model}\` does not exist.`);
  const tokens = promptTokens(body, model, tokenizer);
  if (url === "/tokenize") {
    const token_strs = body.return_token_strs ? tokens.map(({ text }) => text) : null;
    return reply(response, 200, { count: tokens.length, tokens: tokens.map(({ id }) => id), token_strs });
  }
  if (tokens.length + (body.max_tokens ?? 1) > model.max_model_len) {
    return refuse(response, 400, `This model's maximum context length is ${model.max_model_len} tokens.`);
  }

  const prompt = body.messages ? "" : tokens.map(({ text }) => text).join("");
  const ask: Ask = { body, headers, prompt, tokens, state: "open" };
  response.once("close", () => {
    if (ask.state === "open") ask.state = "dropped";
  });
  const play = await options.script(ask);
  if (play.status) return reply(response, play.status, play.body);
  if (body.messages && !body.stream) {
    ask.state = "finished";
    return reply(response, 200, wholeChat(play, ask));
  }
  await streamPlay(play, ask, tokenizer, response);
}

function promptTokens(body: OriginBody, model: ScriptedModel, tokenizer: Tokenizer): Token[] {
  if (Array.isArray(body.prompt)) return tokenizer.decode(body.prompt);
  if (body.prompt && model.lacksHarmony) return tokenizer.encode(`⟦${body.prompt}⟧`);
  if (!body.messages) return tokenizer.encode(body.prompt ?? "");
  const history = body.messages.map(({ role, content }) => `${role}\n${content}\n`).join("");
  return tokenizer.encode(`${history}assistant\n${model.opensThink ? "<think>\n" : ""}`);
}

function refuse(response: ServerResponse, code: number, message: string): void {
  if (response.headersSent) response.destroy();
  else reply(response, code, { error: { message, type: "BadRequestError", param: null, code } });
}

function reply(response: ServerResponse, status: number, body: unknown): void {
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
}
