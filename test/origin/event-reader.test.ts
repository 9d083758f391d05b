import { expect, test } from "vitest";
import { LLAMA_CPP } from "../../src/engines/llama-cpp.ts";
import { UNNAMED } from "../../src/engines/unnamed.ts";
import { EventReader } from "../../src/origin/event-reader.ts";

function read(events, engine = UNNAMED) {
  const usage = { input: 0, cached: 0, output: 0 };
  const reader = new EventReader(usage, {}, { engine, redact: (text) => text });
  const progress = events.map((event) => reader.feed(Buffer.from(`data: ${JSON.stringify(event)}\n\n`)));
  return { reader, usage, progress };
}

test.each([
  ["eos_token", "stop"],
  ["content_filter", "content_filter"],
  ["repetition", "length"],
  ["abort", undefined],
  ["error", undefined],
])("the finish reason %s is %s", (finish_reason, finish) => {
  const { reader } = read([{ choices: [{ text: "a", finish_reason }] }]);
  expect(reader.finish).toBe(finish);
  expect(reader.error?.kind).toBe(finish ? undefined : "broken");
});

test("only text or a new token is progress", () => {
  const event = (delta, completion_tokens) => ({ choices: [{ delta }], usage: { completion_tokens } });
  const { progress } = read([
    event({ content: "a" }, 1),
    event({ content: "" }, 1),
    event({ tool_calls: [] }, 1),
    event({ tool_calls: [{ index: 0, function: { arguments: "" } }] }, 1),
    event({}, 2),
    event({ content: "b" }, 2),
  ]);
  expect(progress).toEqual([true, false, false, false, true, true]);
});

test("llama.cpp's timings count tokens, and its ids are given only where none is missing", () => {
  const event = (text, id, count) => ({
    choices: [{ text }],
    timings: { cache_n: 30, prompt_n: 10, predicted_n: count },
    __verbose: { tokens: [id], tokens_predicted: count },
  });
  const { reader, usage } = read([event("a", 7, 1), event("🌧", 8, 4), event("b", 9, 5)], LLAMA_CPP);
  expect(usage).toEqual({ input: 40, cached: 30, output: 5 });
  expect(reader.chunks.map(({ ids }) => ids)).toEqual([[7], undefined, [9]]);
});
