import { beforeAll, expect, test } from "vitest";
import { startDemoOrigin } from "../../src/cli/demo/origin.ts";
import { EXAMPLES } from "../../src/inspector/examples.ts";
import { startProxy } from "../support/edge.ts";

const proxy = {};
beforeAll(async () => {
  const origin = await startDemoOrigin();
  Object.assign(proxy, await startProxy({ ORIGINS: origin.url }));
  return () => Promise.all([proxy.close(), origin.close()]);
});

test.each(EXAMPLES.requests)("$title is detected and finishes on the demo origin", async ({ api, request }) => {
  const inspection = await (await proxy.post("/inspector/run", request)).json();
  expect(inspection.error).toBeUndefined();
  expect(inspection.api).toBe(api);
  expect(inspection.turns[0].finish.reason).toMatch(/stop|tool_calls/);
});

test("each example of pasted output shows the repairs that its title promises", async () => {
  const repairs = EXAMPLES.outputs.map(async ({ toolChoice, ...fields }) => {
    const response = await proxy.post("/inspector/replay", { ...fields, tool_choice: toolChoice });
    return Object.keys((await response.json()).explanations).join(" ");
  });
  expect(await Promise.all(repairs)).toEqual([
    "malformed_header constrain_as_recipient call_channel call_token_missing tool_name argument_syntax",
    "invisible_characters text_after_end",
    "empty_turn",
    "invalid_arguments",
    "tool_choice",
    "call_cut",
    "think_tags leaked_call",
    "think_tags empty_turn",
    "invalid_arguments",
    "think_tags leaked_call",
  ]);
});
