import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { checkOpenRoute, checkServer } from "../../../src/cli/doctor/check-server.ts";
import { Endpoint } from "../../../src/cli/doctor/endpoint.ts";
import { readSetting } from "../../../src/config/settings.ts";
import { forThisTest, QWEN, startOrigin } from "../../support/edge.ts";

test.each([
  [400, "warn"],
  [422, "warn"],
  [200, "warn"],
  [401, "ok"],
  [403, "ok"],
  [404, "ok"],
  [302, "ok"],
])("an empty request to /invocations that gets a %i is %s", async (status, expected) => {
  const received = [];
  function intercept(request, response) {
    text(request).then((body) => {
      received.push([request.method, request.url, body]);
      response.writeHead(status).end();
    });
    return true;
  }
  const { url } = await forThisTest(startOrigin({ intercept }));
  expect((await checkOpenRoute(new Endpoint(url, {}, 10_000, {}))).status).toBe(expected);
  expect(received).toEqual([["POST", "/invocations", "{}"]]);
});

test("the model keeps its settings, but for those that would change one side's request", async () => {
  const kept = { route: "raw", format: "hermes", reasoningBudget: "75%" };
  const settings = readSetting(
    { MODELS: JSON.stringify({ "*": { ...kept, temperature: 0, maxTokens: 9 } }) },
    "MODELS",
  );
  const { url } = await forThisTest(startOrigin());
  const { model } = await checkServer(new Endpoint(url, {}, 10_000, {}), { name: QWEN, settings });
  expect(model).toEqual({ id: QWEN, isHarmony: false, ...kept });
});

test.each([
  ["picks the model", undefined, [QWEN.split("/")[1]], { model: { id: QWEN } }],
  ["may leave out the publisher", QWEN, [QWEN.split("/")[1]], { model: { id: QWEN } }],
  ["rules out a model that the server lists", QWEN, ["other"], { isForOtherModels: true }],
  ["is at fault if the server lacks it", "other", ["other"], { isForOtherModels: false }],
])("`models` in ORIGINS %s", async (_, name, among, expected) => {
  const { url } = await forThisTest(startOrigin());
  const wanted = { name, among, settings: new Map() };
  expect(await checkServer(new Endpoint(url, {}, 10_000, {}), wanted)).toMatchObject(expected);
});
