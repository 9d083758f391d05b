import type { Estimate } from "../../traffic/estimate.ts";

const TAIL = 0.025;

/** A median, with an interval between two of the samples that assumes nothing of their distribution. It needs six. */
export function median(samples: number[]): Estimate | undefined {
  const sorted = samples.toSorted((a, b) => a - b);
  const below = sorted[Math.ceil(sorted.length / 2) - 1];
  const above = sorted[Math.floor(sorted.length / 2)];
  if (below === undefined || above === undefined) return undefined;
  const outside = headsAtMost(sorted.length).findLastIndex((chance) => chance <= TAIL);
  return { value: (below + above) / 2, low: sorted[outside], high: sorted[sorted.length - 1 - outside] };
}

/** The chance of a split at least this uneven if neither side were better: a two-sided sign test. */
export function signTest(wins: number, losses: number): number {
  return Math.min(1, 2 * (headsAtMost(wins + losses)[Math.min(wins, losses)] ?? 1));
}

/** For each k, the chance of at most k heads in so many tosses. It works in logarithms, where 2^-2000 is not zero. */
function headsAtMost(tosses: number): number[] {
  const chances: number[] = [];
  let logChance = -tosses * Math.LN2;
  for (let heads = 0; heads <= tosses; heads++) {
    chances.push((chances.at(-1) ?? 0) + Math.exp(logChance));
    logChance += Math.log((tosses - heads) / (heads + 1));
  }
  return chances;
}
