import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { VLLM } from "../../src/engines/vllm.ts";
import { OriginClient } from "../../src/origin/client.ts";
import { Generation } from "../../src/origin/generation.ts";

// Reading ahead takes workerd's own streams, so generation.test.ts has it there. Here only its waits are seen.
const NEVER_FULL = { pipeThrough: () => ({ getReader: () => ({ readAtLeast: () => new Promise(() => {}) }) }) };

beforeEach(() => void vi.useFakeTimers().stubGlobal("IdentityTransformStream", class {}));
afterEach(() => void vi.useRealTimers().unstubAllGlobals());

/** For each event of a stream, how long its read waited for more. */
async function waitsOf({ tokensPerEvent = 1, gapMs = 5, url = "http://origin", isHeld, ...request }) {
  const events = Array.from({ length: 12 }, (_, n) => ({
    choices: [{ text: "word", finish_reason: n === 11 ? "stop" : null }],
    usage: { completion_tokens: 1 + n * tokensPerEvent },
  }));
  const all = [];
  let lastRead = Date.now();
  const readAtLeast = async (_, view) => {
    all.push(Date.now() - lastRead);
    await new Promise((resolve) => setTimeout(resolve, gapMs));
    lastRead = Date.now();
    const bytes = Buffer.from(events.length ? `data: ${JSON.stringify(events.shift())}\n\n` : "");
    return { value: view.subarray(0, bytes.copy(view)) };
  };
  const body = { getReader: () => ({ readAtLeast, releaseLock() {} }), tee: () => [body, NEVER_FULL] };
  const fetch = async () => ({ ok: true, body });
  const origin = Object.assign(new OriginClient({ name: "o", url, headers: {} }, fetch), { engine: VLLM });
  const generation = new Generation({ path: "/p", body: {}, interval: { isStreamed: false, most: 64 }, ...request });
  const timeouts = { firstEventMs: 60_000, stallMs: 60_000 };
  const readAll = async () => {
    for await (const _ of generation.read(origin, timeouts, new AbortController().signal, isHeld));
  };
  await Promise.all([readAll(), vi.advanceTimersByTimeAsync(10_000)]);
  expect(generation.finish).toBe("stop");
  return all;
}

test.each([
  ["an origin that ignores the interval", {}],
  ["a request with tools", { isInCall: () => false }],
  ["a request that asks for no interval", { tokensPerEvent: 16, interval: undefined }],
])("%s is gathered, but for its first events and its end, for 40 ms at most", async (_, stream) => {
  const all = await waitsOf(stream);
  expect(all.map(Boolean)).toEqual([...Array(5).fill(false), ...Array(7).fill(true), false]);
  expect(Math.max(...all)).toBeLessThanOrEqual(40);
});

test.each([
  ["what the origin has gathered", { tokensPerEvent: 16 }],
  ["a slow stream", { gapMs: 25 }],
  ["an origin in memory", { url: "" }],
])("%s is not gathered", async (_, stream) => {
  expect(await waitsOf(stream)).toEqual(Array(13).fill(0));
});

test("a long call that is held back is read several events at a time, but for its start and its end", async () => {
  const all = await waitsOf({ tokensPerEvent: 16, isHeld: () => true });
  expect(all).toEqual([...Array(6).fill(0), ...Array(6).fill(400), 0]);
});
