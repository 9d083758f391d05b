import { expect, test } from "vitest";
import { Transcript } from "../../src/routes/raw/transcript.ts";

test.each([
  ["all but the last run", ["One", " two", " three"], "One two three", { ids: [0, 1], covered: 7 }],
  ["the model's own layout", ["{", ' "a"', ":", " 1", ","], '{"a":1,', { ids: [0, 1, 2, 3], covered: 6 }],
  ["nothing after the text differs", ["One", " two", " six", " ten"], "One two three", { ids: [0, 1], covered: 7 }],
  ["no white space that the text leaves out", ["Done", ".", "  ", "  "], "Done.", { ids: [0, 1], covered: 5 }],
  ["no run that may end inside a character", ["Ask", " 東京."], "Ask 東京.", { ids: [], covered: 0 }],
])("a follow-up sends back %s", (_, runs, text, kept) => {
  const transcript = new Transcript();
  for (const [id, run] of runs.entries()) transcript.add(run, [id]);
  expect(transcript.keepStartOf(text)).toEqual(kept);
});
