// Stands between the proxy and vLLM: keeps what they exchange, and breaks a stream when a case asks.
import { once } from "node:events";
import { createServer, request as forward } from "node:http";
import { text } from "node:stream/consumers";
import { createParser } from "eventsource-parser";
import { asksForSample } from "./samples.mjs";

function send(response, exchange, chunk) {
  exchange.reply += chunk;
  return new Promise((flushed) => response.write(chunk, flushed));
}

/** Passes requests on to one vLLM, from any number of ports. */
export class Relay {
  /** Each request since `play`, as `{path, sent, status, reply, reset}`. `reset()` drops its connection. */
  exchanges = [];
  #target;
  #fault;

  constructor(target) {
    this.#target = target;
  }

  /**
   * With a `fault`, one stream is cut, by a reset or by an early end: the first that holds the text `fault.after`, or
   * that is about to pass `fault.afterTokens` tokens. A sample is never cut.
   */
  play(fault) {
    this.exchanges = [];
    this.#fault = fault;
  }

  /** Opens one more port, which the proxy takes for an origin of its own. */
  async listen() {
    const server = createServer((request, response) => this.#pass(request, response).catch(() => response.destroy()));
    server.keepAliveTimeout = 0;
    await once(server.listen(0, "127.0.0.1").unref(), "listening");
    return `http://127.0.0.1:${server.address().port}`;
  }

  async #pass(request, response) {
    const exchange = { path: request.url, sent: await text(request), reply: "", reset: () => response.destroy() };
    this.exchanges.push(exchange);
    const headers = { "content-type": "application/json" };
    const outgoing = forward(this.#target + request.url, { method: request.method, headers, agent: false });
    response.on("close", () => outgoing.destroy());
    const [reply] = await once(outgoing.end(exchange.sent), "response");
    exchange.status = reply.statusCode;
    response.writeHead(reply.statusCode, { "content-type": reply.headers["content-type"] ?? "text/plain" });

    const isStream = reply.headers["content-type"]?.includes("event-stream");
    if (this.#fault && isStream && !asksForSample(exchange)) return this.#passUntilFault(reply, response, exchange);
    for await (const chunk of reply.setEncoding("utf8")) await send(response, exchange, chunk);
    response.end();
  }

  /** Passes a stream on an event at a time, so that it can be cut between any two. */
  async #passUntilFault(reply, response, exchange) {
    const { after, afterTokens } = this.#fault;
    const waiting = [];
    const events = createParser({ onEvent: ({ data }) => waiting.push(data) });
    let written = "";
    for await (const chunk of reply.setEncoding("utf8")) {
      events.feed(chunk);
      for (const data of waiting.splice(0)) {
        const event = data === "[DONE]" ? {} : JSON.parse(data);
        const tokens = event.usage?.completion_tokens ?? event.timings?.predicted_n;
        if (this.#fault && tokens > afterTokens) return this.#cut(response);
        await send(response, exchange, `data: ${data}\n\n`);
        const choice = event.choices?.[0];
        written += choice?.text ?? choice?.delta?.content ?? "";
        if (this.#fault && after !== undefined && written.includes(after)) return this.#cut(response);
      }
    }
    response.end();
  }

  #cut(response) {
    if (this.#fault.kind === "reset") response.destroy();
    else response.end("data: [DONE]\n\n");
    this.#fault = undefined;
  }
}
