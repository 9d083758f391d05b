import { expect, test } from "vitest";
import { VLLM } from "../../src/engines/vllm.ts";
import { chooseRoute } from "../../src/routes/choose-route.ts";
import { WEATHER } from "../support/harmony.ts";
import { turnOf } from "../support/in-process.ts";

const WELL_SET_UP = {
  format: "hermes",
  version: "0.36.0",
  canRender: true,
  hasToolParser: true,
  hasReasoningParser: true,
  thinksBefore: { call: true, answer: true },
  thought: { default: "free", on: "free", off: "closed" },
};
const SKIPS = { thinksBefore: { call: false, answer: false } };
const NO_PARSERS = { hasToolParser: false, hasReasoningParser: false, hidesToolsUnderNone: false };
const UNKNOWN = Object.fromEntries(Object.keys(WELL_SET_UP).flatMap((fact) => (fact === "format" ? [] : [[fact]])));

const TOOLS = { tools: [WEATHER] };
const FORCED = { ...TOOLS, tool_choice: "required" };
const JSON_ANSWER = { response_format: { type: "json_object" } };
const IMAGE = { messages: [{ role: "user", content: [{ type: "image_url", image_url: { url: "data:,A" } }] }] };

function routeOf(request, facts, { setting = {}, opening = { at: "resume" } } = {}) {
  const serving = { profile: { ...WELL_SET_UP, ...facts }, engine: VLLM, setting };
  return chooseRoute(turnOf(request), serving, { messages: [], opening });
}

test.each([{}, TOOLS, FORCED, JSON_ANSWER, { ...TOOLS, ...JSON_ANSWER }])(
  "%j is left to a server that is set up well, and to one of which nothing is known",
  (request) => {
    expect([routeOf(request, {}), routeOf(request, UNKNOWN)]).toEqual(["chat", "chat"]);
  },
);

test.each([
  ["gpt-oss", {}, { format: "harmony" }, "own-prompt"],
  ["tools with no tool parser", TOOLS, { hasToolParser: false }, "rendered"],
  ["tools with no parser at all", TOOLS, NO_PARSERS, "chat-as-text"],
  ["a thought with no parser at all", {}, NO_PARSERS, "chat-as-text"],
  ["the same where the template opens the thought", {}, { ...NO_PARSERS, thought: { default: "open" } }, "rendered"],
  ["the same with tools, where it closes it", { ...TOOLS, reasoning_effort: "none" }, NO_PARSERS, "rendered"],
  ["a forced call with no parser at all", FORCED, NO_PARSERS, "rendered"],
  ["a JSON answer with no parser at all", JSON_ANSWER, NO_PARSERS, "rendered"],
  [
    "tools that none would hide, with no parser at all",
    TOOLS,
    { ...NO_PARSERS, hidesToolsUnderNone: true },
    "rendered",
  ],
  ["no tools with no tool parser", {}, { hasToolParser: false }, "chat"],
  ["tools and an image with no tool parser", { ...TOOLS, ...IMAGE }, { hasToolParser: false }, "chat-as-text"],
  [
    "the same where none hides tools",
    { ...TOOLS, ...IMAGE },
    { hasToolParser: false, hidesToolsUnderNone: true },
    "chat",
  ],
  ["tools with no tool parser and no /tokenize", TOOLS, { hasToolParser: false, canRender: false }, "chat-as-text"],
  ["a thought with no reasoning parser", {}, { hasReasoningParser: false }, "rendered"],
  ["the same with thinking off", { reasoning_effort: "none" }, { hasReasoningParser: false }, "chat"],
  ["a forced call that would not think", FORCED, SKIPS, "rendered"],
  ["a JSON answer that would not think", JSON_ANSWER, SKIPS, "rendered"],
  ["a free turn on that server", TOOLS, SKIPS, "chat"],
  ["a JSON answer of a model that thinks only if asked", JSON_ANSWER, { ...SKIPS, thinksByDefault: false }, "chat"],
  ["the same, asked", { ...JSON_ANSWER, reasoning_effort: "high" }, { ...SKIPS, thinksByDefault: false }, "rendered"],
  ["tools on a release that trims arguments", TOOLS, { version: "0.25.1" }, "rendered"],
  ["no tools on that release", {}, { version: "0.25.1" }, "chat"],
  ["tools of a family whose own parser is faulty", TOOLS, { format: "muse", version: "0.35.0" }, "rendered"],
  ["another family's on that release", TOOLS, { version: "0.35.0" }, "chat"],
  ["tools on the next release", TOOLS, { version: "0.26.0" }, "chat"],
  ["tools beside a format that forbids calls", { ...TOOLS, ...JSON_ANSWER }, { version: "0.28.0" }, "rendered"],
  ["the same on a build from source", { ...TOOLS, ...JSON_ANSWER }, { version: "0.1.dev9+g1f" }, "chat"],
])("the route for %s", (_, request, facts, route) => {
  expect(routeOf(request, facts)).toBe(route);
});

test("a follow-up goes raw where it can", () => {
  const opening = { at: "message" };
  expect([routeOf({}, {}, { opening }), routeOf(IMAGE, {}, { opening })]).toEqual(["rendered", "chat"]);
});

test("MODELS has the last word", () => {
  expect(routeOf({}, {}, { setting: { route: "raw" } })).toBe("rendered");
  expect(routeOf(FORCED, SKIPS, { setting: { route: "chat" } })).toBe("chat");
  expect(routeOf(FORCED, SKIPS, { setting: { repairs: false } })).toBe("chat");
});
