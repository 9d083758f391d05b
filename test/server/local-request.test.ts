import { once } from "node:events";
import { request } from "node:http";
import { expect, test } from "vitest";
import { DEMO_GPT_OSS } from "../../src/inspector/demo-examples.ts";
import { startServe } from "../cli/command.ts";
import { HELLO } from "../support/chat.ts";
import { KEY } from "../support/edge.ts";

const APP = "https://app.example.com";
const BODY = JSON.stringify({ model: DEMO_GPT_OSS, messages: HELLO, text: "Hi." });
const FORWARDED = { "x-forwarded-for": "203.0.113.7" };

/** `fetch` would not send a `host` or a `sec-fetch-mode` of the test's choosing. */
async function statusOf({ url }, headers, path = "/v1/chat/completions") {
  const [response] = await once(request(url + path, { method: "POST", headers }).end(BODY), "response");
  await once(response.resume(), "end");
  return response.statusCode;
}

test("with no keys, serve answers this machine's programs and its own page", async () => {
  const server = await startServe();
  const own = [{}, { host: "localhost:8787" }, { origin: server.url, "sec-fetch-site": "same-origin" }];
  for (const headers of own) expect(await statusOf(server, headers), JSON.stringify(headers)).toBe(200);
  expect(await statusOf(server, { origin: server.url }, "/inspector/replay")).toBe(200);
});

test("with no keys, serve refuses another site's page and a forwarded request", async () => {
  const server = await startServe();
  const strangers = [
    { origin: APP },
    { origin: "null" },
    { origin: "http://127.0.0.1:1" },
    { "sec-fetch-site": "cross-site", "sec-fetch-mode": "no-cors" },
    // A site whose name has been pointed at loopback is the same origin to its browser.
    { host: "localhost.example.com", origin: "http://localhost.example.com" },
    FORWARDED,
    { forwarded: "for=203.0.113.7" },
    { "cf-connecting-ip": "203.0.113.7" },
  ];
  for (const path of ["/v1/chat/completions", "/inspector/run", "/inspector/replay"]) {
    for (const headers of strangers) expect(await statusOf(server, headers, path), JSON.stringify(headers)).toBe(403);
  }
  expect((await fetch(`${server.url}/metrics`, { headers: FORWARDED })).status).toBe(403);
});

test.each([
  [{ ALLOW_ANONYMOUS: "true" }, [200, 200, 200]],
  [{ API_KEYS: KEY }, [200, 200, 200]],
  [{ CORS_ORIGINS: APP }, [200, 403, 403]],
  [{ CORS_ORIGINS: "*" }, [200, 200, 403]],
])("with %j, one site, another and a forwarded request get %j", async (env, statuses) => {
  const server = await startServe([], { env });
  const senders = [{ origin: APP }, { origin: "https://other.example.com" }, FORWARDED];
  const ask = (headers) => statusOf(server, { ...headers, "x-api-key": KEY });
  expect(await Promise.all(senders.map(ask))).toEqual(statuses);
});
