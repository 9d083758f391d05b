import { expect, onTestFinished, test, vi } from "vitest";
import { OriginClient } from "../../src/origin/client.ts";
import { Tokenizer } from "../../src/origin/tokenizer.ts";

const SERVED = { is: "served", value: { ids: [5, 6] } };

function tokenizerOn(fetch, signal = new AbortController().signal) {
  return new Tokenizer(new OriginClient({ name: "o", url: "", headers: {} }, fetch), "qwen", signal);
}

test.each([
  ["a missing route", "unsupported", 404, { detail: "Not Found" }],
  ["a gateway's refusal of the route", "unsupported", 403, {}],
  ["a 200 with an error", "unsupported", 200, { error: "Unexpected endpoint" }],
  ["a missing model", "failed", 404, { error: { message: "The model `qwen` does not exist." } }],
  ["a busy server", "failed", 503, {}],
  ["a fault in the request", "refused", 400, { error: { message: "Roles must alternate." } }],
])("%s is %s, and does not decide the next request", async (_, is, status, body) => {
  const answers = [Response.json(body, { status }), Response.json({ tokens: [5, 6] })];
  const tokenizer = tokenizerOn(async () => answers.shift());
  expect((await tokenizer.tokenize("Hi")).is).toBe(is);
  expect(await tokenizer.tokenize("Hi")).toMatchObject(SERVED);
});

test("a route that hangs has failed for that request alone, and a huge prompt is given longer", async () => {
  const timeout = vi.spyOn(AbortSignal, "timeout").mockReturnValueOnce(AbortSignal.abort());
  onTestFinished(() => timeout.mockRestore());
  const tokenizer = tokenizerOn(async (_, { signal }) => {
    signal.throwIfAborted();
    return Response.json({ tokens: [5, 6] });
  });
  expect((await tokenizer.tokenize("Hi")).is).toBe("failed");
  expect(await tokenizer.tokenize("x".repeat(3_000_000))).toMatchObject(SERVED);
  const [short, long] = timeout.mock.calls.flat();
  expect(long).toBeGreaterThan(2 * short);
});

test("a client that left is no failure of the origin's", async () => {
  const left = new Error("Left.");
  const tokenizer = tokenizerOn(() => Promise.reject(new Error("Aborted.")), AbortSignal.abort(left));
  await expect(tokenizer.tokenize("Hi")).rejects.toBe(left);
});
