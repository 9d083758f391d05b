// An observed turn on Chat. The server gets the client's request, and the client gets the server's bytes.

import { withDefaults } from "../generate/model-settings.ts";
import { Outbox } from "../generate/outbox.ts";
import { deltaOf } from "../origin/event-reader.ts";
import { OriginFailure } from "../origin/failure.ts";
import type { Model } from "../origin/find-model.ts";
import { Relay, relayedResponse, timeoutsFor } from "../origin/relay.ts";
import { blankProfile } from "../profile/profile.ts";
import { thinkingFor } from "../prompt/thinking.ts";
import { TurnError } from "../turn/error.ts";
import type { TurnStream } from "../turn/events.ts";
import type { JsonObject, Turn } from "../turn/turn.ts";
import { isObject, isSet, listOf } from "../turn/turn.ts";
import type { Observation } from "./observation.ts";

const REASONS = ["tool_calls", "length", "content_filter"] as const;

/**
 * @param turn The request as the proxy reads it, if it can.
 * @param respond Is given the response as soon as its headers have come. An error before that is only thrown.
 */
export function relayed(
  body: JsonObject,
  turn: Turn | undefined,
  observation: Observation,
  respond: (response: Response) => void,
): TurnStream {
  const { model, options } = observation;
  const { signal, timeouts, traceparent } = options;
  const request = withSettings(body, turn, model);
  // Parsed, a body can be ten times the size, and it is held in case a second origin must be asked.
  const json = new TextEncoder().encode(JSON.stringify(request));
  // A whole reply is silent until its end, where the mended side would hear each token.
  const { firstEvent = false, stall = false } = timeouts.isDefault ?? {};
  const limits = timeoutsFor(request, { ...timeouts, isDefault: { firstEvent: firstEvent || !body.stream, stall } });
  const mayHoldTokens = isSet(body.tools);
  return (sink) => {
    const outbox = new Outbox(sink);
    function onEvent({ choices }: JsonObject): void {
      for (const choice of listOf(choices).filter(isObject)) {
        if (choice.index) continue;
        observation.add(deltaOf(choice));
        if (choice.finish_reason) observation.finish = String(choice.finish_reason);
        if (outbox.hasStarted) continue;
        outbox.start();
        void outbox.send();
      }
    }
    return observation.serve(turn, outbox, async ({ client }, id) => {
      const trace = turn?.trace && { prompt: new TextDecoder().decode(json) };
      outbox.add({ type: "generation", origin: client.name, id, model: model.id, route: "chat", ...trace });
      const relay = new Relay(client, limits, signal, { onEvent, mayHoldTokens });
      const response = await relay.sendJson("/v1/chat/completions", json, { id, traceparent });
      const { readable, writable } = new IdentityTransformStream();
      respond(relayedResponse(response, readable));
      try {
        await copy(relay, response, writable.getWriter());
      } finally {
        if (relay.usage) outbox.add({ type: "usage", usage: relay.usage, wasted: 0 });
      }
      if (relay.hasFailed) throw new OriginFailure("broken", "sent an error event.");
      if (!observation.finish && !relay.wasTooLong)
        throw new OriginFailure("broken", "gave a reply with no finish reason.");
      const reason = REASONS.find((known) => known === observation.finish) ?? "stop";
      const usage = relay.usage ?? { input: 0, cached: 0, output: 0, reasoning: 0 };
      outbox.add({ type: "finish", reason, usage, report: { repairs: [], generations: 1, observed: true } });
    });
  };
}

/** The model's name at the origin, and the defaults and the cap that `MODELS` gives the mended side too. */
function withSettings(body: JsonObject, turn: Turn | undefined, model: Model): JsonObject {
  const { id, setting } = model;
  const request: JsonObject = { ...body, model: id };
  for (const [field, value] of Object.entries(setting.sampling ?? {})) request[field] ??= value;
  if (!turn) return request;
  const given = withDefaults(turn, model);
  const limit = body.max_completion_tokens ? "max_completion_tokens" : "max_tokens";
  if (given.maxTokens !== turn.maxTokens) request[limit] = given.maxTokens;
  const setsThinking = turn.effort === undefined && (setting.effort !== undefined || setting.thinking !== undefined);
  return setsThinking ? { ...request, ...thinkingFor(given, { profile: blankProfile(model), setting }) } : request;
}

/** A stream that the origin ends too soon ends so for the client, and one that breaks is broken off. */
async function copy(relay: Relay, response: Response, writer: WritableStreamDefaultWriter<Uint8Array>): Promise<void> {
  try {
    await relay.copy(response, writer);
  } catch (thrown) {
    await (relay.hasEndedEarly ? writer.close() : writer.abort(TurnError.from(thrown).code)).catch(() => {});
    throw thrown;
  }
  await writer.close();
}
