// From the stored sums to what the Traffic page shows.

import type { Counts } from "../memory/backend.ts";
import { ratio, share, sum } from "./estimate.ts";
import type { TurnFacts } from "./log-lines.ts";
import type { OriginReport, SideReport, TrafficReport } from "./report.ts";
import { RESULTS } from "./result.ts";
import { type Field, GROUPS, HOUR_MS, HOURS_SHOWN, type Measure } from "./tally.ts";

type Measures = Partial<Record<Measure, number>>;

/** The start of each hour that is shown, the oldest first. */
export function hoursUpTo(now: number): number[] {
  return Array.from({ length: HOURS_SHOWN }, (_, at) => (Math.floor(now / HOUR_MS) + 1 - HOURS_SHOWN + at) * HOUR_MS);
}

class SideSums {
  readonly hours: Measures[] = Array.from({ length: HOURS_SHOWN }, () => ({}));
  readonly groups: Measures[] = Array.from({ length: GROUPS }, () => ({}));
  readonly names: Counts = {};
}

/** The day's sums, sorted by what they are of. */
export class DaySums {
  readonly #models = new Map<string, Partial<Record<TurnFacts["mode"], SideSums>>>();
  readonly #origins = new Map<string, Counts>();

  /** @param tables One for each of `hoursUpTo`. */
  constructor(tables: Counts[]) {
    for (const [hour, table] of tables.entries()) {
      for (const [field, count] of Object.entries(table)) this.#take(JSON.parse(field), count, hour);
    }
  }

  /** The busiest first. */
  get models(): TrafficReport["models"] {
    const reports = [...this.#models].map(([model, { observed, mended }]) => ({
      model,
      observed: observed && reportOf(observed),
      mended: mended && reportOf(mended),
    }));
    const turns = ({ observed, mended }: (typeof reports)[number]): number =>
      (observed?.turns ?? 0) + (mended?.turns ?? 0);
    return reports.sort((a, b) => turns(b) - turns(a));
  }

  ofOrigin(name: string): Pick<OriginReport, "generations" | "failures"> {
    const { generations = 0, failures = 0 } = this.#origins.get(name) ?? {};
    return { generations, failures };
  }

  #take(field: Field, count: number, hour: number): void {
    if (field[0] === "origin") {
      this.#origins.set(field[1], add(this.#origins.get(field[1]) ?? {}, field[2], count));
      return;
    }
    const sides = this.#models.get(field[1]) ?? {};
    const side = sides[field[2]] ?? new SideSums();
    this.#models.set(field[1], { ...sides, [field[2]]: side });
    if (field[0] === "names") add(side.names, field[3], count);
    else for (const sums of [side.hours[hour], side.groups[field[3]]]) add(sums ?? {}, field[4], count);
  }
}

function add<Sums extends Partial<Counts>>(sums: Sums, name: string, count: number): Sums {
  return Object.assign(sums, { [name]: (sums[name] ?? 0) + count });
}

function reportOf({ hours, groups, names }: SideSums): SideReport {
  const turnsIn = (measures: Measures): number => sum(RESULTS.map((result) => measures[result] ?? 0));
  const totalOf = (measure: Measure): number => sum(groups.map((group) => group[measure] ?? 0));
  const over = (measure: Measure, whole = turnsIn): [number, number][] =>
    groups.map((group) => [group[measure] ?? 0, whole(group)]);
  const shares = [...RESULTS, "spoiled" as const].map((measure) => [measure, share(over(measure))]);
  const cached = ratio(over("cached", ({ input = 0 }) => input));
  return {
    turns: sum(groups.map(turnsIn)),
    hours: hours.map(({ clean = 0, mended = 0, rescued = 0, failed = 0 }) => ({ clean, mended, rescued, failed })),
    shares: Object.fromEntries(shares),
    refused: totalOf("refused"),
    cached: cached?.high === undefined ? cached : { ...cached, high: Math.min(1, cached.high) },
    wastedTokens: totalOf("wasted"),
    wastedPerTurn: ratio(over("wasted", ({ measured = 0 }) => measured)),
    durationMs: ratio(over("duration")),
    names: Object.entries(names).sort(([, a], [, b]) => b - a),
  };
}
