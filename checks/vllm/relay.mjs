// Stands between the proxy and vLLM: keeps what they exchange, and breaks a stream when a case asks.
import { once } from "node:events";
import { createServer, request as forward } from "node:http";
import { text } from "node:stream/consumers";
import { createParser } from "eventsource-parser";

/** Passes requests on to one vLLM, from any number of ports. */
export class Relay {
  /** Each request since `play`, as `{path, sent, status, reply, reset}`. `reset()` drops its connection. */
  exchanges = [];
  #target;
  #fault;

  constructor(target) {
    this.#target = target;
  }

  /** With a `fault`, the first stream that holds `fault.after` is cut there: by a reset, or by an early end. */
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

    let written = "";
    const events = createParser({
      onEvent({ data }) {
        if (data === "[DONE]") return;
        const choice = JSON.parse(data).choices?.[0];
        written += choice?.text ?? choice?.delta?.content ?? "";
      },
    });
    for await (const chunk of reply.setEncoding("utf8")) {
      exchange.reply += chunk;
      await new Promise((flushed) => response.write(chunk, flushed));
      if (!this.#fault) continue;
      events.feed(chunk);
      if (written.includes(this.#fault.after)) return this.#cut(response);
    }
    response.end();
  }

  #cut(response) {
    if (this.#fault.kind === "reset") response.destroy();
    else response.end("data: [DONE]\n\n");
    this.#fault = undefined;
  }
}
