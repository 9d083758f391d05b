// The default time limits, in the real Worker. watchdog.test.ts has their exact lengths.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { emptyFolder } from "../cli/command.ts";
import { chat } from "../support/chat.ts";
import { forThisTest, QWEN, startEdge } from "../support/edge.ts";
import { answer, WEATHER } from "../support/harmony.ts";

const SILENT = { text: "x", fault: { after: 0, kind: "stall" } };
const OSLO = { name: "get_weather", arguments: '{"city":"Oslo"}' };

/** An edge whose clock runs a hundred times as fast. `checkedThrice` settles at the origin's third health check. */
async function startWatchedEdge({ health = 200, settings } = {}) {
  const bundle = join(emptyFolder(), "worker.js");
  const parts = ["../support/fast-clock.js", "../support/fast-clock.js", "../../dist/worker.js"];
  writeFileSync(bundle, Buffer.concat(parts.map((path) => readFileSync(new URL(path, import.meta.url)))));
  const watched = { checks: 0 };
  let onThird;
  watched.checkedThrice = new Promise((resolve) => (onThird = resolve));
  function intercept({ url }, response) {
    if (url !== "/health") return false;
    if (++watched.checks === 3) onThird();
    return response.writeHead(health).end();
  }
  const options = { bundle, settings: { RESCUES_OFF: "failover", ...settings }, origin: { intercept } };
  return Object.assign(watched, await forThisTest(startEdge(options)));
}

test.each([false, true])("a long prefill is waited for while the origin is healthy (stream: %s)", async (stream) => {
  const edge = await startWatchedEdge();
  edge.origin.play(() => edge.checkedThrice.then(() => ({ text: answer("Late."), split: (text) => [text] })));
  expect(await chat(edge, { stream })).toMatchObject({ content: "Late.", repairs: [], generations: 1 });
});

test("so is a call that the origin's parser holds back", async () => {
  const edge = await startWatchedEdge();
  edge.origin.play({ content: "Looking.", calls: [OSLO], hold: { after: "Looking.", until: edge.checkedThrice } });
  const reply = await chat(edge, { model: QWEN, tools: [WEATHER] });
  expect(reply).toMatchObject({ calls: [OSLO], repairs: [], generations: 1 });
});

test("so is a request that passes through", async () => {
  const edge = await startWatchedEdge();
  edge.origin.play(() => edge.checkedThrice.then(() => ({ status: 200, body: { choices: [{ text: "Late." }] } })));
  const response = await edge.post("/v1/completions", { model: QWEN, prompt: "Hi" });
  expect(await response.json()).toEqual({ choices: [{ text: "Late." }] });
});

test("a silent origin that fails its health check is given up", async () => {
  const edge = await startWatchedEdge({ health: 503 });
  edge.origin.play(SILENT);
  expect(await chat(edge)).toMatchObject({ status: 504, error: { message: expect.stringContaining("health check") } });
});

test.each([
  ["the operator's limit for a first token", { FIRST_EVENT_TIMEOUT_SECONDS: "120" }, {}, SILENT, "no token in 120 s"],
  [
    "the operator's limit for a stall",
    { STALL_TIMEOUT_SECONDS: "60" },
    { model: QWEN, tools: [WEATHER] },
    { content: "One two", fault: { after: "One", kind: "stall" } },
    "stalled for 60 s",
  ],
  [
    "the default limit for a stall on the raw route",
    {},
    { tools: [WEATHER] },
    { text: answer("One two"), fault: { after: "One", kind: "stall" } },
    "stalled for 60 s",
  ],
])("%s holds, and the origin's health is not asked", async (_, settings, request, play, words) => {
  const edge = await startWatchedEdge({ settings });
  edge.origin.play(play);
  expect(await chat(edge, request)).toMatchObject({ status: 504, error: { message: expect.stringContaining(words) } });
  expect(edge.checks).toBe(0);
});
