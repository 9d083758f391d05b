import type { Effort } from "./turn.ts";

const EFFORTS = new Map<string, Effort>([
  ["none", "none"],
  ["minimal", "low"],
  ["low", "low"],
  ["high", "high"],
  ["xhigh", "high"],
  ["max", "high"],
]);

/** Reads a reasoning effort however it is spelled. An unknown one is medium, the model's own default. */
export function readEffort(spelling: unknown): Effort | undefined {
  if (spelling === undefined || spelling === null) return undefined;
  const word = typeof spelling === "string" ? spelling.toLowerCase().replace(/[\s_-]/g, "") : "";
  return EFFORTS.get(word) ?? "medium";
}
