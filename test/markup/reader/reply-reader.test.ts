import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { FORMATS } from "../../../src/families/index.ts";
import { writeCalls } from "../../../src/markup/write-calls.ts";
import { runs } from "../../support/arbitraries.ts";
import { randomSplit } from "../../support/cases.ts";
import { delta, readerFor, readReply, readSplit } from "../read-reply.ts";

const CALL = '<tool_call>\n{"name": "clock", "arguments": {}}\n</tool_call>';

/** The pieces that some content gives before the reply has ended. */
function piecesSoFar(format, content, options = {}) {
  return readerFor(format, options)
    .read([delta({ content })])
    .filter(({ type }) => type !== "raw");
}

test("a lone closing tag stays if nobody knows whether the prompt opened the reasoning", () => {
  const content = "Hm.</think>Yes.";
  expect(readReply("generic", { content, startsInThink: undefined })).toMatchObject({ content, repairs: [] });
  expect(readReply("generic", { content, startsInThink: true })).toMatchObject({ reasoning: "Hm.", content: "Yes." });
});

test("with scanning off, content is passed on as it is", () => {
  const content = `<think>Hm.</think>${CALL}<|im_end|>`;
  expect(readReply("hermes", { content, scans: false })).toEqual({ reasoning: "", content, calls: [], repairs: [] });
});

test("JSON is held only while it could still be a call", () => {
  expect(piecesSoFar("hermes", '{"name": "clock"')).toEqual([]);
  for (const text of ['{"age', '{"name": "Ada"', '{"name": "clock", "kind"']) {
    expect(piecesSoFar("hermes", text).at(-1)).toEqual({ type: "text", text });
  }
});

test("a call that may be a quotation is not previewed", () => {
  const types = piecesSoFar("generic", "[TOOL_CALLS]clock[ARGS]{} is the form").map(({ type }) => type);
  expect([...new Set(types)]).toEqual(["open", "text"]);
});

test("a run of calls that may be a loop is not held to the end", () => {
  const pieces = piecesSoFar("generic", "[TOOL_CALLS]clock[ARGS]{}".repeat(40));
  expect(pieces.filter(({ type }) => type === "call").length).toBeGreaterThanOrEqual(32);
});

describe("on the raw route", () => {
  test("markup is no repair", () => {
    const reply = readReply("hermes", { content: `<think>Hm.</think>${CALL}<|im_end|>`, provenance: "raw" });
    expect(reply).toEqual({ reasoning: "Hm.", content: "", calls: ["clock {}"], repairs: [] });
  });

  test("the model goes on inside its reasoning, even with the same words", () => {
    const pieces = piecesSoFar("hermes", "Hm.</think>Yes.", {
      provenance: "raw",
      within: { kind: "reasoning", text: "Hm." },
    });
    expect(pieces).toEqual([
      { type: "reasoning", text: "Hm." },
      { type: "close" },
      { type: "open", kind: "commentary" },
      { type: "text", text: "Yes." },
    ]);
  });

  test("a line break is kept though it is all that the reasoning gains", () => {
    const within = { kind: "reasoning", text: "Hm." };
    const pieces = piecesSoFar("hermes", "\n</think>Yes.", { provenance: "raw", within });
    expect(pieces[0]).toEqual({ type: "reasoning", text: "\n" });
  });

  test("the model goes on inside a code fence", () => {
    const content = `${CALL}\n\`\`\``;
    const pieces = piecesSoFar("hermes", content, {
      provenance: "raw",
      within: { kind: "commentary", text: "So:\n```\n" },
    });
    expect(pieces.map(({ text }) => text).join("")).toBe(content);
  });

  test("prose in place of a forced call opens an answer at once", () => {
    const options = { provenance: "raw", turn: { toolChoice: "required" } };
    expect(piecesSoFar("hermes", "\nNo", options)).toEqual([{ type: "open", kind: "answer" }]);
  });

  test.each(FORMATS.filter(({ calls }) => calls.length))("$name takes a grammar's JSON after a name", (format) => {
    const head = writeCalls(format, [{ name: "book", arguments: "", isOpen: true }], {
      firstIndex: 0,
      isFinished: false,
    });
    const { reply } = readSplit(format.name, { content: `${head}{"city": "Oslo"}`, provenance: "raw" }, (text) => [
      text,
    ]);
    expect(reply).toMatchObject({ content: "", calls: ['book {"city":"Oslo"}'] });
  });
});

test("any mix of a family's markup reads the same however it is split", () => {
  const bits = [
    "\n",
    " ",
    "Hi.",
    "`",
    '"',
    "{",
    "}",
    "[",
    "]",
    "<",
    "book",
    '{"city":"x"}',
    "<think>",
    "</think>",
    CALL,
  ];
  const replies = fc.constantFrom(...FORMATS.filter(({ calls }) => calls.length)).chain((format) => {
    const call = { name: "book", arguments: '{"city":"Oslo","tags":["a"]}', isOpen: false };
    const native = writeCalls(format, [call], { firstIndex: 0, isFinished: true });
    const markers = [format.think?.open, format.think?.close, format.answer?.open, ...format.stopTokens];
    const parts = fc.constantFrom(...bits, ...markers.filter(Boolean), ...native.split(/(?=[<[{])|(?<=[>\]}])/));
    const start = fc.nat(native.length + 40).map((length) => native.slice(0, length));
    const text = fc.array(fc.oneof(parts, parts, start), { maxLength: 8 }).map((all) => all.join(""));
    return fc.record({
      name: fc.constantFrom(format.name, "generic"),
      reasoning: fc.oneof(fc.constant(""), text),
      content: text,
      finish: fc.constantFrom("stop", "length"),
      startsInThink: fc.constantFrom(true, false, undefined),
    });
  });
  const property = fc.property(replies, fc.integer({ min: 1, max: 2 ** 30 }), ({ name, ...reply }, seed) => {
    const whole = readSplit(name, reply, (text) => [text]).reply;
    expect(readSplit(name, reply, (text) => randomSplit(text, seed)).reply).toEqual(whole);
    expect(readSplit(name, reply, (text) => text.split("")).reply).toEqual(whole);
  });
  fc.assert(property, runs(400));
});

// Anything quadratic would take minutes over these, and so fail by the time limit.
describe("200,000 characters", () => {
  const fill = (unit) => unit.repeat(200_000 / unit.length);
  const inEights = (text) => text.match(/.{1,8}/gs) ?? [];

  test.each(["<", "<tool_call> x ", "[TOOL_CALLS", "`<think>` "])("of %j are text", (unit) => {
    const content = `So ${fill(unit)}.`;
    expect(readSplit("generic", { content }, inEights).reply.content === content).toBe(true);
  });

  test.each([
    ["qwen-xml", "</parameter> x"],
    ["kimi-k2", "<|tool_call_end|>"],
    ["gemma4", "<tool_call|>"],
    ["llama4", '\\"'],
  ])("in a value of %s's, all %j, are that value", (name, unit) => {
    const json = JSON.stringify({ text: fill(unit) });
    const format = FORMATS.find((one) => one.name === name);
    const content = writeCalls(format, [{ name: "write", arguments: json, isOpen: false }], {
      firstIndex: 0,
      isFinished: true,
    });
    expect(readSplit(name, { content }, inEights).reply.calls[0] === `write ${json}`).toBe(true);
  });
});
