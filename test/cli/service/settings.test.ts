import { expect, test } from "vitest";
import { heapMiB, machineBudgetMiB } from "../../../src/cli/service/memory-limits.ts";
import { checkReload } from "../../../src/cli/service/settings.ts";
import { readConfig } from "../../../src/config/index.ts";

const ORIGINS = "localhost:8000";

test.each([
  [{ ORIGINS }, {}, "ORIGINS"],
  [{ ORIGINS, API_KEYS: "a-long-enough-key" }, { ORIGINS, ALLOW_ANONYMOUS: "true" }, "API_KEYS"],
  [{ ORIGINS, STORAGE: "off" }, { ORIGINS }, "STORAGE"],
  [{ ORIGINS }, { ORIGINS, MEMORY_BUDGET_MIB: 500 }, "MEMORY_BUDGET_MIB"],
])("a server started with %j cannot reload to %j", (first, next, name) => {
  expect(() => checkReload(readConfig(first), readConfig(next))).toThrow(name);
});

test("the budget follows the machine, and the heap's limit lies between the two", () => {
  const machines = [512, 4096, 1_000_000];
  const budgets = machines.map((mib) => machineBudgetMiB(mib * 2 ** 20));
  expect(budgets).toEqual([64, 512, 1024]);
  for (const [at, budget] of budgets.entries()) {
    expect(heapMiB(budget * 2 ** 20)).toBeGreaterThan(2 * budget);
    expect(heapMiB(budget * 2 ** 20)).toBeLessThan(machines[at]);
  }
});
