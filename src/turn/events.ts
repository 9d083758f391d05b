import type { RepairName } from "./repairs.ts";
import type { ToolCall } from "./turn.ts";

export interface Usage {
  input: number;
  /** The part of `input` that the origin had cached. */
  cached: number;
  output: number;
  /** The part of `output` that was reasoning. */
  reasoning: number;
}

/** What a reply shows as `harmony_edge`. */
export interface Report {
  repairs: RepairName[];
  generations: number;
}

export interface Finish {
  type: "finish";
  reason: "stop" | "tool_calls" | "length";
  /** The client's stop string that ended the answer. */
  stopString?: string;
  usage: Usage;
  report: Report;
}

/**
 * What happens in a turn. Reasoning and text may alternate. Calls come whole and checked, after all text and in the
 * same batch as `finish`, which is last. A turn that fails throws a `TurnError` instead of finishing.
 */
export type TurnEvent =
  /** An origin is being asked. `prompt` is there only in a trace. */
  | { type: "generation"; origin: string; prompt?: string }
  /** An origin has begun to answer, so the response's headers can go out. Comes once, before all that the client sees. */
  | { type: "start" }
  /** What the model wrote, before any repair. Only in a trace. */
  | { type: "raw"; text: string }
  | { type: "reasoning"; text: string }
  | { type: "text"; text: string }
  | { type: "call"; call: ToolCall }
  | { type: "repair"; name: RepairName }
  | Finish;

/** Takes one batch for each read from the origin. The turn waits for a promise that it returns. */
export type Sink = (batch: TurnEvent[]) => void | Promise<void>;

/**
 * Runs a turn into a sink, and settles when the turn is over. Stages wrap the sink and so run synchronously, where
 * each layer of async iterators would add its own promises to every read.
 */
export type TurnStream = (sink: Sink) => Promise<void>;
