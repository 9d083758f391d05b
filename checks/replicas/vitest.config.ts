import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

/** Those of `npm test`'s files that are about what is stored. Here they run again, with no change, on Valkey or Redis. */
const STORE_TESTS = [
  "test/memory/{store,with-reasoning,answer-ids}.test.ts",
  "test/api/responses/stored.test.ts",
  "test/traffic/traffic.test.ts",
];

export default defineConfig({
  test: {
    root: fileURLToPath(new URL("../..", import.meta.url)),
    include: ["checks/replicas/*.test.ts", ...STORE_TESTS],
    globalSetup: ["test/support/build.ts", "checks/replicas/valkey.ts"],
    maxWorkers: 3,
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
