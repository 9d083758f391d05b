import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import type { PlayEvent } from "./play.ts";
import type { Ask, FaultKind, Play } from "./script.ts";
import { refusal, ScriptedVllm, type VllmOptions } from "./vllm.ts";

export { GPT_OSS, QWEN } from "./vllm.ts";

export interface ScriptedOptions extends VllmOptions {
  port?: number;
  /** Sees each request first, unread, and returns true to answer it itself: for what no vLLM would send. */
  intercept?(request: IncomingMessage, response: ServerResponse): boolean;
}

export interface ScriptedOrigin {
  url: string;
  port: number;
  close(): Promise<void>;
}

/** Starts a server on loopback that speaks as vLLM does. No model runs: `script` says what it writes. */
export async function startScriptedOrigin(options: ScriptedOptions): Promise<ScriptedOrigin> {
  const vllm = new ScriptedVllm(options);
  const server = createServer((request, response) => {
    if (options.intercept?.(request, response)) return;
    serve(vllm, request, response).catch((error: Error) => {
      if (response.headersSent) response.destroy();
      else sendJson(response, refusal(500, error.message));
    });
  });
  server.keepAliveTimeout = 0;
  await once(server.listen({ port: options.port ?? 0, host: "127.0.0.1", backlog: 2048 }), "listening");
  const { port } = server.address() as AddressInfo;
  return {
    url: `http://127.0.0.1:${port}`,
    port,
    async close(): Promise<void> {
      if (!server.listening) return;
      server.close().closeAllConnections();
      await once(server, "close");
    },
  };
}

/** Makes a stream fail. A stall is the want of anything more, so it does nothing. */
export function failStream(kind: FaultKind, response: ServerResponse): void {
  const error = { message: "The engine died.", type: "InternalServerError", code: 500 };
  if (kind === "reset") response.destroy();
  else if (kind === "end") response.end();
  else if (kind === "error") response.end(`data: ${JSON.stringify({ error })}\n\ndata: [DONE]\n\n`);
}

async function serve(vllm: ScriptedVllm, request: IncomingMessage, response: ServerResponse): Promise<void> {
  const { method = "", url: path = "", headers } = request;
  const raw = await text(request);
  const reply = await vllm.answer({ method, path, headers, raw, receivedAt: performance.now() }, (ask) => {
    response.once("close", () => {
      if (ask.state === "open") ask.state = "dropped";
    });
  });
  if ("status" in reply) return sendJson(response, reply);
  const { play, ask } = reply;
  response.writeHead(200, { "content-type": "text/event-stream; charset=utf-8" }).flushHeaders();
  await (play.stream ? play.stream(response) : sendEvents(vllm.eventsOf(play, ask), play, ask, response));
}

async function sendEvents(events: Iterable<PlayEvent>, play: Play, ask: Ask, response: ServerResponse): Promise<void> {
  const { fault, hold, delay } = play;
  let count = 0;
  let sent = "";
  const hasSent = (mark: number | string): boolean => (typeof mark === "number" ? count >= mark : sent.includes(mark));
  for (const event of events) {
    if (hold && hasSent(hold.after)) await hold.until;
    if (response.destroyed) return;
    if (fault && hasSent(fault.after)) return failStream(fault.kind, response);
    if (event.isLast) ask.state = "finished";
    await new Promise((written) => response.write(event.data, written));
    count++;
    sent += event.text;
    if (delay && !event.isLast) await sleep(delay);
  }
  response.end();
}

function sendJson(response: ServerResponse, { status, body }: { status: number; body: unknown }): void {
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
}
