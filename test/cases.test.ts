// The cases that take a whole proxy: limits, errors, follow-ups and failing origins.
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { CASE_MODELS, requestOf, scriptOf } from "./support/case-script.ts";
import { loadCases } from "./support/cases.ts";
import { chat, fromStream } from "./support/chat.ts";
import { startOrigin, startProxy } from "./support/edge.ts";
import { expectCase } from "./support/expect-case.ts";

/** A proxy in front of so many origins. `play(script)` gives the list that their asks are added to, in order. */
function useProxy(count) {
  const rig = {
    play(script) {
      const asks = [];
      for (const origin of rig.origins) {
        origin.play((ask) => {
          asks.push(ask);
          return script(ask);
        });
      }
      return asks;
    },
  };
  beforeAll(async () => {
    rig.origins = await Promise.all(Array.from({ length: count }, () => startOrigin({ models: CASE_MODELS })));
    rig.proxy = await startProxy({ ORIGINS: rig.origins.map(({ url }) => url).join() });
  });
  afterAll(() => Promise.all([rig.proxy, ...rig.origins].map((server) => server.close())));
  return rig;
}

function expectError({ error, status }, expected, stream) {
  expect(error).toBeDefined();
  // Once a stream has begun, an error comes as an event and has no status.
  if (status || !stream) expect(expected.status).toContain(status);
  if (expected.matches) expect(JSON.stringify(error)).toMatch(new RegExp(expected.matches, "i"));
}

async function expectOfOrigin(asks, expected) {
  if ("generations" in expected) expect(asks.length).toBeLessThanOrEqual(expected.generations);
  if (expected.origin_gets) expect(asks[0].body).toMatchObject(expected.origin_gets);
  if (expected.other_origin) expect(asks.at(-1).headers.host).not.toBe(asks[0].headers.host);
  if (expected.cut_short) await expect.poll(() => asks[0].state, { timeout: 10_000 }).toBe("dropped");
}

async function playCase(rig, testCase, stream) {
  const { repeat, request, expect: expected } = testCase;
  // At full speed an endless reply would fit into the socket's buffer, and seem finished, before the proxy could hang up.
  const asks = rig.play(scriptOf(testCase, { delay: repeat ? 1 : 0 }));
  const reply = await chat(rig.proxy, { ...requestOf(testCase), stream });
  if (expected.error) {
    expectError(reply, expected.error, stream);
  } else {
    expect(reply.error).toBeUndefined();
    expect(reply.choices).toHaveLength(request.n ?? 1);
    for (const choice of reply.choices) expectCase(choice, expected);
  }
  await expectOfOrigin(asks, expected);
}

describe.each([
  ["edges", 1, loadCases("edges")],
  ["recovery", 2, loadCases("recovery")],
  // gpt-oss writes these in two generations: the second is under a grammar.
  ["JSON answers", 1, loadCases("harmony").filter(({ request }) => request.response_format)],
])("%s", (_, origins, cases) => {
  const rig = useProxy(origins);

  test.each(cases)("$id, whole", (testCase) => playCase(rig, testCase, false));
  test.each(cases)("$id, streamed", (testCase) => playCase(rig, testCase, true));

  // The origin waits for the client, so a proxy that held the text back would never finish.
  test.each(cases.filter(({ hold }) => hold))("$id, before the origin has finished", async (testCase) => {
    const { after, until_client_has } = testCase.hold;
    let release;
    const until = new Promise((resolve) => {
      release = resolve;
    });
    rig.play(scriptOf(testCase, { hold: { after, until } }));
    const response = await rig.proxy.post("/v1/chat/completions", { ...requestOf(testCase), stream: true });
    let text = "";
    for await (const part of response.body.pipeThrough(new TextDecoderStream())) {
      text += part;
      if (text.includes(until_client_has)) release();
    }
    expectCase(fromStream(text), testCase.expect);
  });
});
