import { expect, test } from "vitest";
import { OriginClient } from "../../src/origin/client.ts";

const { signal } = new AbortController();
const headers = { authorization: "Bearer sk-origin/secret", "cf-access-client-secret": "access-secret", "x-team": "a" };
const clientOn = (fetch) => new OriginClient({ name: "o", url: "", headers }, async (path) => fetch(path));
const failureOf = (body, init) =>
  clientOn(() => new Response(body, init))
    .post("/p", {}, signal)
    .catch((error) => error);

test.each([
  [403, "error code: 1003", {}, "bare IP address"],
  [530, "error code: 1033", {}, "cloudflared"],
  [530, '{"title":"Origin DNS error"}', {}, "cloudflared"],
  [524, "<html>A timeout occurred</html>", {}, "stopped waiting"],
  [302, "", { location: "https://team.cloudflareaccess.com/cdn-cgi/access/login/gpu" }, "CF-Access-Client-Id"],
  [301, "", { location: "https://gpu.example.com/" }, "final URL"],
  [400, "<html>The plain HTTP request was sent to HTTPS port</html>", {}, "scheme"],
  [400, "Client sent an HTTP request to an HTTPS server.", {}, "scheme"],
])("HTTP %i with %j is no fault of the client's, and says what to change", async (status, body, sent, advice) => {
  const failure = await failureOf(body, { status, headers: sent });
  expect(failure.status).toBeGreaterThan(500);
  expect(failure.message).toContain(advice);
});

test.each([400, 404, 429, 500])("an error with status %i shows neither the key nor a header", async (status) => {
  const message = `${"x".repeat(490)} ${headers.authorization}`;
  expect((await failureOf(JSON.stringify({ error: { message } }), { status })).message).not.toContain("Bearer sk");
  const { message: shown } = await failureOf(JSON.stringify({ detail: { bad: headers } }), { status });
  expect(shown).toContain('"bad"');
  expect(shown).not.toMatch(/sk-origin|access-secret|"a"/);
});

test("an error's body that never ends is read only to a limit, and is still the request's fault", async () => {
  let given = 0;
  const body = new ReadableStream({
    start: (controller) => controller.enqueue(Buffer.from('{"error":{"message":"min_p is wrong')),
    pull(controller) {
      given += 4096;
      controller.enqueue(Buffer.alloc(4096, "x"));
    },
  });
  expect(await failureOf(body, { status: 400 })).toMatchObject({ status: 400, said: expect.stringContaining("min_p") });
  expect(given).toBeLessThan(100_000);
});

test.each([
  [{ "/health": 200 }, true],
  [{ "/health": 503, "/v1/models": 200 }, false],
  [{ "/health": 404, "/v1/models": 200 }, true],
  [{ "/health": 403, "/v1/models": 200 }, true],
  [{ "/health": 404, "/v1/models": 502 }, false],
])("whether an origin that answers %j is alive: %s", async (statuses, isAlive) => {
  expect(await clientOn((path) => new Response("", { status: statuses[path] ?? 500 })).isAlive()).toBe(isAlive);
});

test("only a server that says it is vLLM is asked for its version", async () => {
  for (const [owned_by, version] of [
    ["vllm", "0.35.0"],
    [undefined, undefined],
  ]) {
    const client = clientOn(() => Response.json({ data: [{ id: "m", owned_by }], version: "0.35.0" }));
    await client.listModels();
    await client.learnVersion();
    expect(client.version).toBe(version);
  }
});
