// A scripted model that works through a job: a call at each step, and then an answer.
import assert from "node:assert/strict";
import { answer, call, think } from "./rig.mjs";

export const DONE = "The job is done.";

const thought = (step) => `Thinking about step ${step + 1}.`;
const resultsIn = (prompt) => prompt.split("<|start|>functions.").length - 1;

/** What the model writes to call a tool. */
export function calling([name, input], step = 0) {
  return { text: think(thought(step)) + call(name, JSON.stringify(input)) };
}

/** Each step is `[tool, input]`. A prompt that lacks the first tool is a side request, such as one for a title. */
export function job(steps, aside = "A title") {
  const isOwn = ({ prompt }) => prompt.includes(`type ${steps[0][0]} = `);
  return {
    play(ask) {
      if (!isOwn(ask)) return { text: answer(aside) };
      const step = resultsIn(ask.prompt);
      return step < steps.length ? calling(steps[step], step) : { text: think("All done.") + answer(DONE) };
    },

    /** Checks that each step took one generation and that the last one had all the reasoning. Gives the prompts. */
    verify(asks) {
      const prompts = asks.filter(isOwn).map(({ prompt }) => prompt);
      assert.deepEqual(prompts.map(resultsIn), [...steps.keys(), steps.length], "the results in each prompt");
      for (const step of steps.keys())
        assert.ok(prompts.at(-1).includes(thought(step)), `step ${step + 1}'s reasoning is lost`);
      return prompts;
    },
  };
}

/** Checks that each prompt begins with the one before, so that the origin's prefix cache serves it. */
export function assertCached(prompts) {
  for (const [index, prompt] of prompts.slice(1).entries()) {
    const before = prompts[index];
    const at = before.split("").findIndex((char, place) => char !== prompt[place]);
    assert.ok(
      at < 0,
      `prompt ${index + 2} departs from the one before: ${JSON.stringify([before, prompt].map((text) => text.slice(at - 60, at + 200)))}`,
    );
  }
}
