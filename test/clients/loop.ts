// The two-step tool loop that every client runs, and what its second prompt must hold.
import { expect } from "vitest";
import { answer, call, think } from "../support/harmony.ts";

export const QUESTION = "Weather in Oslo?";
export const THOUGHT = "The user wants Oslo, so I should ask the weather tool.";
export const RESULT = "4 C and sleet";
export const ANSWER = "It is 4 C.";

export const CALLING = { text: think(THOUGHT) + call("get_weather", '{"city":"Oslo"}') };
export const ANSWERING = { text: think("Now I know.") + answer(ANSWER) };

/** A tool that gives the expected result only for the expected arguments. */
export const getWeather = ({ city }) => (city === "Oslo" ? RESULT : `unknown city ${city}`);

/** The end of a prompt that goes on from the tool's result. */
export const SECOND_STEP =
  `<|start|>assistant<|channel|>analysis<|message|>${THOUGHT}<|end|>` +
  '<|start|>assistant<|channel|>commentary to=functions.get_weather <|constrain|>json<|message|>{"city":"Oslo"}<|call|>' +
  `<|start|>functions.get_weather to=assistant<|channel|>commentary<|message|>${RESULT}<|end|><|start|>assistant`;

/** Runs `loop`, which gives the client's final text, against the two steps. */
export async function expectLoop(edge, loop) {
  edge.origin.play(CALLING, ANSWERING);
  expect(await loop()).toBe(ANSWER);
  const [first, second, ...more] = edge.origin.asks;
  expect(more).toEqual([]);
  expect(first.prompt).toContain(QUESTION);
  expect(second.prompt).toBe(first.prompt.replace(/<\|start\|>assistant$/, "") + SECOND_STEP);
}
