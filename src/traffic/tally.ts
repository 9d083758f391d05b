// How turns are added up for the Traffic page: a table of sums for each hour, and a list of the latest failures.

import type { Counts } from "../memory/backend.ts";
import type { Ledger } from "../memory/open-store.ts";
import type { RequestLine, TurnFacts, TurnLine } from "./log-lines.ts";
import type { Failure } from "./report.ts";
import type { Result } from "./result.ts";
import { isRefused, isSpoiled, resultOf } from "./result.ts";

export const HOUR_MS = 3_600_000;
export const HOURS_SHOWN = 24;
/** Sums outlast the day that is shown by an hour. */
export const TOTALS_TTL_SECONDS = (HOURS_SHOWN + 1) * 3600;
/**
 * Turns of one conversation are alike, so an interval cannot count them as so many trials. Conversations are dealt into
 * this many groups instead, and the spread between those gives it.
 */
export const GROUPS = 16;

/** An isolate writes at most once in this time. */
const PAUSE_MS = 500;
/** The runtime may end a request in the middle of its pause, and another must then take over. */
const LAPSE_MS = 10_000;
const MAX_FAILURES = 50;

/** What one sum is of. It is stored as JSON. */
export type Field =
  | ["turns", model: string, mode: TurnFacts["mode"], group: number, measure: Measure]
  | ["names", model: string, mode: TurnFacts["mode"], name: string]
  | ["origin", origin: string, measure: "generations" | "failures"];

/** `spoiled` turns reached their client as an error, or with a fault. `measured` ones gave their tokens. */
export type Measure = Result | "spoiled" | "refused" | "measured" | "input" | "cached" | "wasted" | "duration";

export function tableAt(time: number): string {
  return `hour/${Math.floor(time / HOUR_MS)}`;
}

/** What has been counted and not yet stored. */
export class Tally {
  #tables: Record<string, Counts> = {};
  #failures: string[] = [];
  #isEmpty = true;
  #writingSince = Number.NEGATIVE_INFINITY;

  addTurn(line: TurnLine, conversation: number, time: number): void {
    const { model, mode, tokens, would_fail: refusal } = line;
    const result = resultOf(line);
    for (const origin of line.origins) this.#add(time, ["origin", origin, "generations"], 1);
    for (const { origin } of line.origin_failures ?? []) this.#add(time, ["origin", origin, "failures"], 1);
    if (result === "failed") this.addFailure(line, time);
    if (!result || !model || isRefused(line)) return;
    const measures: Partial<Record<Measure, number>> = {
      [result]: 1,
      spoiled: Number(isSpoiled(line)),
      refused: Number(refusal !== undefined && result !== "failed"),
      measured: Number(Boolean(tokens?.input)),
      input: tokens?.input,
      cached: tokens?.cached,
      wasted: line.wasted_tokens,
      duration: line.duration_ms,
    };
    for (const [measure, count] of Object.entries(measures)) {
      this.#add(time, ["turns", model, mode, conversation % GROUPS, measure as Measure], count);
    }
    if (result === "failed") return;
    for (const name of line.would_repair ?? line.repairs) this.#add(time, ["names", model, mode, name], 1);
  }

  addFailure(line: TurnLine | RequestLine, time: number): void {
    const { request_id, key, model, origin, outcome, cause } = line;
    const failure: Failure = { time, request_id, key, model, origin, outcome, cause };
    const turn = line.event === "turn" && {
      mode: line.mode,
      captured: line.captured,
      outcome: line.would_fail ?? outcome,
    };
    this.#failures = [...this.#failures.slice(1 - MAX_FAILURES), JSON.stringify({ ...failure, ...turn })];
    this.#isEmpty = false;
  }

  /** Stores what has been counted: at once if nothing was stored just now, and else in the next write. Never rejects. */
  async store(ledger: Ledger): Promise<void> {
    if (Date.now() - this.#writingSince < LAPSE_MS) return;
    while (!this.#isEmpty) {
      this.#writingSince = Date.now();
      await Promise.all([this.write(ledger), scheduler.wait(PAUSE_MS)]);
    }
    this.#writingSince = Number.NEGATIVE_INFINITY;
  }

  /** A write that fails may still have been made, so its counts are not kept for another. */
  async write(ledger: Ledger): Promise<void> {
    if (this.#isEmpty) return;
    const written = ledger.tally(this.#tables, this.#failures);
    this.#tables = {};
    this.#failures = [];
    this.#isEmpty = true;
    await written.catch(() => {});
  }

  /** Counts come from an origin, and a store takes only whole ones. */
  #add(time: number, field: Field, count: number | undefined): void {
    if (!count || !Number.isSafeInteger(count) || count < 0) return;
    const [table, key] = [tableAt(time), JSON.stringify(field)];
    const counts = this.#tables[table] ?? {};
    counts[key] = (counts[key] ?? 0) + count;
    this.#tables[table] = counts;
    this.#isEmpty = false;
  }
}
