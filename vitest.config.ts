import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    globalSetup: "test/support/build.ts",
    // Loading Miniflare and the client packages anew for each file would take longer than most files' tests.
    // So files share a process, and a test must undo what it does to globals.
    isolate: false,
    // Tests mostly wait for workerd or for a command. Vitest's default is one file at a time on two cores.
    maxWorkers: Math.min(2 * availableParallelism(), 8),
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
