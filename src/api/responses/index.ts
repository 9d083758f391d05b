import { collect } from "../../turn/collect.ts";
import { TurnError } from "../../turn/error.ts";
import type { Services } from "../services.ts";
import { streamReply } from "../stream-reply.ts";
import { Draft, type ResponseObject } from "./draft.ts";
import { inResponsesTerms } from "./error.ts";
import { EventEncoder } from "./event-encoder.ts";
import { type ResponsesRequest, readResponsesRequest, toTurn } from "./request.ts";
import { eraseResponse, findResponse, keepResponse, readHistory } from "./stored.ts";

/** Serves `POST /v1/responses`. */
export async function createResponse(body: unknown, services: Services): Promise<Response> {
  try {
    return await respond(readResponsesRequest(body), services);
  } catch (thrown) {
    throw thrown instanceof TurnError ? inResponsesTerms(thrown) : thrown;
  }
}

/** Serves `GET /v1/responses/:id`. */
export async function retrieveResponse(id: string, services: Services): Promise<Response> {
  return Response.json(await findResponse(id, services.store));
}

/** Serves `DELETE /v1/responses/:id`. */
export async function deleteResponse(id: string, services: Services): Promise<Response> {
  await eraseResponse(id, services.store);
  return Response.json({ id, object: "response", deleted: true });
}

async function respond(request: ResponsesRequest, services: Services): Promise<Response> {
  const { earlier, own } = await readHistory(request, services.store);
  const events = services.run(toTurn(request, [...earlier, ...own]));
  const draft = new Draft(request);
  const keep = (response: ResponseObject): Promise<ResponseObject> =>
    keepResponse(response, own, request, services.store);
  if (request.stream) return streamReply(events, new EventEncoder(draft, keep), services);

  const { parts, finish } = await collect(events);
  for (const part of parts) {
    if (part.type === "call") draft.addCall(part.call);
    else draft.addText(part.type, part.text, finish.reason === "length" && part === parts.at(-1));
  }
  return Response.json(await keep(draft.finished(finish)));
}
