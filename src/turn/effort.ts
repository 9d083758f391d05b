/** The efforts that the APIs name, from the least to the most. Each format maps them to its model's own scale. */
export const EFFORT_LEVELS = ["none", "minimal", "low", "medium", "high", "xhigh", "max"] as const;

export type EffortLevel = (typeof EFFORT_LEVELS)[number];

/** A level, or the number that some models take in place of one. */
export type RequestedEffort = EffortLevel | number;

const OTHER_WORDS_FOR_NONE = ["off", "disabled", "disable", "false", "no"];

/** Reads a reasoning effort however it is spelled. An unknown word is medium. */
export function readEffort(spelling: unknown): RequestedEffort | undefined {
  if (spelling === undefined || spelling === null) return undefined;
  const text = typeof spelling === "object" ? "" : String(spelling).trim();
  return /^\d{1,6}$/.test(text) ? Number(text) : (levelNamed(text) ?? "medium");
}

/** The level that a word stands for, if it is one that the APIs or their users have. */
export function levelNamed(spelling: string): EffortLevel | undefined {
  const word = spelling.toLowerCase().replace(/[\s_-]/g, "");
  return OTHER_WORDS_FOR_NONE.includes(word) ? "none" : EFFORT_LEVELS.find((level) => level === word);
}

/**
 * The level of a model's scale that is nearest to the one asked for. Of two that are as near, the higher is taken.
 * `none` is taken only when it was asked for, since any other level asks for some thinking. A number counts as medium.
 */
export function nearestEffort<Level extends EffortLevel>(
  wanted: RequestedEffort,
  scale: readonly Level[],
): Level | undefined {
  const rank = (level: EffortLevel): number => EFFORT_LEVELS.indexOf(level);
  const target = rank(typeof wanted === "number" ? "medium" : wanted);
  const distance = (level: Level): number => Math.abs(rank(level) - target);
  const candidates = scale.filter((level) => level !== "none" || wanted === "none");
  return candidates.sort((a, b) => distance(a) - distance(b) || rank(b) - rank(a))[0];
}
