import { expect } from "vitest";

/** Checks a turn against a case's `expect`. A key that the case leaves out is not checked, but no call may come unexpected. */
export function expectCase(turn, expected) {
  for (const field of ["content", "reasoning"].filter((name) => name in expected)) {
    expect(turn[field].trim(), field).toBe((expected[field] ?? "").trim());
  }
  if (expected.reasoning_starts)
    expect(turn.reasoning.slice(0, expected.reasoning_starts.length)).toBe(expected.reasoning_starts);
  const calls = turn.calls.map(({ name, arguments: text }) => ({ name, arguments: JSON.parse(text) }));
  if (expected.raw_arguments) expect(turn.calls[0].arguments).toBe(expected.raw_arguments);
  if (expected.tool_calls || !expected.raw_arguments) expect(calls).toEqual(expected.tool_calls ?? []);
  if (expected.finish_reason) expect(turn.finish).toBe(expected.finish_reason);
}
