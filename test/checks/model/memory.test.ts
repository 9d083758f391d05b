import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { contextOf, Memory } from "../../../checks/model/memory.mjs";

const step = (tokens, mask = "", settings = "seed 1") => ({ context: contextOf(tokens), settings, mask });

test("a saved memory gives each token back after the same tokens, settings and mask, and after no others", () => {
  const folder = mkdtempSync(join(tmpdir(), "memory-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const file = join(folder, "memory.jsonl");
  const sampled = [
    [step([1, 2]), 3],
    [step([1, 2], "", "seed 2"), 9],
    [step([1, 2, 3]), 4],
    [step([1, 2, 3], "digits"), 7],
    [step([1, 2, 3, 4], "digits"), 5],
  ];
  const first = new Memory(file);
  for (const [at, token] of sampled) first.set(at, token);
  first.save();

  const memory = new Memory(file);
  expect(sampled.map(([at]) => memory.get(at))).toEqual(sampled.map(([, token]) => token));
  for (const other of [step([12]), step([2, 1]), step([1, 2, 3, 4]), step([1, 2, 3], "", "seed 2")]) {
    expect(memory.get(other)).toBeUndefined();
  }
});
