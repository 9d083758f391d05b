import { expect, test } from "vitest";
import { Metrics } from "../../../src/cli/service/metrics.ts";

test("a broken line is passed over, and a pass-through's tokens are counted", async () => {
  const metrics = new Metrics();
  metrics.count('{"time":"now","route":"/x}');
  metrics.count('{"time":"now","event":"turn"}');
  metrics.count('{"time":"now","event":"request","outcome":"ok","tokens":{"input":7}}');
  expect(await metrics.print()).toMatch(/harmony_edge_tokens_total\{.*kind="input"\} 7/);
});
