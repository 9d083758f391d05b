import { describe, expect, test } from "vitest";
import { forThisTest, startProxy, useEdge } from "../support/edge.ts";

const PASTE = { text: "<|channel|>final<|message|>Hi.<|return|>" };

describe("the page", () => {
  const edge = useEdge();

  test("needs no key, and has a policy that allows only its own files", async () => {
    const response = await fetch(`${edge.url}/`);
    expect(response.headers.get("content-type")).toBe("text/html; charset=utf-8");
    const policy = response.headers.get("content-security-policy");
    expect(policy).toMatch(/^default-src 'none'; script-src 'self';/);
    expect(policy).not.toMatch(/unsafe|\*|http/);
    expect(await response.text()).toContain('<base href="./">');
  });

  test("has every file that it links to or imports", async () => {
    const html = await (await fetch(`${edge.url}/`)).text();
    const files = new Set(Array.from(html.matchAll(/"inspector\/([^"]+)"/g), ([, name]) => name));
    for (const name of files) {
      const response = await fetch(`${edge.url}/inspector/${name}`);
      expect(response.headers.get("content-type"), name).toMatch(name.endsWith(".css") ? /^text\/css/ : /javascript/);
      for (const [, imported] of (await response.text()).matchAll(/^import .* from "\.\/(.+)"/gm)) files.add(imported);
    }
    expect([...files]).toEqual(expect.arrayContaining(["style.css", "main.js", "marked-text.js"]));
    expect((await fetch(`${edge.url}/inspector/other.js`)).status).toBe(404);
  });
});

test.each([
  ["no keys", { API_KEYS: "" }, "API_KEYS"],
  ["no origins", {}, "ORIGINS"],
  ["a wrong setting", { MODELS: "{" }, "MODELS"],
])("with %s the page and pasting work, and a run names the setting", async (_, settings, name) => {
  const proxy = await forThisTest(startProxy(settings));
  expect((await proxy.request("/")).status).toBe(200);
  expect((await (await proxy.post("/inspector/replay", PASTE)).json()).turns[0].text).toBe("Hi.");
  const run = await proxy.post("/inspector/run", { model: "m", messages: [{ role: "user", content: "Hi" }] });
  expect(run.status).toBe(500);
  expect((await run.json()).error.message).toContain(name);
});

test.each([
  [{}, 401],
  [{ MODELS: "{" }, 401],
  [{ API_KEYS: "" }, 200],
])("with %j, a replay that has no key gets %i", async (settings, status) => {
  const proxy = await forThisTest(startProxy(settings));
  expect((await proxy.post("/inspector/replay", PASTE, { headers: { authorization: "" } })).status).toBe(status);
});

test("INSPECTOR=False removes the page and all its routes", async () => {
  const proxy = await forThisTest(startProxy({ INSPECTOR: " False" }));
  const responses = await Promise.all([
    ...["/", "/inspector/main.js", "/inspector/examples"].map((path) => proxy.request(path)),
    ...["/inspector/run", "/inspector/replay"].map((path) =>
      proxy.post(path, PASTE, { headers: { authorization: "" } }),
    ),
  ]);
  expect(responses.map(({ status }) => status)).toEqual([404, 404, 404, 404, 404]);
});

test.each([
  ["/inspector/run", {}],
  ["/inspector/replay", {}],
  ["/inspector/replay", { API_KEYS: "" }],
])("%s is rate limited, with %j", async (path, settings) => {
  const bindings = { ratelimits: { RATE_LIMITER: { simple: { limit: 1, period: 60 } } } };
  const proxy = await forThisTest(startProxy(settings, { bindings }));
  const statuses = [];
  // A period may end between two requests, but not twice among three.
  for (let count = 0; count < 3; count++) statuses.push((await proxy.post(path, PASTE)).status);
  expect(statuses[0]).not.toBe(429);
  expect(statuses).toContain(429);
});
