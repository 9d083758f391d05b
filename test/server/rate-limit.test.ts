import { expect, test } from "vitest";
import { forThisTest, startEdge } from "../support/edge.ts";

test("RATE_LIMIT_PER_MINUTE limits each key on its own, and says how long to wait", async () => {
  const edge = await forThisTest(startEdge({ settings: { API_KEYS: "k-1 k-2", RATE_LIMIT_PER_MINUTE: "2" } }));
  const responses = [];
  for (const n of [1, 1, 1, 2])
    responses.push(await edge.request("/v1/models", { headers: { "x-api-key": `k-${n}` } }));
  expect(responses.map(({ status }) => status)).toEqual([200, 200, 429, 200]);
  const wait = Number(responses[2].headers.get("retry-after"));
  expect(wait).toBeGreaterThan(10);
  expect(wait).toBeLessThanOrEqual(30);
});
