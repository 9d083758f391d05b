import { readFileSync } from "node:fs";

/** The cases in one of test/cases/*.jsonl. */
export function loadCases(name) {
  const text = readFileSync(new URL(`../cases/${name}.jsonl`, import.meta.url), "utf8");
  return text
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
}

/** A generator of numbers in [0, 1) that gives the same ones for the same seed. */
export function seeded(seed) {
  let state = seed;
  return () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  };
}

/** A text cut at random places, into pieces of up to twelve UTF-16 units. */
export function randomSplit(text, seed) {
  const random = seeded(seed);
  const pieces = [];
  for (let at = 0; at < text.length; at += pieces.at(-1).length) {
    pieces.push(text.slice(at, at + 1 + Math.floor(random() * 12)));
  }
  return pieces;
}

/** The ways to cut a text that every parser must be blind to. */
export const SPLITTERS = [
  (text) => [text],
  (text) => [...text],
  ...Array.from({ length: 20 }, (_, seed) => (text) => randomSplit(text, seed + 1)),
];
