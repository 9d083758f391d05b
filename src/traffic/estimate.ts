/** A figure, and its 95% interval if there is data enough for one. */
export interface Estimate {
  value: number;
  low?: number;
  high?: number;
}

const Z_95 = 1.959964;
/** With fewer groups, their spread says next to nothing. */
const MIN_GROUPS = 4;

/** A share, with Wilson's score interval, which holds up near 0 and 1. */
export function rate(count: number, total: number): Required<Estimate> {
  const value = count / total;
  const weight = Z_95 ** 2 / total;
  const centre = (value + weight / 2) / (1 + weight);
  const reach = (Z_95 * Math.sqrt((value * (1 - value) + weight / 4) / total)) / (1 + weight);
  return { value, low: Math.max(0, centre - reach), high: Math.min(1, centre + reach) };
}

/** One sum over another, with an interval from how much that ratio differs between independent groups. */
export function ratio(groups: readonly (readonly [part: number, whole: number])[]): Estimate | undefined {
  const used = groups.filter(([, whole]) => whole > 0);
  const [parts, wholes] = [sum(used.map(([part]) => part)), sum(used.map(([, whole]) => whole))];
  if (!used.length) return undefined;
  const value = parts / wholes;
  if (used.length < MIN_GROUPS) return { value };
  const freedom = used.length - 1;
  const variance =
    (sum(used.map(([part, whole]) => (part - value * whole) ** 2)) * used.length) / freedom / wholes ** 2;
  // Student's t, to within 3% from three degrees of freedom on.
  const reach = (Z_95 + 2.37 / freedom + 3.5 / freedom ** 2) * Math.sqrt(variance);
  return { value, low: Math.max(0, value - reach), high: value + reach };
}

/** The same for a share of turns. Groups that agree, as when none has a failure, still leave the doubt of few turns. */
export function share(groups: readonly (readonly [count: number, total: number])[]): Estimate | undefined {
  const spread = ratio(groups);
  if (spread?.low === undefined || spread.high === undefined) return spread;
  const { low, high } = rate(sum(groups.map(([count]) => count)), sum(groups.map(([, total]) => total)));
  return { value: spread.value, low: Math.min(low, spread.low), high: Math.min(1, Math.max(high, spread.high)) };
}

export function sum(numbers: readonly number[]): number {
  return numbers.reduce((total, one) => total + one, 0);
}
