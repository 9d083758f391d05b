import { GPT_OSS, QWEN, startScriptedOrigin } from "../../src/cli/scripted/origin.ts";

/** A server that lists the two models and leaves every other request to `server.handle`, for replies that no script can give. */
export async function startRawServer({ listsModels = true } = {}) {
  const raw = { handle() {} };
  const intercept = (request, response) => {
    if (listsModels && request.url === "/v1/models") return false;
    raw.handle(request, response);
    return true;
  };
  return Object.assign(raw, await startScriptedOrigin({ models: [{ id: GPT_OSS }, { id: QWEN }], intercept }));
}

/** Answers with these values as server-sent events. */
export function sendEvents(response, events) {
  response.writeHead(200, { "content-type": "text/event-stream" });
  response.end(
    events.map((event) => `data: ${typeof event === "string" ? event : JSON.stringify(event)}\n\n`).join(""),
  );
}
