import { EventSourceParserStream } from "eventsource-parser/stream";
import { parseJson } from "../../json/json-text.ts";
import type { JsonObject } from "../../turn/turn.ts";
import { type ChatChoice, ChatReply } from "../chat-reply.ts";
import type { Endpoint } from "./endpoint.ts";

/** A turn as a client sees it. */
export interface SeenTurn extends ChatChoice {
  /** Why there is no turn, or no whole one. */
  error?: string;
  /** The proxy's own account of the turn. */
  report?: { repairs: string[]; generations: number };
  outputTokens?: number;
  firstTokenMs?: number;
  totalMs: number;
}

/** Sends one Chat request and puts the reply together as OpenAI's clients do. It repairs nothing and never throws. */
export async function askChat(endpoint: Endpoint, body: JsonObject): Promise<SeenTurn> {
  const turn: SeenTurn = { content: "", reasoning: "", calls: [], totalMs: 0 };
  const reply = new ChatReply();
  const started = performance.now();
  try {
    const response = await endpoint.send("/v1/chat/completions", body);
    if (!response.ok) turn.error = await endpoint.describeRefusal(response);
    else {
      for await (const payload of payloadsOf(response)) {
        if (!reply.add(parseJson(payload))) turn.error ??= endpoint.quoteError(payload) || "an empty reply";
        const [seen] = reply.choices;
        const hasBegun = seen?.content || seen?.reasoning || seen?.calls.length;
        if (hasBegun && body.stream) turn.firstTokenMs ??= performance.now() - started;
      }
    }
  } catch (thrown) {
    turn.error = endpoint.describeFailure(thrown);
  }
  const outputTokens = reply.usage?.completion_tokens ?? undefined;
  return { ...turn, ...reply.choices[0], outputTokens, report: reply.report, totalMs: performance.now() - started };
}

/** The data of each event, or the one body of a reply that is not a stream. */
export async function* payloadsOf(response: Response): AsyncGenerator<string> {
  if (!response.body || !response.headers.get("content-type")?.includes("event-stream")) {
    yield await response.text();
    return;
  }
  const events = response.body.pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream());
  for await (const { data } of events) if (data && data !== "[DONE]") yield data;
}
