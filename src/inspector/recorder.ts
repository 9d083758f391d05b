import type { TurnError } from "../turn/error.ts";
import type { TurnEvent, TurnStream } from "../turn/events.ts";
import { explain } from "./explanations.ts";
import type { Inspection, PromptChange, TurnTrace } from "./inspection.ts";

/** Writes down the traced turns of one request as they pass. What it has when a turn fails is kept. */
export class Recorder {
  readonly inspection: Inspection = { turns: [], explanations: {} };

  /** Passes a turn on unchanged. */
  record(stream: TurnStream): TurnStream {
    const trace: TurnTrace = { generations: [], reasoning: "", text: "", calls: [] };
    this.inspection.turns.push(trace);
    return (sink) =>
      stream((batch) => {
        for (const event of batch) this.#take(event, trace);
        return sink(batch);
      });
  }

  fail({ status, code, message }: TurnError): void {
    this.inspection.error = { status, code, message };
  }

  #take(event: TurnEvent, trace: TurnTrace): void {
    const spans = trace.generations.at(-1)?.spans ?? [];
    const last = spans.at(-1);
    switch (event.type) {
      case "generation": {
        const prompt = event.prompt ?? "";
        this.inspection.prompt ??= prompt;
        trace.generations.push({ origin: event.origin, change: changeOf(this.inspection.prompt, prompt), spans: [] });
        break;
      }
      case "raw":
        if (last && "text" in last) last.text += event.text;
        else if (event.text) spans.push({ text: event.text });
        break;
      case "repair":
        spans.push({ repair: event.name });
        this.inspection.explanations[event.name] ??= explain(event.name);
        break;
      case "reasoning":
      case "text":
        trace[event.type] += event.text;
        break;
      case "call":
        trace.calls.push(event.call);
        break;
      case "finish":
        trace.finish = event;
    }
  }
}

/** A Harmony follow-up only adds an ending. One on the chat route edits indented JSON, which reads best in whole lines. */
function changeOf(first: string, prompt: string): PromptChange | undefined {
  if (prompt === first) return undefined;
  if (prompt.startsWith(first)) return { from: first.length, to: first.length, text: prompt.slice(first.length) };
  const before = first.split(/^/m);
  const after = prompt.split(/^/m);
  const head = sharedLines(before, after);
  const tail = sharedLines(before.slice(head.length).reverse(), after.slice(head.length).reverse());
  const from = head.join("").length;
  const kept = tail.join("").length;
  return { from, to: first.length - kept, text: prompt.slice(from, prompt.length - kept) };
}

function sharedLines(these: string[], those: string[]): string[] {
  const differsAt = these.findIndex((line, at) => line !== those[at]);
  return differsAt < 0 ? these : these.slice(0, differsAt);
}
