import { EventSourceParserStream } from "eventsource-parser/stream";
import * as z from "zod";
import { parseJson } from "../../repair/json-text.ts";
import type { JsonObject, ToolCall } from "../../turn/turn.ts";
import type { Endpoint } from "./endpoint.ts";

/** A turn as a client sees it. */
export interface SeenTurn {
  content: string;
  reasoning: string;
  calls: ToolCall[];
  finish?: string;
  /** Why there is no turn, or no whole one. */
  error?: string;
  /** The proxy's own account of the turn. */
  report?: { repairs: string[]; generations: number };
  outputTokens?: number;
  firstTokenMs?: number;
  totalMs: number;
}

const text = z.string().nullish();
const wireCall = z.object({
  index: z.number().nullish(),
  id: text,
  function: z.object({ name: text, arguments: text }).nullish(),
});
const wireMessage = z.object({
  content: text,
  reasoning: text,
  reasoning_content: text,
  tool_calls: z.array(wireCall).nullish(),
});
/** A chunk, or a whole completion. */
const wireReply = z.object({
  choices: z.array(z.object({ delta: wireMessage.nullish(), message: wireMessage.nullish(), finish_reason: text })),
  usage: z.object({ completion_tokens: z.number().nullish() }).nullish(),
  harmony_edge: z.object({ repairs: z.array(z.string()), generations: z.number() }).optional(),
});

/** Sends one Chat request and puts the reply together as OpenAI's clients do. It repairs nothing and never throws. */
export async function askChat(endpoint: Endpoint, body: JsonObject): Promise<SeenTurn> {
  const turn: SeenTurn = { content: "", reasoning: "", calls: [], totalMs: 0 };
  const calls = new Map<number, ToolCall>();
  const started = performance.now();
  try {
    const response = await endpoint.send("/v1/chat/completions", body);
    if (!response.ok) turn.error = await endpoint.describeRefusal(response);
    else {
      for await (const payload of payloadsOf(response)) {
        const reply = wireReply.safeParse(parseJson(payload)).data;
        if (reply) addReply(turn, calls, reply);
        else turn.error ??= endpoint.quoteError(payload) || "an empty reply";
        const hasBegun = turn.content || turn.reasoning || calls.size;
        if (hasBegun && body.stream) turn.firstTokenMs ??= performance.now() - started;
      }
    }
  } catch (thrown) {
    turn.error = endpoint.describeFailure(thrown);
  }
  return { ...turn, calls: [...calls.values()], totalMs: performance.now() - started };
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

function addReply(turn: SeenTurn, calls: Map<number, ToolCall>, reply: z.output<typeof wireReply>): void {
  const [choice] = reply.choices;
  const message = choice?.delta ?? choice?.message;
  turn.content += message?.content ?? "";
  turn.reasoning += message?.reasoning || message?.reasoning_content || "";
  for (const [position, part] of (message?.tool_calls ?? []).entries()) {
    const index = choice?.delta ? (part.index ?? position) : position;
    const call = calls.get(index);
    calls.set(index, {
      id: part.id || (call?.id ?? ""),
      name: part.function?.name || (call?.name ?? ""),
      arguments: (call?.arguments ?? "") + (part.function?.arguments ?? ""),
    });
  }
  turn.finish = choice?.finish_reason ?? turn.finish;
  turn.outputTokens = reply.usage?.completion_tokens ?? turn.outputTokens;
  turn.report = reply.harmony_edge ?? turn.report;
}
