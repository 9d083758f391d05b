import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { streamReply } from "../../src/api/stream-reply.ts";

const encoder = {
  open: () => "open ",
  encode: (events) => events.map(({ type }) => type).join(" "),
  heartbeat: () => " beat",
};

beforeEach(() => {
  vi.useFakeTimers();
  vi.stubGlobal("IdentityTransformStream", TransformStream);
});
afterEach(() => {
  vi.useRealTimers();
  vi.unstubAllGlobals();
});

test("no heartbeat follows the last event, however long the client takes to read it", async () => {
  const stream = async (sink) => sink([{ type: "start" }, { type: "finish" }]);
  const response = await streamReply(stream, encoder, { waitUntil() {} });
  await vi.advanceTimersByTimeAsync(60_000);
  expect(await response.text()).toBe("open start finish");
});
