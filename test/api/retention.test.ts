import { setImmediate } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { createChatCompletion } from "../../src/api/chat/index.ts";
import { createMessage } from "../../src/api/messages/index.ts";
import { createResponse } from "../../src/api/responses/index.ts";
import { HELLO } from "../support/chat.ts";

setFlagsFromString("--expose-gc");
const collectGarbage = runInNewContext("gc");

beforeAll(() => vi.stubGlobal("IdentityTransformStream", TransformStream));
afterAll(() => vi.unstubAllGlobals());

/** Starts a request whose turn waits for `ending`. Both the body and its parsed copy hold `marker`. */
function start(handler, stream, ending) {
  const marker = {};
  const seen = { marker: new WeakRef(marker) };
  const services = {
    run(turn) {
      seen.messages = new WeakRef(turn.messages);
      return () => ending;
    },
    store: {},
    holds() {},
    stop() {},
    waitUntil() {},
  };
  const body = { model: "m", messages: HELLO, input: HELLO, stream, reasoning: { effort: marker } };
  return { seen, reply: handler(body, services).catch((error) => error) };
}

describe.each([createChatCompletion, createResponse, createMessage])("%o", (handler) => {
  test.each([false, true])("holds neither the body nor the turn while that runs (stream: %s)", async (stream) => {
    let end;
    const ending = new Promise((_, reject) => {
      end = reject;
    });
    const { seen, reply } = start(handler, stream, ending);
    await setImmediate();
    collectGarbage();
    const held = [seen.marker.deref(), seen.messages.deref()];
    end(new Error("Ended."));
    expect((await reply).message).toBe("Ended.");
    expect(held).toEqual([undefined, undefined]);
  });
});
