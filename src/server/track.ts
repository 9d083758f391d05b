import type { Next } from "hono";
import type { AppContext } from "./env.ts";
import { Exchange } from "./exchange.ts";
import { reportRequest } from "./report.ts";

/** Opens a request's exchange, names the response by it, and sees that the request gets a line in the log. */
export async function track(c: AppContext, next: Next): Promise<void> {
  const exchange = new Exchange(c.req.raw);
  c.set("exchange", exchange);
  c.set("requestId", exchange.id);
  c.env.SERVE_HOST?.watch(exchange);
  // Without this, workerd would drop a request whose client has left, with its line unwritten.
  c.executionCtx.waitUntil(exchange.ended.then(() => exchange.hasTurn || reportRequest(c)));
  const answered = next();
  exchange.extend(answered);
  await answered;
  exchange.isAnswered = true;
  c.res.headers.set("x-request-id", exchange.id);
  // Anthropic's SDKs look for the id under this name.
  c.res.headers.set("request-id", exchange.id);
}
