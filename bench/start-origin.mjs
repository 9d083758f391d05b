import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";

export const GPT_OSS = "openai/gpt-oss-20b";
export const QWEN = "Qwen/Qwen3-30B-A3B";

const CONTEXT = 131_072;
const MODELS = [GPT_OSS, QWEN].map((id) => ({ id, object: "model", root: id, max_model_len: CONTEXT }));
const CHARACTERS_PER_TOKEN = 4.2;

/**
 * Starts a stand-in for vLLM on loopback. It lists models and tokenizes, and hands each request for a generation to
 * `generate({ raw, body, promptTokens, receivedAt }, response)`.
 */
export async function startOrigin(generate, port = 0) {
  const server = createServer(async (request, response) => {
    if (request.url === "/v1/models") return sendJson(response, { object: "list", data: MODELS });
    const raw = await text(request).catch(() => undefined);
    if (raw === undefined) return;
    const receivedAt = performance.now();
    const body = JSON.parse(raw);
    const promptTokens = Math.ceil((body.prompt ?? raw).length / CHARACTERS_PER_TOKEN);
    if (request.url === "/tokenize") return sendJson(response, tokenized(promptTokens, body));
    if (promptTokens + (body.max_tokens ?? 1) > CONTEXT) return refuseOverflow(response);
    response.setHeader("content-type", "text/event-stream; charset=utf-8");
    await generate({ raw, body, promptTokens, receivedAt }, response);
  });
  server.keepAliveTimeout = 0;
  await once(server.listen({ port, host: "127.0.0.1", backlog: 2048 }), "listening");
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    port: server.address().port,
    close: () => server.close().closeAllConnections(),
  };
}

/** Every id is listed, as vLLM does, since reading them is part of what asking costs. */
function tokenized(count, { return_token_strs }) {
  const tokens = Array.from({ length: count }, (_, at) => (at * 7919) % 60_000);
  return { count, max_model_len: CONTEXT, tokens, token_strs: return_token_strs ? tokens.map(() => " word") : null };
}

function refuseOverflow(response) {
  response.statusCode = 400;
  sendJson(response, { error: { message: `This model's maximum context length is ${CONTEXT} tokens.`, code: 400 } });
}

function sendJson(response, body) {
  response.setHeader("content-type", "application/json").end(JSON.stringify(body));
}
