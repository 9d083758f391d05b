import { once } from "node:events";
import { createServer } from "node:http";
import { GPT_OSS, QWEN } from "./edge.ts";

/** A server that lists the two models and leaves every other request to `server.handle`, for replies that no script can give. */
export async function startRawServer({ listsModels = true } = {}) {
  const raw = { handle() {} };
  const server = createServer((request, response) => {
    if (request.url !== "/v1/models" || !listsModels) return raw.handle(request, response);
    response.end(JSON.stringify({ data: [{ id: GPT_OSS }, { id: QWEN }] }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return Object.assign(raw, {
    url: `http://127.0.0.1:${server.address().port}`,
    close: () => void server.close().closeAllConnections(),
  });
}

/** Answers with these values as server-sent events. */
export function sendEvents(response, events) {
  response.writeHead(200, { "content-type": "text/event-stream" });
  response.end(
    events.map((event) => `data: ${typeof event === "string" ? event : JSON.stringify(event)}\n\n`).join(""),
  );
}
