import type { Finish, SampledToken, TurnEvent } from "../turn/events.ts";
import type { ToolCall } from "../turn/turn.ts";

/** All that one batch holds of one call. */
export interface CallStep {
  type: "call-step";
  /** Set if the call opens in this batch. */
  opening?: { id: string; name: string };
  /** More of its arguments. */
  text: string;
  /** Set if the call closes in this batch. */
  closed?: ToolCall;
}

/** What an encoder sends as one piece. */
export type WireEvent =
  { type: "reasoning"; text: string } | { type: "text"; text: string; tokens?: SampledToken[] } | CallStep | Finish;

/** The events of a batch that a client sees, with text joined to its log probabilities, and each call's to each other. */
export function wireEvents(batch: TurnEvent[]): WireEvent[] {
  const events: WireEvent[] = [];
  for (const event of batch) {
    switch (event.type) {
      case "reasoning":
      case "text":
      case "finish":
        events.push(event);
        break;
      case "logprobs": {
        const last = events.at(-1);
        const isBare = last?.type === "text" && !last.tokens;
        if (isBare) events.pop();
        events.push({ type: "text", text: isBare ? last.text : "", tokens: event.tokens });
        break;
      }
      case "call-open":
        events.push({ type: "call-step", opening: event, text: "" });
        break;
      case "call-delta":
        openStep(events).text += event.text;
        break;
      case "call":
        openStep(events).closed = event.call;
    }
  }
  return events;
}

function openStep(events: WireEvent[]): CallStep {
  const last = events.at(-1);
  if (last?.type === "call-step") return last;
  const step: CallStep = { type: "call-step", text: "" };
  events.push(step);
  return step;
}
