import * as z from "zod";
import { collect } from "../../turn/collect.ts";
import { TurnError } from "../../turn/error.ts";
import type { TurnStream } from "../../turn/events.ts";
import { numeric, word } from "../field-types.ts";
import { parseBody } from "../parse-body.ts";
import type { Services } from "../services.ts";
import { streamReply } from "../stream-reply.ts";
import { runWithLeftOutNotice } from "../tools-left-out.ts";
import { endingAt, ResponseDraft } from "./draft.ts";
import { echoOf } from "./echo.ts";
import { inResponsesTerms } from "./error.ts";
import { EventEncoder } from "./event-encoder.ts";
import { inputOf, readResponsesBody, toTurn } from "./request.ts";
import { eraseResponse, findInputItems, findResponse, type Keep, keeperOf, readHistory } from "./stored.ts";

const pageQuery = z.object({
  limit: numeric(z.int().min(1).max(100)).default(20),
  order: word(["asc", "desc"]).default("desc"),
  after: z.string().trim().optional(),
});

/** Serves `POST /v1/responses`. */
export function createResponse(body: unknown, services: Services): Promise<Response> {
  return respond(body, services).catch(rethrow);
}

/** Serves `POST /v1/responses/input_tokens`. */
export function countInputTokens(body: unknown, services: Services): Promise<Response> {
  return count(body, services).catch(rethrow);
}

/** Serves `GET /v1/responses/:id`. */
export async function retrieveResponse(id: string, services: Services): Promise<Response> {
  return Response.json(await findResponse(id, services));
}

/** Serves `GET /v1/responses/:id/input_items`, a page at a time. */
export async function listInputItems(id: string, query: unknown, services: Services): Promise<Response> {
  const { limit, order, after } = parseBody(pageQuery, query);
  const items = await findInputItems(id, services);
  if (order === "desc") items.reverse();
  const start = items.findIndex((item) => item.id === after) + 1;
  if (after && !start) throw new TurnError("invalid_request", `after: no input item has the id '${after}'.`, "after");
  const data = items.slice(start, start + limit);
  const ends = { first_id: data[0]?.id ?? "", last_id: data.at(-1)?.id ?? "" };
  return Response.json({ object: "list", data, ...ends, has_more: start + limit < items.length });
}

/** Serves `DELETE /v1/responses/:id`. */
export async function deleteResponse(id: string, services: Services): Promise<Response> {
  await eraseResponse(id, services);
  return Response.json({ id, object: "response", deleted: true });
}

/** It does not await the turn, so the body and the earlier items are not held while that runs. */
async function respond(sent: unknown, services: Services): Promise<Response> {
  const body = readResponsesBody(sent);
  const previousId = body.previous_response_id || undefined;
  const { earlier, own } = await readHistory(inputOf(body), previousId, services.store);
  const { turn, toolbox } = toTurn(body, [...earlier, ...own], services.tokens);
  const store = turn.store ? services.store : undefined;
  const echo = echoOf(body, turn, store !== undefined);
  services.holds(store ? [echo, own] : echo);
  const draft = new ResponseDraft(echo, toolbox, services.tokens);
  const keep = keeperOf(own, previousId, store);
  const events = runWithLeftOutNotice(turn, toolbox.leftOut, services);
  return turn.isStreamed
    ? streamReply(events, new EventEncoder(draft, keep), services)
    : wholeReply(events, draft, keep);
}

async function wholeReply(events: TurnStream, draft: ResponseDraft, keep: Keep): Promise<Response> {
  const { parts, finish } = await collect(events);
  for (const part of parts) {
    if (part.type === "call") draft.addCall(part.call);
    else draft.addText(part, part === parts.at(-1) ? endingAt(finish) : "followed");
  }
  return Response.json(await keep(draft.finished(finish)));
}

async function count(sent: unknown, services: Services): Promise<Response> {
  const body = readResponsesBody(sent);
  const { earlier, own } = await readHistory(inputOf(body), body.previous_response_id || undefined, services.store);
  const { turn } = toTurn(body, [...earlier, ...own], services.tokens);
  return Response.json({ object: "response.input_tokens", input_tokens: await services.countTokens(turn) });
}

function rethrow(thrown: unknown): never {
  throw thrown instanceof TurnError ? inResponsesTerms(thrown) : thrown;
}
