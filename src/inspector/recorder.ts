import type { TurnError } from "../turn/error.ts";
import type { GenerationEvent, TurnEvent, TurnStream } from "../turn/events.ts";
import { explain } from "./explanations.ts";
import type { GenerationTrace, Inspection, TurnTrace } from "./inspection.ts";
import { additionOf, changeOf } from "./prompt-change.ts";

/** Writes down the traced turns of one request as they pass. What it has when a turn fails is kept. */
export class Recorder {
  readonly inspection: Inspection = { turns: [], explanations: {} };
  readonly #lastGenerations = new Map<TurnTrace, GenerationEvent>();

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

  #begin(event: GenerationEvent, trace: TurnTrace): GenerationTrace {
    const { origin, route, rescue, prompt = "" } = event;
    const last = this.#lastGenerations.get(trace);
    this.#lastGenerations.set(trace, event);
    this.inspection.prompt ??= prompt;
    const change = changeOf(this.inspection.prompt, prompt);
    return { origin, route, rescue, change, addition: last && additionOf(last, event), spans: [] };
  }

  #take(event: TurnEvent, trace: TurnTrace): void {
    const spans = trace.generations.at(-1)?.spans ?? [];
    const last = spans.at(-1);
    switch (event.type) {
      case "generation":
        trace.generations.push(this.#begin(event, trace));
        break;
      case "raw":
        if (last && "text" in last) last.text += event.text;
        else if (event.text) spans.push({ text: event.text });
        break;
      case "repair":
        spans.push({ repair: event.name, problem: event.problem });
        this.inspection.explanations[event.name] ??= explain(event.name);
        break;
      case "reasoning":
      case "text":
        trace[event.type] += event.text;
        break;
      case "call":
        if (event.closed) trace.calls.push(event.closed);
        break;
      case "finish":
        trace.finish = event;
    }
  }
}
