import { expect, onTestFinished, test, vi } from "vitest";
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
  ["a route that is missing is asked once", 404, { detail: "Not Found" }, 1],
  ["so is one that answers 200 with an error", 200, { error: "Unexpected endpoint" }, 1],
  ["a missing model is not a missing route", 404, { error: { message: "The model `qwen` does not exist." } }, 2],
  ["nor is a refusal", 400, { error: { message: "Roles must alternate." } }, 2],
])("%s", async (_, status, body, asks) => {
  let count = 0;
  const post = clientOn(() => {
    count++;
    return Response.json(body, { status });
  }).helper(signal);
  expect(await post("/tokenize", { model: "qwen" })).toBeUndefined();
  await post("/tokenize", { model: "qwen" });
  expect(count).toBe(asks);
});

test.each([
  ["a route that hangs is not waited for again", "Hi", 1],
  ["unless the prompt was huge", "x".repeat(300_000), 2],
])("%s", async (_, prompt, waits) => {
  const timeout = vi.spyOn(AbortSignal, "timeout").mockReturnValue(AbortSignal.abort());
  onTestFinished(() => timeout.mockRestore());
  const post = clientOn(() => Promise.reject(new Error("Aborted."))).helper(signal);
  await post("/tokenize", { prompt });
  await post("/tokenize", { prompt: "Hi" });
  expect(timeout).toHaveBeenCalledTimes(waits);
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
