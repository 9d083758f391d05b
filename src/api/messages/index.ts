import { collect } from "../../turn/collect.ts";
import type { Services } from "../services.ts";
import { streamReply } from "../stream-reply.ts";
import { BlockEncoder, messageJson } from "./reply.ts";
import { readMessagesRequest } from "./request.ts";

/** Serves `POST /v1/messages`. */
export async function createMessage(body: unknown, services: Services): Promise<Response> {
  const request = readMessagesRequest(body, services.store !== undefined);
  const events = services.run(request.turn);
  if (request.stream) return streamReply(events, new BlockEncoder(request), services);
  const json = messageJson(request, await collect(events));
  return new Response(json, { headers: { "content-type": "application/json" } });
}

/** Serves `POST /v1/messages/count_tokens`. */
export async function countMessageTokens(body: unknown, services: Services): Promise<Response> {
  const { turn } = readMessagesRequest(body, services.store !== undefined);
  return Response.json({ input_tokens: await services.countTokens(turn) });
}
