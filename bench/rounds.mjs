/** The value that this share of the values do not exceed. */
export function percentile(values, share) {
  return values.toSorted((a, b) => a - b)[Math.ceil(share * values.length) - 1];
}

export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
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

/** The same, with all the arms at once in each round: for a load so light that they do not compete for a core. */
export async function sideBySide(arms, rounds, measure) {
  const samples = [];
  while (samples.length < rounds) samples.push(await Promise.all(arms.map(measure)));
  return new Map(arms.map((arm, at) => [arm, medians(samples.map((round) => round[at]))]));
}

function medians(samples) {
  const names = Object.keys(samples[0]);
  return Object.fromEntries(names.map((name) => [name, median(samples.map((sample) => sample[name]))]));
}
