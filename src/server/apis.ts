import { Hono } from "hono";
import { createChatCompletion } from "../api/chat/index.ts";
import { openAiError } from "../api/openai-error.ts";
import type { TurnError } from "../turn/error.ts";
import type { AppEnv } from "./env.ts";
import { readBody } from "./read-body.ts";
import { servicesFor } from "./services.ts";

/** The routes that run turns, under `/v1`. */
export const apis = new Hono<AppEnv>().post("/chat/completions", async (c) =>
  createChatCompletion(await readBody(c), servicesFor(c)),
);

/** An error in the shape of the API that a path belongs to. */
export function errorBody(_path: string, error: TurnError): object {
  return openAiError(error);
}
