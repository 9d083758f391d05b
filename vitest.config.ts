import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

/** Files that call `vi.mock`, which has no effect on a module that an earlier file has loaded. */
const MOCKING = ["test/api/parse-body.test.ts"];

const common = { setupFiles: "test/support/restore-globals.ts", testTimeout: 120_000, hookTimeout: 120_000 };

export default defineConfig({
  test: {
    globalSetup: "test/support/build.ts",
    // Tests mostly wait for workerd or for a command. Vitest's default is one file at a time on two cores.
    maxWorkers: Math.min(2 * availableParallelism(), 8),
    projects: [
      // Loading Miniflare and the client packages anew for each file would take longer than most files' tests.
      { test: { ...common, name: "shared", include: ["test/**/*.test.ts"], exclude: MOCKING, isolate: false } },
      { test: { ...common, name: "isolated", include: MOCKING } },
    ],
  },
});
