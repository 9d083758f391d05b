// What `/traffic/totals` sends and the page reads. Types only, so that both sides are checked against them.
import type { Estimate } from "./estimate.ts";
import type { RequestLine, TurnFacts } from "./log-lines.ts";
import type { Result } from "./result.ts";

/** One of the latest failures, as its line in the log has it. */
export type Failure = { time: number; mode?: TurnFacts["mode"]; captured?: true } & Pick<
  RequestLine,
  "request_id" | "key" | "model" | "origin" | "outcome" | "cause"
>;

/** One model's observed turns, or its mended ones. */
export interface SideReport {
  turns: number;
  /** The turns of each hour, the oldest first. */
  hours: Record<Result, number>[];
  shares: Record<Result | "spoiled", Estimate | undefined>;
  /** Observed requests that the server took, and the proxy would have refused. */
  refused: number;
  /** The cached share of the prompts' tokens. */
  cached: Estimate | undefined;
  wastedTokens: number;
  wastedPerTurn: Estimate | undefined;
  durationMs: Estimate | undefined;
  /** How many turns had each repair or rescue, or would have had, the commonest first. */
  names: [string, number][];
}

export interface OriginReport {
  name: string;
  /** As the instance that answers has just found it. */
  state: "up" | "skipped" | "down";
  problem: string | undefined;
  models: string[];
  /** Of all instances, over the day. */
  generations: number;
  failures: number;
}

/** The answer to `GET /traffic/totals`. */
export interface TrafficReport {
  isDemo: boolean;
  /** Why there are no totals, if there are none to be had. */
  problem?: string;
  /** When the first hour that is shown began, in milliseconds. */
  since: number;
  models: ({ model: string } & Partial<Record<TurnFacts["mode"], SideReport>>)[];
  /** The latest first. */
  failures: Failure[];
  origins: OriginReport[];
}
