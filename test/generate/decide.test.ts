import { expect, test } from "vitest";
import { decide } from "../../src/generate/decide.ts";
import { NO_LOOPS } from "../../src/prompt/loops.ts";
import { TurnError } from "../../src/turn/error.ts";

const TOOL = { name: "f", strict: false };
const CALL = { name: "f", arguments: "{}", repairs: [] };
const VALID = { id: 0, tool: TOOL, first: {}, standing: { is: "valid", call: CALL } };
const faultyWith = (more) => ({
  id: 1,
  tool: TOOL,
  first: {},
  standing: { is: "faulty", fault: { rescue: "invalid_arguments", problem: "Wrong." }, ...more },
});
const FAULTY = faultyWith({});
const UNKNOWN = { ...faultyWith({ fault: { rescue: "unknown_tool", problem: "Unknown." } }), id: 2, tool: undefined };
const STOP = { type: "stop" };
const LENGTH = { type: "length" };
const BROKEN = { type: "failed", error: new TurnError("origin_error", "Broken."), hadTokens: true, hasOrigin: true };
const REFUSED = { type: "refused", error: new TurnError("invalid_request", "Refused.") };
const OVERFLOW = { type: "refused", error: new TurnError("context_length_exceeded", "Full.") };

const mending = (grammar) => ({ rescue: "invalid_arguments", call: 1, opening: { at: "call", tool: TOOL, grammar } });
const MENDED_TWICE = [mending("plain"), mending("gated")];
const taken = (rescue, count) => Array(count).fill({ rescue, opening: { at: "resume" } });

function stateWith({ turn, retries = [], off = [], tokensLeft, hasStarted = true, ...progress }) {
  return {
    turn: { tools: [TOOL], toolChoice: "auto", parallelCalls: true, ...turn },
    policy: { off: new Set(off), followUps: 3 },
    progress: { calls: [], ...progress },
    loops: NO_LOOPS,
    retries,
    tokensLeft,
    hasStarted,
  };
}

/** A decision in a few words. */
function summaryOf(decision) {
  if (decision.type === "fail") return `fail ${decision.error.code}`;
  if (decision.type === "finish") {
    return ["finish", decision.reason, ...decision.calls.map(({ id }) => `#${id}`), ...decision.repairs].join(" ");
  }
  const { opening, rescue = "uncounted" } = decision.retry;
  const notes = [opening.grammar, opening.begun && "begun", decision.dropsGrammar && "no-grammar"];
  return ["retry", rescue, opening.at, ...notes].filter(Boolean).join(" ");
}

test.each([
  ["an answer", { hasAnswer: true }, STOP, "finish stop"],
  ["a valid call", { calls: [VALID] }, STOP, "finish tool_calls #0"],
  ["nothing", {}, STOP, "retry empty_turn message"],
  ["nothing again", { retries: taken("empty_turn", 1) }, STOP, "retry empty_turn answer"],
  ["nothing, with no follow-up left", { retries: taken("failover", 3) }, STOP, "fail broken_turn"],
  ["nothing, with that rescue off", { off: ["empty_turn"] }, STOP, "fail broken_turn"],
  ["nothing, with no token left", { tokensLeft: 0 }, STOP, "finish length"],
  [
    "no call where one is forced",
    { turn: { toolChoice: "required" }, hasAnswer: true },
    STOP,
    "retry tool_choice call plain",
  ],
  ["an unknown tool", { calls: [UNKNOWN] }, STOP, "retry unknown_tool message"],
  ["an unknown tool beside a valid call", { calls: [VALID, UNKNOWN] }, STOP, "finish tool_calls #0 call_dropped"],
  ["a faulty call", { calls: [FAULTY] }, STOP, "retry invalid_arguments call plain"],
  ["a faulty call again", { calls: [FAULTY], retries: [mending("plain")] }, STOP, "retry invalid_arguments call gated"],
  ["a faulty call beside a valid one", { calls: [VALID, FAULTY] }, STOP, "retry invalid_arguments call plain"],
  [
    "a false start beside a valid call to its tool",
    { calls: [VALID, { ...FAULTY, first: { isEmpty: true } }] },
    STOP,
    "finish tool_calls #0 call_dropped",
  ],
  [
    "the same with parallel calls off",
    { calls: [FAULTY, VALID], turn: { parallelCalls: false } },
    STOP,
    "finish tool_calls #0 call_dropped",
  ],
  ["a call that stays faulty", { calls: [FAULTY], retries: MENDED_TWICE }, STOP, "fail broken_turn"],
  [
    "one with its own JSON",
    { calls: [faultyWith({ fallback: CALL })], retries: MENDED_TWICE },
    STOP,
    "finish tool_calls #1",
  ],
  [
    "one that was stopped",
    { calls: [faultyWith({ stoppedAt: "{" })], retries: MENDED_TWICE },
    STOP,
    "retry uncounted call begun",
  ],
  [
    "a streamed call's fault",
    { calls: [faultyWith({ is: "streaming", good: { text: "{" } })] },
    STOP,
    "retry invalid_arguments call plain begun",
  ],
  ["the limit, after a valid call", { calls: [VALID] }, LENGTH, "finish length #0"],
  ["the limit, in a streamed call", { calls: [VALID, faultyWith({ is: "streaming" })] }, LENGTH, "fail broken_turn"],
  [
    "the limit, in a follow-up",
    { calls: [faultyWith({ fallback: CALL })], retries: [mending("plain")] },
    LENGTH,
    "finish tool_calls #1",
  ],
  ["a content filter", { calls: [FAULTY] }, { type: "content_filter" }, "finish content_filter call_dropped"],
  ["filler", { isInMessage: true }, { type: "interrupted", cause: "filler" }, "retry filler resume"],
  [
    "filler again",
    { isInMessage: true, retries: taken("filler", 1) },
    { type: "interrupted", cause: "filler" },
    "fail broken_turn",
  ],
  ["a loop", {}, { type: "interrupted", cause: "reasoning_loop" }, "retry reasoning_loop message"],
  ["an answer that is not JSON", { turn: { answerFormat: {} }, json: "{" }, STOP, "fail broken_turn"],
  ["a pause", { hasAdvanced: true }, { type: "paused" }, "retry uncounted resume"],
  ["a break", {}, BROKEN, "retry failover resume"],
  [
    "a break before any token",
    { retries: taken("failover", 3) },
    { ...BROKEN, hadTokens: false },
    "retry uncounted resume",
  ],
  [
    "a break that a grammar may have caused",
    { calls: [FAULTY], retries: [mending("plain")] },
    { ...BROKEN, hadTokens: false, blamesGrammar: true },
    "retry uncounted call plain no-grammar",
  ],
  [
    "a break with no origin left, after a valid call",
    { calls: [VALID] },
    { ...BROKEN, hasOrigin: false },
    "fail origin_error",
  ],
  [
    "the same in a follow-up",
    { calls: [VALID, FAULTY], retries: [mending("plain")] },
    { ...BROKEN, hasOrigin: false },
    "finish tool_calls #0 call_dropped",
  ],
  ["a refusal", {}, { ...REFUSED, hadGrammar: true }, "fail invalid_request"],
  ["a refusal that was adapted to", {}, { ...REFUSED, isAdapted: true }, "retry uncounted resume"],
  [
    "a refusal of the proxy's own grammar",
    { retries: taken("response_format", 1) },
    { ...REFUSED, hadGrammar: true },
    "retry uncounted resume no-grammar",
  ],
  ["a prompt that is too long", { hasStarted: false }, OVERFLOW, "fail context_length_exceeded"],
  ["a follow-up that is too long", {}, OVERFLOW, "finish length"],
])("%s", (_, state, ending, expected) => {
  expect(summaryOf(decide(stateWith(state), ending))).toBe(expected);
});
