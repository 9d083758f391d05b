// Holds a reply, and what the engine saw, to a case's `expect`. Each judge throws at the first difference.
import assert from "node:assert/strict";
import { isDeepStrictEqual } from "node:util";
import { parseExactly, stringifyExactly } from "./exact-json.mjs";
import { CONTEXT } from "./start-vllm.mjs";

const withoutSpace = (text) => (text ?? "").replace(/\s/g, "");
const withSingleNewlines = (text) => (text ?? "").trim().replace(/\n{2,}/g, "\n");

/** Throws unless two values are deeply equal. */
export function same(what, actual, expected) {
  if (isDeepStrictEqual(actual, expected)) return;
  throw new Error(`${what} is ${stringifyExactly(actual)}, not ${stringifyExactly(expected)}`);
}

/** A call with its arguments parsed, or marked `broken`. */
export function parsedCall(call) {
  try {
    return { name: call.name, arguments: parseExactly(call.arguments) };
  } catch {
    return { ...call, broken: true };
  }
}

function turnsOf(reply, request) {
  assert.ok(!reply.error, `error ${reply.error?.status ?? "in the stream"}: ${reply.error?.text}`);
  same("the number of choices", reply.turns.length, request.n ?? 1);
  return reply.turns;
}

/**
 * The standard for vLLM's chat route: could an agent act on this turn? Whitespace, reasoning and text beside a
 * right call are not compared, empty arguments count as `{}`, and a turn marked `length` may end in a cut call.
 */
export function judgeLoosely(reply, { request, expect }) {
  for (const turn of turnsOf(reply, request)) {
    const calls = turn.tool_calls
      .filter((call) => turn.finish_reason !== "length" || !parsedCall(call).broken)
      .map((call) => parsedCall({ ...call, arguments: call.arguments || "{}" }));
    same("tool_calls", calls, expect.tool_calls);
    if (!calls.length) same("content", withoutSpace(turn.content), withoutSpace(expect.content));
    same("being cut short", turn.finish_reason === "length", expect.finish_reason === "length");
  }
}

function judgeError({ error, turns }, expected) {
  assert.ok(error, `no error, but ${JSON.stringify(turns)}`);
  assert.ok(!error.status || expected.status.includes(error.status), `status ${error.status}: ${error.text}`);
  if (expected.matches) assert.match(error.text, new RegExp(expected.matches, "i"));
}

function judgeTurn(turn, expect) {
  for (const field of ["content", "reasoning"].filter((name) => name in expect)) {
    same(field, withSingleNewlines(turn[field]), withSingleNewlines(expect[field]));
  }
  if (expect.reasoning_starts) assert.ok(turn.reasoning.startsWith(expect.reasoning_starts), "the reasoning differs");
  if (expect.tool_calls) same("tool_calls", turn.tool_calls.map(parsedCall), expect.tool_calls);
  if (expect.raw_arguments) same("arguments", turn.tool_calls[0]?.arguments, expect.raw_arguments);
  if (expect.finish_reason) same("finish_reason", turn.finish_reason, expect.finish_reason);
}

function judgePrompt(generation, expect) {
  const undated = (prompt) => prompt.replace(/Current date: [\d-]+/, "Current date: {date}");
  if (expect.prompt) assert.equal(undated(generation.prompt), undated(expect.prompt));
  for (const part of expect.includes ?? []) assert.ok(generation.prompt.includes(part), `the prompt lacks ${part}`);
  for (const part of expect.excludes ?? []) assert.ok(!generation.prompt.includes(part), `the prompt has ${part}`);
  for (const part of expect.literal ?? []) {
    const isText = generation.runs.some((run) => !run.control && run.text.includes(part));
    assert.ok(isText, `the engine did not get this as ordinary tokens: ${part}`);
  }
}

function judgeEngine(generations, expect) {
  const [first, last] = [generations[0], generations.at(-1)];
  if ("generations" in expect) assert.ok(generations.length <= expect.generations, `${generations.length} generations`);
  if (expect.error) return;
  judgePrompt(first, expect);
  if (expect.follow_up) judgePrompt(last, expect.follow_up);
  if (expect.cut_short) assert.ok(first.unwritten > 0, "the first generation ran to its end");
  if (expect.constrained) assert.ok(last.constrained, "vLLM did not turn the grammar on");
  for (const [name, value] of Object.entries(expect.origin_gets ?? {})) same(name, first.sampling[name], value);
}

/** The standard for the proxy: everything in `expect`, and a prompt count that is the engine's own. */
export function judgeStrictly(reply, { request, expect }, generations) {
  if (expect.error) {
    judgeError(reply, expect.error);
  } else {
    for (const turn of turnsOf(reply, request)) judgeTurn(turn, expect);
    same("prompt_tokens", reply.usage.prompt_tokens, generations[0].promptTokens);
    if (expect.fills_context) same("total_tokens", reply.usage.total_tokens, CONTEXT);
  }
  judgeEngine(generations, expect);
}
