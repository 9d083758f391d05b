/// <reference lib="es2024.promise" />

import { createChatCompletion } from "../api/chat/index.ts";
import { readChatRequest } from "../api/chat/request.ts";
import { modelName } from "../api/field-types.ts";
import type { Observation } from "../observe/observation.ts";
import { relayed } from "../observe/relayed.ts";
import { conversationHash } from "../observe/side.ts";
import { responseBehind } from "../origin/failure.ts";
import { checkTurn } from "../turn/check-turn.ts";
import { TurnError } from "../turn/error.ts";
import type { JsonObject, Turn } from "../turn/turn.ts";
import { isObject } from "../turn/turn.ts";
import type { AppContext } from "./env.ts";
import { readBody } from "./read-body.ts";
import { mayCapture, reported } from "./report.ts";
import { observationOf, servicesFor } from "./services.ts";

/** `POST /v1/chat/completions`. It does not await the turn, so the body is not held while that runs. */
export async function chat(c: AppContext): Promise<Response> {
  const body = await readBody(c);
  const name = c.get("deployment").config.observe && isObject(body) && modelName.safeParse(body.model).data;
  if (!name || !isObject(body)) return createChatCompletion(body, servicesFor(c));
  const read = readTurn(body, c);
  const turn = read instanceof TurnError ? undefined : read;
  // A model that is not served fails in the same way on the mended side.
  const observation = await observationOf(c, name, turn).catch(() => undefined);
  return observation ? observedChat(c, body, read, observation) : createChatCompletion(body, servicesFor(c));
}

/** The server is given even a request that the proxy would refuse, and that is counted. */
function readTurn(body: JsonObject, c: AppContext): Turn | TurnError {
  try {
    const { turn } = readChatRequest(body);
    checkTurn(turn);
    return { ...turn, trace: mayCapture(c, turn) };
  } catch (thrown) {
    return TurnError.from(thrown);
  }
}

function observedChat(
  c: AppContext,
  body: JsonObject,
  read: Turn | TurnError,
  observation: Observation,
): Promise<Response> {
  const exchange = c.get("exchange");
  const { promise, resolve, reject } = Promise.withResolvers<Response>();
  const turn = read instanceof TurnError ? undefined : read;
  // The request is held twice: as the server is sent it, and as a turn.
  exchange.reservation.add(exchange.bodyBytes, c.get("deployment").config.memoryBudget);
  const served = {
    stream: relayed(body, turn, observation, resolve),
    replay: turn ? observation.replay(turn) : () => Promise.reject(read),
  };
  const names = { model: turn?.model ?? observation.model.id, trace: turn?.trace };
  const stream = reported(c, names, turn ? conversationHash(turn) : 0, () => served);
  const refuse = (error: TurnError): void => {
    const response = responseBehind(error);
    if (response) resolve(response);
    else reject(error);
  };
  exchange.extend(stream(() => {}).catch(refuse));
  return promise;
}
