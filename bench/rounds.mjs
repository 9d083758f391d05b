/** The value that this share of the values do not exceed. */
export function percentile(values, share) {
  return values.toSorted((a, b) => a - b)[Math.ceil(share * values.length) - 1];
}

export function median(values) {
  return (
    (percentile(values, 0.5) -
      percentile(
        values.map((value) => -value),
        0.5,
      )) /
    2
  );
}

/**
 * Measures every arm in turn, round after round, so that a busy moment of the machine falls on no one arm.
 * `measure(arm)` gives some named figures. The result maps each arm to their medians.
 */
export async function interleave(arms, rounds, measure) {
  const samples = new Map(arms.map((arm) => [arm, []]));
  for (let round = 0; round < rounds; round++) {
    for (const arm of round % 2 ? arms.toReversed() : arms) samples.get(arm).push(await measure(arm));
  }
  return new Map(arms.map((arm) => [arm, medians(samples.get(arm))]));
}

function medians(samples) {
  const names = Object.keys(samples[0]);
  return Object.fromEntries(names.map((name) => [name, median(samples.map((sample) => sample[name]))]));
}
