import { Hono } from "hono";
import { anthropicError } from "../api/messages/error.ts";
import { countMessageTokens, createMessage } from "../api/messages/index.ts";
import { openAiError } from "../api/openai-error.ts";
import {
  countInputTokens,
  createResponse,
  deleteResponse,
  listInputItems,
  retrieveResponse,
} from "../api/responses/index.ts";
import type { TurnError } from "../turn/error.ts";
import { chat } from "./chat.ts";
import type { AppContext, AppEnv } from "./env.ts";
import { isAnthropicClient } from "./models.ts";
import { readBody } from "./read-body.ts";
import { servicesFor } from "./services.ts";

/** The routes that run turns, under `/v1`. */
export const apis = new Hono<AppEnv>()
  .post("/chat/completions", chat)
  .post("/responses", async (c) => createResponse(await readBody(c), servicesFor(c)))
  .get("/responses/:id", (c) => retrieveResponse(c.req.param("id"), servicesFor(c)))
  .post("/responses/input_tokens", async (c) => countInputTokens(await readBody(c), servicesFor(c)))
  .get("/responses/:id/input_items", (c) => listInputItems(c.req.param("id"), c.req.query(), servicesFor(c)))
  .delete("/responses/:id", (c) => deleteResponse(c.req.param("id"), servicesFor(c)))
  .post("/messages", async (c) => createMessage(await readBody(c), servicesFor(c), c.req.header("anthropic-beta")))
  .post("/messages/count_tokens", async (c) => countMessageTokens(await readBody(c), servicesFor(c)));

/** An error in the shape of the API that a request belongs to. */
export function errorBodyFor(c: AppContext, error: TurnError): object {
  const { path } = c.req;
  const isAnthropic =
    /\/v1\/messages(?:\/|$)/.test(path) || (/\/v1\/models(?:\/|$)/.test(path) && isAnthropicClient(c));
  return isAnthropic ? anthropicError(error, c.get("requestId")) : openAiError(error);
}
