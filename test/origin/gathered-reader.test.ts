import { expect, test } from "vitest";
import { VLLM } from "../../src/engines/vllm.ts";
import { OriginClient } from "../../src/origin/client.ts";
import { Generation } from "../../src/origin/generation.ts";

/** Whether any read of a fast stream, with so many tokens in each event, asks the runtime to wait for more bytes. */
async function isGathered(tokensPerEvent, request, endsStreams = true) {
  const events = Array.from({ length: 12 }, (_, n) => ({
    choices: [{ text: "word", finish_reason: n === 11 ? "stop" : null }],
    usage: { completion_tokens: 1 + n * tokensPerEvent },
  }));
  const minimums = [];
  const readAtLeast = async (minimum, view) => {
    minimums.push(minimum);
    const bytes = Buffer.from(events.length ? `data: ${JSON.stringify(events.shift())}\n\n` : "");
    return { value: view.subarray(0, bytes.copy(view)) };
  };
  const fetch = async () => ({ ok: true, body: { getReader: () => ({ readAtLeast }) } });
  const origin = new OriginClient({ name: "o", url: "", headers: {} }, fetch);
  Object.assign(origin, { engine: VLLM, endsStreams });
  const generation = new Generation({ path: "/p", body: {}, interval: { isStreamed: false }, ...request });
  const timeouts = { firstEventMs: 60_000, stallMs: 60_000 };
  for await (const _ of generation.read(origin, timeouts, new AbortController().signal));
  expect(generation.finish).toBe("stop");
  return minimums.some((minimum) => minimum > 1);
}

test("what the origin has gathered is not gathered again, but an origin that ignores the interval is", async () => {
  expect(await isGathered(16)).toBe(false);
  expect(await isGathered(1)).toBe(true);
});

test("an interval that is not safe for the origin's release is not asked for", async () => {
  expect(await isGathered(16, { interval: { isStreamed: false, isSafeFor: () => false } })).toBe(true);
});

test("nothing is gathered where it could hide a call's opening, or the end of a response that stays open", async () => {
  expect(await isGathered(1, { isInCall: () => false })).toBe(false);
  expect(await isGathered(1, {}, false)).toBe(false);
});
