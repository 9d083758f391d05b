// Compares prompts by their token ids. A marker in ordinary tokens has the same text as the real one, and is not it.
import assert from "node:assert/strict";
import { same } from "./judge.mjs";

const controlIdsIn = (runs) => runs.filter(({ control }) => control).flatMap(({ ids }) => ids);
const spelledIdsIn = (runs) => runs.flatMap(({ spells }) => spells);

/** Throws unless two generations had the same prompt. The text comes first, since it is easier to read. */
export function expectSamePrompt(generation, expected) {
  same("the prompt", generation?.prompt, expected.prompt);
  same("the prompt's ids", generation.promptIds, expected.promptIds);
}

/** Throws unless a follow-up's prompt begins with the first prompt's ids, and spells no marker after them. */
export function expectExtension(followUp, first) {
  const isExtension = first.promptIds.every((id, at) => followUp.promptIds[at] === id);
  assert.ok(isExtension, "a follow-up's prompt does not begin with the first prompt's ids");
  same(
    "the list of markers that a follow-up has in ordinary tokens",
    ...[followUp, first].map(({ runs }) => spelledIdsIn(runs)),
  );
}

/** Throws unless a follow-up's prompt and reply have, between them, the control tokens of an unbroken generation. */
export function expectSameControlTokens(followUp, unbroken) {
  const [got, wanted] = [followUp, unbroken].map(({ runs, written }) => controlIdsIn([...runs, ...written]));
  same("the list of control tokens", got, wanted);
}
