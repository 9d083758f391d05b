import * as z from "zod";
import { createChatCompletion } from "../api/chat/index.ts";
import { word } from "../api/field-types.ts";
import { createMessage } from "../api/messages/index.ts";
import { parseBody } from "../api/parse-body.ts";
import { createResponse } from "../api/responses/index.ts";
import type { Services } from "../api/services.ts";
import type { AppContext } from "../server/env.ts";
import { readBody } from "../server/read-body.ts";
import { servicesFor } from "../server/services.ts";
import { TurnError } from "../turn/error.ts";
import { detectApi } from "./detect-api.ts";
import type { ApiName, RunInspection } from "./inspection.ts";
import { Recorder } from "./recorder.ts";
import { watchedReply } from "./watched-reply.ts";

const HANDLERS: Record<ApiName, (body: unknown, services: Services) => Promise<Response>> = {
  chat: createChatCompletion,
  responses: createResponse,
  messages: createMessage,
};

const query = z.object({ api: word(["chat", "responses", "messages"]).optional() });

/** `POST /inspector/run`: gives a request to its API's own handler, and answers with the trace beside the reply. */
export async function runRequest(c: AppContext): Promise<Response> {
  const body = parseBody(z.looseObject({}), await readBody(c));
  const api = parseBody(query, c.req.query()).api ?? detectApi(body);
  const recorder = new Recorder();
  const services = servicesFor(c);
  const traced: Services = {
    ...services,
    run: (turn) => recorder.record(services.run({ ...turn, trace: true, store: false })),
  };
  // With no prompt to show, a failure is answered as on any other route.
  const hasPrompt = (): boolean => recorder.inspection.prompt !== undefined;
  const inspect = async (): Promise<RunInspection> => {
    try {
      const response = await HANDLERS[api]({ ...body, stream: false, store: false }, traced);
      const replyText = await response.text();
      return { ...recorder.inspection, api, reply: JSON.parse(replyText), replyText };
    } catch (thrown) {
      if (!hasPrompt()) throw thrown;
      recorder.fail(TurnError.from(thrown));
      return { ...recorder.inspection, api };
    }
  };
  return watchedReply(inspect(), hasPrompt, services);
}
