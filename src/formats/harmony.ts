import { nearestEffort } from "../turn/effort.ts";
import type { Effort, Turn } from "../turn/turn.ts";

/** gpt-oss has three levels, and cannot be told not to think. */
export function effortOf({ effort }: Pick<Turn, "effort">): Effort | undefined {
  return effort === undefined ? undefined : nearestEffort(effort, ["low", "medium", "high"]);
}
