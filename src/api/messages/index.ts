import { collect } from "../../turn/collect.ts";
import { contextOverflow } from "../../turn/error.ts";
import type { TurnEvent, TurnStream } from "../../turn/events.ts";
import type { Services } from "../services.ts";
import { streamReply } from "../stream-reply.ts";
import { runWithLeftOutNotice } from "../tools-left-out.ts";
import { BlockEncoder, messageJson } from "./reply.ts";
import { type ReplyOptions, readMessagesRequest } from "./request.ts";

/** Serves `POST /v1/messages`. It awaits nothing itself, so the body is not held while the turn runs. */
export async function createMessage(body: unknown, services: Services, betas?: string): Promise<Response> {
  const { turn, options } = readMessagesRequest(body, {
    hasStorage: services.store !== undefined,
    tokens: services.tokens,
    betas,
  });
  const events = options.onlyFillsCache
    ? withoutOutput(services.run(turn))
    : failingAtFullContext(runWithLeftOutNotice(turn, options.toolsLeftOut, services));
  return turn.isStreamed ? streamReply(events, new BlockEncoder(options), services) : wholeReply(events, options);
}

/** Serves `POST /v1/messages/count_tokens`. */
export async function countMessageTokens(body: unknown, services: Services): Promise<Response> {
  const { turn } = readMessagesRequest(body, { hasStorage: services.store !== undefined, tokens: services.tokens });
  return Response.json({ input_tokens: await services.countTokens(turn) });
}

async function wholeReply(events: TurnStream, options: ReplyOptions): Promise<Response> {
  const json = messageJson(options, await collect(events));
  return new Response(json, { headers: { "content-type": "application/json" } });
}

function withoutOutput(stream: TurnStream): TurnStream {
  return (sink) =>
    stream((batch) =>
      sink(
        batch.flatMap((event): TurnEvent | [] => {
          if (event.type !== "finish") return event.type === "start" ? event : [];
          return { ...event, reason: "length", usage: { ...event.usage, output: 0, reasoning: 0 } };
        }),
      ),
    );
}

/**
 * A call that the context cut is reported as a prompt that is too long, on which Claude Code compacts its history.
 * On `max_tokens` it asks for the same call again, in the same room, until it gives up.
 */
function failingAtFullContext(stream: TurnStream): TurnStream {
  return (sink) =>
    stream((batch) => {
      const last = batch.at(-1);
      // Thrown from inside the turn, so that the log has the outcome that the client gets.
      if (last?.type === "finish" && last.isCallCutByContext) {
        throw contextOverflow("It left the model too little room to finish a tool call.");
      }
      return sink(batch);
    });
}
