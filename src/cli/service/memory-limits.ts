import { totalmem } from "node:os";

const MIB = 2 ** 20;
/** The machine is shared with vLLM, and the heap needs room for garbage as well. */
const SHARE = 1 / 8;
/** One core cannot keep more requests than this busy. */
const MOST_MIB = 1024;

/** The default of `MEMORY_BUDGET_MIB`: a share of the machine's memory, or of its container's or unit's limit. */
export function machineBudgetMiB(bytes = Math.min(totalmem(), process.constrainedMemory() || Infinity)): number {
  return Math.min(Math.floor((bytes * SHARE) / MIB), MOST_MIB);
}

/** V8's limit for a budget. Past it workerd dies, so the budget's refusals must come well before. */
export function heapMiB(budgetBytes: number): number {
  return Math.ceil((3 * budgetBytes) / MIB) + 128;
}
