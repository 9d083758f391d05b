import { expect, test } from "vitest";
import { decayIn } from "../../src/guards/argument-decay.ts";

test.each([
  ["engage\u00a0\u00a0", ["\u00a0\u00a0"]],
  ["????", ["????"]],
  ["main??", ["??"]],
  ["a\u200b\u200bb", ["\u200b\u200b"]],
  ["Oslo\u00a0…\u00a0… now", ["\u00a0…\u00a0…"]],
  ["Oslo……", ["……"]],
  [`a${"\u202f".repeat(20)}`, ["\u202f".repeat(20)]],
])("%j has the filler %j", (text, runs) => {
  expect(decayIn(text)).toEqual(runs);
});

test.each([
  "Is it raining?",
  "10\u00a0km, 20\u00a0km",
  "Vraiment\u202f?",
  "Wait… what?",
  "Loading...",
  "const a = b ?? c?.d ?? e;",
  "a ??= 1;",
  "INSERT INTO t VALUES (?, ?, ?)",
  "x ? y : z",
  "log-????.txt",
  "*.??",
  "Vraiment…\u202f?",
  "然后……",
  "👨\u200d👩\u200d👧",
  "    indented\n\n\n",
])("%j has none", (text) => {
  expect(decayIn(text)).toEqual([]);
});
